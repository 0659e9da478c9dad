// Writing a message. Its draft is saved as it is typed.

import { newId } from "../lib/api.js";
import { action, check, toast } from "../lib/dialogs.js";
import { byId, control, fill, h, sync, text } from "../lib/dom.js";
import { drawAim, fetchPreview, intentOf, mustChoose } from "./aim.js";
import { drawHeld, dropFiles, filesIn, holdFiles, onFilesChosen, withUploads } from "./uploads.js";
import { fullName, nameOf, namesOf, room, serialWithRetry, withNames } from "./context.js";
import { drawOtherDrafts, draftsIn, EMPTY, newSlot, store, worthKeeping } from "./drafts.js";
import { isOwedByMe } from "./entry.js";

const NO_PREVIEW = { owed: [] };

/** @type {number | null | undefined} Null for a new thread. */
let threadId;
let slot = newSlot(null);
let draft = EMPTY;
// While a link is being followed, what the box is aimed at is about to change.
let held = false;
let sending = false;
// The relay's latest word, with the `intent` that it was asked about.
let preview = NO_PREVIEW;
let showSent = null;

const hasFiles = ({ name }) => filesIn(name).length > 0;
const isWritten = () => worthKeeping(draft) || hasFiles(slot);
const drafts = () => draftsIn(threadId, hasFiles);
const isOpen = ({ name }) => name === slot.name;
const [content, required] = ["content", "required"].map((name) => control(byId("composer"), name));
const pingBoxes = () => [...byId("ping").querySelectorAll("input")];

// The first keystroke makes this the draft's own, so a question that comes later cannot take its answer.
const aimed = () => (draft.key ? draft : { ...draft, reply: preview.obvious ?? null });
const intent = () => JSON.stringify(intentOf(aimed(), threadId));

function save(to, changed) {
  store(to, changed, hasFiles(to));
  if (isOpen(to)) draft = changed;
}

function change(changes) {
  const before = intent();
  save(slot, { ...aimed(), key: draft.key ?? newId(), edited: draft.tried, ...changes });
  if (intent() !== before) refreshPreview();
  draw();
}

async function askRelay() {
  const [asked, from] = [intent(), threadId];
  const found = await fetchPreview(JSON.parse(asked));
  if (from !== threadId) return;
  const stillAsked = asked === intent();
  preview = { ...found, intent: asked, stored: stillAsked && found.stored };
  if (preview.stored && !sending && !(draft.edited && draft.content)) finish(slot, draft, preview.stored);
  draw();
}

export const refreshPreview = serialWithRetry(async () => {
  const asked = intent();
  try {
    await askRelay();
  } catch (error) {
    if (error.passing) throw error;
    // A name that was given up cannot write, and its machine may still watch the room.
    preview = { ...NO_PREVIEW, refusal: error.message, intent: asked };
    return draw();
  }
  if (preview.intent !== intent()) refreshPreview();
});

function changeFiles(alter) {
  if (sending) return toast("Wait until this message is sent, and then change the files.");
  alter();
  change({});
  content.focus();
}

function drawDoubt() {
  const stored = draft.tried && preview.stored;
  const state = draft.tried && !sending ? [{ stored, key: draft.key }] : [];
  const keep = () => change({ key: newId(), tried: false, edited: false });
  const notice = () =>
    stored
      ? h(
          "p.notice.row",
          {},
          h("span", {}, `This was sent as #${stored.entry_id}, before your latest changes.`),
          action("Discard the changes", () => finish(slot, draft, stored)),
          action("Keep as a new message", keep),
        )
      : h(
          "p.notice",
          {},
          "The relay did not answer, so this may have been sent. Sending again cannot post it twice.",
        );
  sync(byId("doubt"), state, (each) => each.key, notice);
}

export function drawComposer() {
  draw();
  refreshPreview();
}

function draw() {
  if (room.closed.signal.aborted) return;
  drawHeld(slot.name, (file) => changeFiles(() => dropFiles(slot.name, [file])));
  drawOtherDrafts(
    drafts().filter((each) => !isOpen(each)),
    (other) => [open(other), content.focus()],
  );
  content.readOnly = sending || held;
  if (content.value !== draft.content) content.value = draft.content;
  content.placeholder = threadId ? "Write in this thread" : "Start a thread. Its first line is its title.";
  /** @type {any} */
  const everyone = { session_id: "all" };
  const away = draft.ping.filter((id) => id !== "all" && !room.others.some((each) => each.session_id === id));
  const listed = [
    everyone,
    ...room.others,
    ...away.map((session_id) => ({ session_id, machine_name: "away", title: nameOf(session_id) })),
  ];
  const choices = listed.map((each) => ({ session_id: each.session_id, ...namesOf(each) }));
  sync(
    byId("ping"),
    choices,
    (each) => each.session_id,
    (each) =>
      check(each.session_id === "all" ? "Everyone" : fullName(each.machine_name, each.title), "ping", {
        value: each.session_id,
      }),
  );
  for (const box of pingBoxes()) box.checked = draft.ping.includes(box.value);
  const names = draft.ping.includes("all") ? "everyone" : draft.ping.map(nameOf).join(", ");
  fill(byId("ping-summary"), "Ping", names && [": ", text(names)]);
  required.checked = draft.required;
  byId("ping").disabled = required.disabled = Boolean(aimed().reply);
  drawAim(aimed(), preview, preview.intent === intent());
  drawDoubt();
}

