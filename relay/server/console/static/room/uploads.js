// Choosing, dropping and uploading files. They stay in this page until what they belong to is sent.

import { messageOf } from "../lib/api.js";
import { action } from "../lib/dialogs.js";
import { byId, bytes, fill, h, text } from "../lib/dom.js";
import { room } from "./context.js";
import { loaded } from "./loaded.js";
import { page } from "./state.js";

export const limits = loaded("attachmentLimits", { read: () => room.api.get("/attachment-limits") });

/** Those that the relay would take, and what to say of the rest. @param {File[]} files */
export function admit(files) {
  const { max_bytes = Infinity, max_files = Infinity } = limits.value ?? {};
  /** @type {File[]} */
  const kept = [];
  const problems = [];
  for (const file of files) {
    if (file.size > max_bytes) {
      const [size, most] = [file.size, max_bytes].map((count) => count.toLocaleString("en"));
      problems.push(`${file.name} is ${size} bytes, and this relay takes at most ${most}.`);
    } else if (kept.length < max_files) kept.push(file);
    else problems.push(`A message can have ${max_files} files, so ${file.name} is left out.`);
  }
  return { kept, problem: problems.length ? `Not attached. ${problems.slice(0, 3).join(" ")}` : "" };
}

/** @param {{ name: string, size: number }} file @param {() => void} remove */
export const drawChosen = ({ name, size }, remove) =>
  h(
    "li.row",
    {},
    text(name),
    h("span.muted", {}, bytes(size)),
    action("Remove", remove, "quiet", { "aria-label": `Remove ${name}` }),
  );

// Of a browser's six connections, this leaves one for the stream and one for the page's other calls.
const AT_ONCE = 4;

/** @param {File} file @param {number} sharing */
async function upload(file, sharing) {
  // Read first, since a failure to read would look like the relay's.
  const data = await file.arrayBuffer().catch(() => {
    throw new Error(
      "It is a folder, or has changed since you chose it. Remove it, and attach the file again.",
    );
  });
  const response = await room.api.send("POST", "/attachments", { query: { name: file.name }, data, sharing });
  /** @type {Api.Upload} */
  const stored = await response.json();
  return stored.attachment_id;
}

/**
 * Upload the files, and have `write` name them. After a failure none is left to count toward the quota.
 * @template T
 * @param {File[]} files
 * @param {(attachments: string[]) => Promise<T>} write
 * @param {(progress: string) => void} tell
 */
export async function withUploads(files, write, tell) {
  /** @type {string[]} */
  const ids = [];
  /** @type {Error[]} */
  const failures = [];
  const [waiting, sharing] = [[...files.entries()], Math.min(AT_ONCE, files.length)];
  async function uploadInTurn() {
    for (let next; !failures.length && (next = waiting.shift());) {
      const [place, file] = next;
      tell(`Uploading ${place + 1} of ${files.length}…`);
      try {
        ids[place] = await upload(file, sharing);
      } catch (error) {
        failures.push(new Error(`${file.name}: ${messageOf(error)}`));
      }
    }
  }
  try {
    await Promise.all(Array.from({ length: sharing }, uploadInTurn));
    if (failures.length) throw failures[0];
    tell("");
    return await write(ids);
  } catch (error) {
    tell("");
    // Not waited for, since the relay may be what failed. It sweeps what this does not reach.
    Promise.allSettled(ids.map((id) => room.api.delete(`/attachments/${id}`)));
    throw error;
  }
}

/** @type {WeakMap<Element, (files: File[]) => void>} */
const takers = new WeakMap();

/**
 * @param {HTMLElement} zone
 * @param {HTMLElement} button
 * @param {HTMLInputElement} picker
 * @param {(files: File[]) => void} take Called for the picker, a paste and a drop.
 */
export function takeFiles(zone, button, picker, take) {
  zone.classList.add("takes-files");
  takers.set(zone, take);
  button.addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => {
    take([...(picker.files ?? [])]);
    picker.value = "";
  });
}

// Nothing behind a dialog takes a file.
function zoneInFront() {
  const front = [...document.querySelectorAll("dialog[open]")].at(-1);
  return front ? front.querySelector(".takes-files") : byId("composer");
}

document.addEventListener("paste", (event) => {
  const [zone, data] = [zoneInFront(), event.clipboardData];
  if (!data?.files.length || !zone?.closest("form")?.contains(document.activeElement)) return;
  // A spreadsheet copies its cells as text, and as a picture too.
  if (data.types.includes("text/plain") && data.types.includes("text/html")) return;
  event.preventDefault();
  takers.get(zone)?.([...data.files]);
});

// Anywhere on the page, or the browser would leave it to show the file.
for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
  document.addEventListener(type, (event) => {
    const [zone, data] = [zoneInFront(), event.dataTransfer];
    if (!data?.types.includes("Files") || page.closed.signal.aborted) return;
    event.preventDefault();
    if (!zone) return void (data.dropEffect = "none");
    zone.classList.toggle("dropping", type === "dragover");
    if (type === "drop") takers.get(zone)?.([...data.files]);
  });
}

/** Files for a dialog, which holds `element` and submits through `send`. */
export function fileChooser() {
  /** @type {File[]} */
  let files = [];
  let sending = false;
  const list = h("ul.held.row.plain", { "aria-label": "Files to send", hidden: true });
  const status = h("span.muted.small", { role: "status" }, "or drop them here");
  const button = h("button", { type: "button" }, "Attach files");
  const picker = h("input", { type: "file", multiple: true, hidden: true });
  const element = h("div.stack", {}, h("div.row", {}, button, picker, status), list);
  /** @param {File[]} wanted */
  function hold(wanted) {
    if (sending) return;
    const { kept, problem } = admit(wanted);
    files = kept;
    status.className = problem ? "notice bad small" : "muted small";
    fill(status, problem);
    list.hidden = !files.length;
    const remove = (/** @type {File} */ file) => [
      hold(files.filter((each) => each !== file)),
      button.focus(),
    ];
    fill(
      list,
      files.map((file) => drawChosen(file, () => remove(file))),
    );
  }
  takeFiles(element, button, picker, (more) => hold([...files, ...more]));
  /** @template T @param {(attachments: string[]) => Promise<T>} write */
  function send(write) {
    sending = true;
    status.className = "muted small";
    return withUploads(files, write, (progress) => fill(status, progress)).finally(() => (sending = false));
  }
  return { element, send, chosen: () => files };
}
