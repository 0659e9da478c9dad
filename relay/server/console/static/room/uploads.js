// The files of a message that is being written. They stay in this page until it is sent.

import { action, toast } from "../lib/dialogs.js";
import { byId, bytes, fill, h, text } from "../lib/dom.js";
import { room } from "./context.js";

/** @type {Map<string, File[]>} By the name under which their draft is stored. */
const held = new Map();

export const filesIn = (draftName) => held.get(draftName) ?? [];

export function dropFiles(draftName, files) {
  held.set(
    draftName,
    filesIn(draftName).filter((file) => !files.includes(file)),
  );
}

/** @param {string} draftName @param {File[]} files */
export function holdFiles(draftName, files) {
  const { max_bytes, max_files } = room.attachmentLimits;
  const kept = [...filesIn(draftName)];
  const problems = new Set();
  for (const file of files) {
    if (file.size > max_bytes) {
      const [size, most] = [file.size, max_bytes].map((count) => count.toLocaleString("en"));
      problems.add(`${file.name} is ${size} bytes, and this relay takes at most ${most}.`);
    } else if (kept.length < max_files) kept.push(file);
    else problems.add(`A message can have ${max_files} files, so ${file.name} is left out.`);
  }
  held.set(draftName, kept);
  if (problems.size) toast(`Not attached. ${[...problems].slice(0, 3).join(" ")}`);
}

/** @param {string} draftName @param {(file: File) => void} remove */
export function drawHeld(draftName, remove) {
  const draw = (file) =>
    h(
      "li.row",
      {},
      text(file.name),
      h("span.muted", {}, bytes(file.size)),
      action("Remove", () => remove(file), "quiet", { "aria-label": `Remove ${file.name}` }),
    );
  byId("held").hidden = !filesIn(draftName).length;
  fill(byId("held"), filesIn(draftName).map(draw));
}

/** @param {File} file */
async function upload(file) {
  // Read first, since a failure to read would look like the relay's.
  const data = await file.arrayBuffer().catch(() => {
    throw new Error(
      "It is a folder, or has changed since you chose it. Remove it, and attach the file again.",
    );
  });
  const response = await room.api.send("POST", "/attachments", { query: { name: file.name }, data });
  return (await response.json()).attachment_id;
}

/**
 * Upload the files, and have `write` name them. After a failure none is left to count toward the quota.
 * @param {File[]} files
 * @param {(attachments: string[]) => Promise<any>} write
 */
export async function withUploads(files, write) {
  const ids = [];
  try {
    for (const file of files) {
      byId("uploading").textContent = `Uploading ${ids.length + 1} of ${files.length}…`;
      ids.push(
        await upload(file).catch((error) => Promise.reject(new Error(`${file.name}: ${error.message}`))),
      );
    }
    return await write(ids);
  } catch (error) {
    // The relay sweeps what this does not reach.
    await Promise.allSettled(ids.map((id) => room.api.delete(`/attachments/${id}`)));
    throw error;
  } finally {
    fill(byId("uploading"));
  }
}

/** @param {(files: File[]) => void} chosen Called for the picker, a paste and a drop. */
export function onFilesChosen(chosen) {
  const [picker, form] = [byId("file-picker"), byId("composer")];
  byId("attach").addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => {
    chosen([...picker.files]);
    picker.value = "";
  });
  form.addEventListener("paste", (event) => {
    const { files, types } = event.clipboardData;
    // A spreadsheet copies its cells as text, and as a picture too.
    if (!files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
    event.preventDefault();
    chosen([...files]);
  });
  // Anywhere on the page, or the browser would leave it to show the file.
  for (const type of /** @type {const} */ (["dragover", "dragleave", "drop"])) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files") || room.closed.signal.aborted) return;
      event.preventDefault();
      form.classList.toggle("dropping", type === "dragover");
      if (type === "drop") chosen([...event.dataTransfer.files]);
    });
  }
  addEventListener("beforeunload", (event) => {
    if ([...held.values()].flat().length && !room.closed.signal.aborted) event.preventDefault();
  });
}