function open(other, blank = EMPTY) {
  slot = other ?? newSlot(threadId);
  draft = slot.get() ?? blank;
  preview = { ...preview, stored: undefined };
  drawComposer();
}

// An empty draft that answers this entry. With none, it does not take the obvious question either.
const aimedAt = (reply) => ({ ...EMPTY, key: newId(), reply });
const draftFor = (reply) =>
  isWritten() && draft.reply === reply ? slot : drafts().find((each) => each.get().reply === reply);

export function composeIn(id) {
  if (id === threadId) return isWritten() ? drawComposer() : open();
  [threadId, preview] = [id, NO_PREVIEW];
  open(drafts()[0]);
}

/** @param {boolean} now */
export function holdComposer(now) {
  held = now;
  draw();
}

/**
 * A link has been followed. Whatever was written or ticked before must not pass for an answer to its entry.
 * @param {any} [entry] Of the open thread. Absent if it could not be read.
 */
export function aimAt(entry) {
  const own = entry && draftFor(entry.entry_id);
  if (own) return isOpen(own) || open(own);
  const mayAsk = entry?.replies && entry.author_session_id !== room.sessionId;
  if (mayAsk || !isWritten()) open(null, aimedAt(entry && isOwedByMe(entry) ? entry.entry_id : null));
}

// Another tab may be writing the same draft, have sent it, or have aimed it elsewhere. This tab keeps its aim.
function followOtherTabs() {
  const { reply } = aimed();
  if (!isWritten()) return draftFor(reply) ? open(draftFor(reply)) : draw();
  const now = slot.get();
  if (now?.reply === reply) open(slot);
  else if (!now && hasFiles(slot)) change(aimedAt(reply));
  else open(null, reply ? aimedAt(now ? reply : null) : EMPTY);
}

function answer(entryId) {
  if (sending) return draw();
  change(
    entryId ? { reply: entryId, comment: false, ping: [], required: false } : { reply: null, comment: true },
  );
}

export function replyTo({ entry_id }) {
  const own = draftFor(entry_id);
  // Text that answers nothing yet is taken along. Text for another message stays with that.
  if (own) isOpen(own) || open(own);
  else if (draft.reply || draft.tried || sending) open(null, aimedAt(entry_id));
  else answer(entry_id);
  content.focus();
}

/** @param {(entry: { entry_id: number }) => void} show Called when a message is stored in the open thread. */
export const onSent = (show) => (showSent = show);

function finish(from, sent, entry) {
  dropFiles(from.name, filesIn(from.name));
  // Another tab may have written on.
  if (from.get()?.content === sent.content) from.set(null);
  if (!isOpen(from)) return draw();
  preview = NO_PREVIEW;
  open(from.get() && from);
  byId("ping-picker").open = false;
  if (threadId) showSent(entry);
  else location.hash = `thread=${entry.thread_id}`;
}

async function write(from, thread, sent, more) {
  const [verb, place] = sent.reply
    ? ["reply", { entry_id: sent.reply }]
    : [sent.required ? "ask" : "post", { to: sent.ping, thread: thread ?? undefined, comment: true }];
  const words = { content: sent.content, idempotency_key: sent.key };
  // Saved first, since the page may be closed before the answer comes.
  save(from, { ...sent, tried: true });
  try {
    return await room.api.post(`${room.own}/${verb}`, { ...words, ...place, ...more });
  } catch (error) {
    if (error.status >= 400 && error.status < 500) save(from, sent);
    throw error;
  }
}

async function send() {
  const [sent, from, thread] = [draft, slot, threadId];
  // What is on the screen now is what the person agrees to.
  let shown = preview.intent === intent() && preview.effect && preview;
  await room.renew();
  if (!shown || sent.tried) {
    const fresh = await fetchPreview(intentOf(sent, thread));
    if (fresh.stored) return sent.edited || finish(from, sent, fresh.stored);
    shown ||= fresh;
  }
  if (mustChoose(sent, shown)) {
    byId("answers").querySelector("input")?.focus();
    throw new Error("Choose what this message answers.");
  }
  if (shown.refusal) throw new Error(shown.refusal);
  const post = (attachments) => write(from, thread, sent, { attachments, expect: shown.effect });
  finish(from, sent, await withUploads(filesIn(from.name), post));
}

export function startComposer() {
  const form = byId("composer");
  onFilesChosen((files) => changeFiles(() => holdFiles(slot.name, files)));
  form.addEventListener("input", (event) => {
    const { name, value } = /** @type {HTMLInputElement} */ (event.target);
    if (name === "answers") return answer(Number(value));
    if (sending) return draw();
    const ping = pingBoxes()
      .filter((box) => box.checked)
      .map((box) => box.value);
    change({ content: content.value, ping, required: required.checked });
  });
  addEventListener("storage", () => room.closed.signal.aborted || followOtherTabs());
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
    if (event.key === "Escape") byId("ping-picker").open = false;
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (held) return toast("Not sent. Wait until the link that you followed has opened.");
    if (sending) return;
    sending = content.readOnly = true;
    const [from, isRetry] = [slot, draft.tried];
    await send().catch((error) => {
      const problem = withNames(error.message);
      if (!from.get()?.tried) toast(`Not sent. ${problem}`);
      // A first lost answer is told by the notice, which goes if the message turns out to be stored.
      else if (isRetry || !isOpen(from)) toast(problem);
    });
    sending = false;
    drawComposer();
  });
}
