// An entry's files. Each downloads, and images and text can be looked at here.

import { action } from "../lib/dialogs.js";
import { byId, bytes, download, fill, h, text } from "../lib/dom.js";
import { room } from "./context.js";
import { aroundDraw } from "./state.js";

// A larger image is fetched only when it is asked for.
const UNASKED_BYTES = 3_000_000;
// A few kilobytes can unfold to gigabytes.
const MOST_PIXELS = 50_000_000;
// A log keeps what a terminal would have obeyed.
const COLOUR_CODES = /(?!\s)\p{Cc}\[[\d;?]*[a-z]/giu;

/** @param {Api.Attachment} file */
const pathOf = (file) => /** @type {const} */ (`/entries/${file.entry_id}/attachments/${file.number}`);

/** @param {Api.Attachment} file */
async function fetchFile(file, type = "application/octet-stream") {
  const response = await room.api.send("GET", pathOf(file));
  const data = await response
    .blob()
    .catch(() => Promise.reject(new Error("The download broke off. Try again.")));
  return new Blob([data], { type });
}

/** @param {Api.Attachment} file */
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

/** @param {Api.Attachment} file @param {boolean} isCode */
async function pages(file, isCode) {
  const lines = h(isCode ? "pre.code" : "pre.code.as-typed", { tabindex: 0, dir: "ltr" });
  let start = 0;
  async function load() {
    const page = isCode
      ? await room.api.get(`${pathOf(file)}/highlighted`, { start })
      : await room.api.get(`${pathOf(file)}/text`, { start });
    // The relay escaped the file's text, and added only spans.
    if ("html" in page) lines.insertAdjacentHTML("beforeend", page.html);
    else lines.append(page.text.replace(COLOUR_CODES, ""));
    start = page.next ?? 0;
    more.hidden = !start;
  }
  const more = action("Show more", load, "quiet", { "aria-label": `Show more of ${file.name}` });
  await load();
  return [lines, more];
}

// A browser forgets how far an element was scrolled when a drawing moves it.
aroundDraw(() => {
  const previews = [...document.querySelectorAll(".files .code")];
  const places = previews.map(({ scrollLeft, scrollTop }) => ({ left: scrollLeft, top: scrollTop }));
  return () => previews.forEach((each, at) => each.scrollTop || each.scrollLeft || each.scrollTo(places[at]));
});

/** @type {WeakMap<Element, () => void>} */
const firstSights = new WeakMap();
const observer = new IntersectionObserver(
  (changes) => {
    for (const { target, isIntersecting } of changes) {
      if (isIntersecting || !target.isConnected) observer.unobserve(target);
      if (isIntersecting) firstSights.get(target)?.();
    }
  },
  { root: byId("log"), rootMargin: "200px" },
);

/** @param {Api.Attachment} file @param {boolean} isCode */
function drawFile(file, isCode) {
  const canShow = Boolean(file.media_type) || (file.is_text && file.size > 0);
  const unasked = Boolean(file.media_type) && file.size <= UNASKED_BYTES;
  const view = h(file.media_type ? "div.picture" : "div", { hidden: !unasked });
  /** @type {Promise<void> | null} */
  let built = null;
  function load() {
    built ??= (file.media_type ? picture(file) : pages(file, isCode)).then(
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
        canShow && preview,
        action("Download", save, "quiet", { "aria-label": `Download ${file.name}` }),
      ),
    ),
    canShow && view,
  );
}

/** @param {Pick<Api.RenderedEntry, "attachments" | "code_files">} entry */
export const drawFiles = ({ attachments, code_files = [] }) =>
  attachments &&
  h(
    "ul.files.plain",
    { "aria-label": "Files" },
    attachments.map((file) => drawFile(file, code_files.includes(file.number))),
  );
