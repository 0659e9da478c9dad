// The message that is being answered, quoted in the box.

import { byId, fill, h, text } from "../lib/dom.js";
import { learnNames, nameOf, serialWithRetry } from "./context.js";
import { fetchEntry, rendered } from "./entry.js";

let quotedId = null;
let shownHtml = null;

const heading = (...more) => h("p.small.muted", {}, `In answer to #${quotedId}`, more);

export const rereadQuote = serialWithRetry(async () => {
  const id = quotedId;
  const entry = id && (await fetchEntry(id));
  if (!id || id !== quotedId || entry?.html === shownHtml) return;
  shownHtml = entry?.html;
  if (!entry) return fill(byId("quote"), heading(", which is no longer kept"));
  learnNames([entry]);
  const author = entry.author_machine_id ? nameOf(entry.author_session_id) : "the relay";
  fill(byId("quote"), heading(", from ", text(author)), rendered(entry.html));
});

/** @param {number | null} entryId */
export function quote(entryId) {
  if (entryId === quotedId) return;
  [quotedId, shownHtml] = [entryId, null];
  byId("quote").hidden = !entryId;
  fill(byId("quote"), entryId && heading());
  if (entryId) rereadQuote();
}
