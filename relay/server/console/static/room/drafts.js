// A thread's drafts. Each is stored by itself, so that text stays with the question that it was written for.

import { newId } from "../lib/api.js";
import { action } from "../lib/dialogs.js";
import { byId, h, sync, text } from "../lib/dom.js";
import { room } from "./context.js";
import { draftOf, draftsOf } from "../lib/storage.js";

/**
 * Where one draft is stored. Which one the box shows is each tab's own choice.
 * @typedef {ReturnType<typeof draftOf>} Slot
 */

// A draft keeps its `key` until it is known to be stored, so that no edit can store it twice.
// `tried` says that it may be stored already, and `edited` that it has changed since.
export const EMPTY = {
  content: "",
  ping: [],
  required: false,
  reply: null,
  comment: false,
  key: null,
  tried: false,
  edited: false,
};

export const worthKeeping = (draft) => Boolean(draft?.content || draft?.tried);

export const newSlot = (threadId) => draftOf(room.sessionId, threadId, newId());

/** @param {Slot} slot @param {boolean} hasFiles */
export const store = (slot, draft, hasFiles) =>
  slot.set(worthKeeping(draft) || hasFiles ? { ...draft, saved_at: Date.now() } : null);

/** The latest first. One that has only files lasts as long as the page that holds them. */
export const draftsIn = (threadId, hasFiles) =>
  draftsOf(room.sessionId, threadId)
    .filter((slot) => worthKeeping(slot.get()) || hasFiles(slot))
    .sort((a, b) => (b.get().saved_at ?? 0) - (a.get().saved_at ?? 0));

/** @param {Slot[]} slots @param {(slot: Slot) => void} open */
export function drawOtherDrafts(slots, open) {
  function draw({ name, reply, content }) {
    const label = reply ? `Your draft for #${reply}` : "Your other draft";
    return h(
      "li",
      {},
      h("span.clip", {}, `${label}: `, text(content.slice(0, 200) || "only files")),
      action("Open", () => open(slots.find((slot) => slot.name === name)), "quiet", {
        "aria-label": `Open ${label.toLowerCase()}`,
      }),
    );
  }
  byId("drafts").hidden = !slots.length;
  const items = slots.map((slot) => ({ name: slot.name, ...slot.get() }));
  sync(byId("drafts"), items, (each) => each.name, draw);
}
