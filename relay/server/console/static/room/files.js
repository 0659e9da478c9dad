// An entry's files. Each downloads, and images and code can be looked at here.

import { action } from "../lib/dialogs.js";
import { byId, bytes, download, fill, h, text } from "../lib/dom.js";
import { room } from "./context.js";

/**
 * @typedef {{ entry_id: number, number: number, name: string, size: number, media_type?: string }} Attached
 */

// A larger image is fetched only when it is asked for.
const UNASKED_BYTES = 3_000_000;
// A few kilobytes can unfold to gigabytes.
const MOST_PIXELS = 50_000_000;

/** @param {Attached} file */
const pathOf = (file) => `/entries/${file.entry_id}/attachments/${file.number}`;

/** @param {Attached} file */
async function fetchFile(file, type = "application/octet-stream") {
  const response = await room.api.send("GET", pathOf(file));
  const data = await response
    .blob()
    .catch(() => Promise.reject(new Error("The download broke off. Try again.")));
  return new Blob([data], { type });
}

/** @param {Attached} file */
async function picture(file) {
  const src = URL.createObjectURL(await fetchFile(file, file.media_type));
  const image = h("img", { src, alt: file.name, decoding: "async", draggable: "false" });
  // Its size is known on loading. Its pixels are not unfolded until it is on the page.
  await new Promise((resolve) => (image.onload = image.onerror = resolve));
  URL.revokeObjectURL(src);
  const pixels = image.naturalWidth * image.naturalHeight;
  if (!pixels) throw new Error("This image is damaged, and cannot be shown.");
  if (pixels > MOST_PIXELS) throw new Error("This image has too many pixels to show. Download it.");
  const onclick = () => (frame.ariaPressed = String(frame.ariaPressed !== "true"));
  const frame = h(
    "button",
    { type: "button", "aria-label": `Enlarge ${file.name}`, "aria-pressed": "false", onclick },
    image,
  );
  return frame;
}

/** @param {Attached} file */
async function code(file) {
  const lines = h("pre.code", { tabindex: 0, dir: "ltr" });
  let start = 0;
  async function load() {
    const page = await room.api.get(`${pathOf(file)}/highlighted`, { start });
    // The relay escaped the file's text, and added only spans.
    lines.insertAdjacentHTML("beforeend", page.html);
    start = page.next;
    more.hidden = !start;
  }
  const more = action("Show more", load, "quiet", { "aria-label": `Show more of ${file.name}` });
  await load();
  return [lines, more];
}

const firstSights = new WeakMap();
const observer = new IntersectionObserver(
  (changes) => {
    for (const { target, isIntersecting } of changes) {
      if (isIntersecting || !target.isConnected) observer.unobserve(target);
      if (isIntersecting) firstSights.get(target)();
    }
  },
  { root: byId("log"), rootMargin: "200px" },
);

/** @param {Attached} file @param {boolean} isCode */
function drawFile(file, isCode) {
  const build = file.media_type ? picture : isCode && code;
  const unasked = Boolean(file.media_type) && file.size <= UNASKED_BYTES;
  const view = h(file.media_type ? "div.picture" : "div", { hidden: !unasked });
  let built = null;
  function load() {
    built ??= build(file).then(
      (shown) => fill(view, shown),
      (error) => {
        built = null;
        fill(view, h("p.notice.small", {}, error.message));
      },
    );
  }
  function toggle() {
    view.hidden = !view.hidden;
    preview.ariaExpanded = String(!view.hidden);
    if (!view.hidden) load();
  }
  const preview = action("Preview", toggle, "quiet", {
    "aria-label": `Preview ${file.name}`,
    "aria-expanded": String(unasked),
  });
  const save = async () => download(file.name, await fetchFile(file));
  if (unasked) {
    firstSights.set(view, load);
    observer.observe(view);
  }
  return h(
    "li",
    {},
    h(
      "div.row.small",
      {},
      h("strong", {}, text(file.name)),
      h("span.muted", {}, bytes(file.size)),
      h(
        "span.row.end",
        {},
        build && preview,
        action("Download", save, "quiet", { "aria-label": `Download ${file.name}` }),
      ),
    ),
    build && view,
  );
}

/** @param {{ attachments?: Attached[], code_files?: number[] }} entry */
export const drawFiles = ({ attachments, code_files = [] }) =>
  attachments &&
  h(
    "ul.files.plain",
    { "aria-label": "Files" },
    attachments.map((file) => drawFile(file, code_files.includes(file.number))),
  );
