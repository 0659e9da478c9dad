// A thread's drafts. Each is stored by itself, so that text stays with the question that it was written for.

import { newId } from "../lib/api.js";
import { draftOf, draftsOf } from "../lib/storage.js";
import { room } from "./context.js";
import { changed, slice } from "./state.js";

/**
 * A draft keeps its `key` until it is known to be stored, so that no edit can store it twice.
 * `tried` says that it may be stored already, and `edited` that it has changed since.
 * One with `reply` and `required` asks that entry's author, who is its `ping`, and answers nothing.
 * @typedef {{ content: string, ping: string[], required: boolean, reply: number | null, comment: boolean,
 *   key: string | null, tried: boolean, edited: boolean, saved_at?: number }} Draft
 */

/**
 * Where one draft is stored. Which one the box shows is each tab's own choice.
 * @typedef {import("../lib/storage.js").Stored<Draft>} Slot
 */

/** @type {Draft} */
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

export const box = slice("composer", {
  // Whose drafts these are. It stays while a link is being followed.
  threadId: /** @type {number | null | undefined} */ (undefined),
  slot: /** @type {Slot} */ (draftOf(room.sessionId, null, newId())),
  draft: EMPTY,
  // By the name of their draft's slot. They last as long as the page.
  files: /** @type {Record<string, File[]>} */ ({}),
  // It rises when what the relay last said of the thread can no longer be relied on.
  era: 0,
  sending: false,
  progress: "",
  // Why the draft in that slot was not sent.
  failure: /** @type {{ slot: Slot, message: string } | null} */ (null),
  // Send was pressed while a link was being followed.
  early: false,
});

/** @param {Slot} slot */
export const filesIn = ({ name }) => box.files[name] ?? [];

/** @param {Slot} slot @param {File[]} files */
export const setFiles = ({ name }, files) => (box.files = { ...box.files, [name]: files });

/** @param {Slot} slot @param {Draft | null} draft */
const worthKeeping = (slot, draft) => Boolean(draft?.content || draft?.tried || filesIn(slot).length);

export const isWritten = () => worthKeeping(box.slot, box.draft);

/** @param {Slot} slot */
export const isOpen = ({ name }) => name === box.slot.name;

/** The thread's stored drafts, the latest first. */
export const drafts = () =>
  /** @type {Slot[]} */ (draftsOf(room.sessionId, box.threadId))
    .map((slot) => ({ ...EMPTY, ...slot.get(), slot }))
    .filter((each) => worthKeeping(each.slot, each))
    .sort((a, b) => (b.saved_at ?? 0) - (a.saved_at ?? 0));

/** @param {number | null} reply */
export const draftFor = (reply) =>
  isWritten() && box.draft.reply === reply ? box.slot : drafts().find((each) => each.reply === reply)?.slot;

/** @param {Slot} slot @param {Draft} draft */
export function save(slot, draft) {
  slot.set(worthKeeping(slot, draft) ? { ...draft, saved_at: Date.now() } : null);
  if (isOpen(slot)) box.draft = draft;
  changed();
}

/** Show a stored draft, or with none begin `blank`. @param {Slot | null} [slot] */
export function open(slot, blank = EMPTY) {
  box.slot = slot ?? draftOf(room.sessionId, box.threadId, newId());
  box.draft = { ...blank, ...box.slot.get() };
}

/**
 * An empty draft that answers this entry. With none, it does not take the obvious question either.
 * @param {number | null} reply
 */
export const aimedAt = (reply) => ({ ...EMPTY, key: newId(), reply });
