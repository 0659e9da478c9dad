// Sending a draft once, and saying how that is going.

import { ApiError, messageOf, newId } from "../lib/api.js";
import { action } from "../lib/dialogs.js";
import { byId, h, show } from "../lib/dom.js";
import { place } from "./address.js";
import { aimed, answered, change, fetchPreview, intentOf, mustChoose, preview } from "./aim.js";
import { room } from "./context.js";
import { box, filesIn, isOpen, open, save, setFiles } from "./drafts.js";
import { view, watch } from "./state.js";
import { withUploads } from "./uploads.js";

/** @import { Draft, Slot } from "./drafts.js" */

const SLOW_MS = 3000;

/** @param {Slot} from @param {Draft} sent @param {Api.Stored} entry */
function finish(from, sent, entry) {
  setFiles(from, []);
  if (box.failure?.slot.name === from.name) box.failure = null;
  // Another tab may have written on.
  if (from.get()?.content === sent.content) from.set(null);
  if (!isOpen(from)) return;
  box.era++;
  open(from.get() && from);
  byId("ping-picker").open = false;
  if (box.threadId) place.sent = entry.entry_id;
  else location.hash = `thread=${entry.thread_id}`;
}

/**
 * @param {Slot} from @param {number | undefined} thread @param {Draft} sent
 * @param {Pick<Api.Message, "attachments" | "expect">} more
 */
async function write(from, thread, sent, more) {
  const words = { content: sent.content || undefined, idempotency_key: sent.key ?? undefined, ...more };
  const [entry_id, message] = [answered(sent), { ...words, to: sent.ping, thread, comment: true }];
  // Saved first, since the page may be closed before the answer comes.
  save(from, { ...sent, tried: true });
  try {
    if (entry_id) return await room.api.post(`${room.own}/reply`, { ...words, entry_id });
    if (sent.required) return await room.api.post(`${room.own}/ask`, message);
    return await room.api.post(`${room.own}/post`, message);
  } catch (error) {
    if (error instanceof ApiError && error.status >= 400 && error.status < 500) save(from, sent);
    throw error;
  }
}

/**
 * @param {Slot} from @param {Draft} sent
 * @param {Api.Preview} [shown] What was on the screen, and so what the person has agreed to.
 */
async function deliver(from, sent, shown) {
  const [thread, files] = [box.threadId ?? undefined, filesIn(from)];
  if (!(sent.content.trim() || files.length || sent.tried))
    throw new Error("Write something, or attach a file.");
  await room.renew();
  if (!shown || sent.tried) {
    const fresh = await fetchPreview(intentOf(sent, thread));
    if (fresh.stored) return sent.edited ? undefined : finish(from, sent, fresh.stored);
    shown ??= fresh;
  }
  if (mustChoose(sent, shown)) {
    byId("answers").querySelector("input")?.focus();
    throw new Error("Choose what this message answers.");
  }
  const expect = shown.effect;
  if (!expect) throw new Error(shown.refusal);
  const entry = await withUploads(
    files,
    (attachments) => write(from, thread, sent, { attachments, expect }),
    (progress) => (box.progress = progress),
  );
  finish(from, sent, entry);
}

export async function send() {
  box.early = place.threadId === undefined;
  if (box.sending || box.early) return;
  const [slot, sent, shown] = [box.slot, aimed(), preview.value];
  Object.assign(box, { sending: true, failure: null });
  const slow = setTimeout(() => (box.progress ||= "Waiting for the relay…"), SLOW_MS);
  try {
    await deliver(slot, sent, shown?.effect && shown);
  } catch (error) {
    // A first lost answer is told by the doubt alone.
    if (sent.tried || !slot.get()?.tried || !isOpen(slot)) box.failure = { slot, message: messageOf(error) };
  }
  clearTimeout(slow);
  Object.assign(box, { sending: false, progress: "" });
  preview.reload();
}

// A try whose answer was lost has turned out to be stored.
watch(
  () => {
    const goesOn = box.draft.edited && (box.draft.content || filesIn(box.slot).length);
    return !box.sending && !goesOn && preview.value?.stored;
  },
  (stored) => stored && finish(box.slot, box.draft, stored),
);

function failureLine() {
  if (box.early) return "Not sent. Wait until the link that you followed has opened.";
  if (!box.failure) return "";
  const { slot, message } = box.failure;
  const verdict = slot.get()?.tried ? "may not have been sent" : "was not sent";
  if (!isOpen(slot)) return slot.get() ? `Your other draft ${verdict}. ${message}` : "";
  return box.draft.tried ? message : `Not sent. ${message}`;
}

/** @param {{ stored?: Api.Stored }} doubt */
function drawDoubt({ stored }) {
  const unknown = "The relay did not answer, so this may have been sent. Sending again cannot post it twice.";
  if (!stored) return h("p.notice", {}, unknown);
  return h(
    "p.notice.row",
    {},
    h("span", {}, `This was sent as #${stored.entry_id}, before your latest changes.`),
    action("Discard the changes", () => finish(box.slot, box.draft, stored)),
    action("Keep as a new message", () => change({ key: newId(), tried: false, edited: false })),
  );
}

view(() => {
  const doubt = box.draft.tried && !box.sending && { stored: preview.value?.stored };
  show(byId("doubt"), doubt, (now) => now && drawDoubt(now));
  show(byId("unsent"), failureLine(), (line) => line && h("p.notice.bad.small", {}, line));
  show(byId("progress"), box.progress, (line) => line);
  show(byId("send"), box.sending, (now) => (now ? "Sending…" : "Send"));
});
