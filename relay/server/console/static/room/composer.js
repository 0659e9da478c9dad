// Writing a message. Its draft is saved as it is typed.

import { action, check, toast } from "../lib/dialogs.js";
import { byId, control, h, show, sync, text } from "../lib/dom.js";
import { place } from "./address.js";
import { aimed, answer, change } from "./aim.js";
import { fullName, nameOf, namesOf, room } from "./context.js";
import {
  aimedAt,
  box,
  draftFor,
  drafts,
  EMPTY,
  filesIn,
  isOpen,
  isWritten,
  open,
  setFiles,
} from "./drafts.js";
import { isOwedByMe } from "./entry.js";
import { quoted } from "./quote.js";
import { send } from "./send.js";
import { changed, page, view, watch } from "./state.js";
import { admit, drawChosen, limits, takeFiles } from "./uploads.js";

const form = byId("composer");
const [content, required] = [control(form, "content"), control(form, "required")];
const pingBoxes = () => [...byId("ping").querySelectorAll("input")];
// While a link is being followed, what the box is aimed at is about to change.
const isLocked = () => box.sending || place.threadId === undefined;

watch(
  () => place.threadId,
  (threadId) => {
    box.early = false;
    if (threadId === undefined || threadId === box.threadId) return;
    Object.assign(box, { threadId, era: box.era + 1 });
    open(drafts()[0]?.slot);
  },
);

// A link has been followed. Whatever was written or ticked before must not pass for an answer to its entry.
watch(
  () => place.linked?.visit,
  () => {
    if (!place.linked) return;
    const { entry } = place.linked;
    const own = entry && draftFor(entry.entry_id);
    if (own) return open(own, box.draft);
    const mayAsk = entry?.replies && entry.author_session_id !== room.sessionId;
    if (mayAsk || !isWritten()) open(null, aimedAt(entry && isOwedByMe(entry) ? entry.entry_id : null));
  },
);

// Another tab may be writing the same draft, have sent it, or have aimed it elsewhere. This tab keeps its aim.
function followOtherTabs() {
  const { reply, ping, required, comment } = aimed();
  if (!isWritten()) {
    const begun = draftFor(reply);
    return begun && !(ping.length || required || comment) && open(begun);
  }
  const now = box.slot.get();
  if (now?.reply === reply) return open(box.slot);
  box.failure = null;
  if (!now && filesIn(box.slot).length) change(aimedAt(reply));
  else open(null, reply ? aimedAt(now ? reply : null) : EMPTY);
}

addEventListener("storage", () => {
  if (box.threadId !== undefined && !page.closed.signal.aborted) followOtherTabs();
  changed();
});

/** @param {File[]} files */
function hold(files) {
  if (isLocked()) return toast("Wait until this message is sent or opened, and then change the files.");
  const { kept, problem } = admit(files);
  if (problem) toast(problem);
  setFiles(box.slot, kept);
  change({});
  content.focus();
}

takeFiles(form, byId("attach"), byId("file-picker"), (files) => hold([...filesIn(box.slot), ...files]));

// For files that were chosen before the relay had said what it takes.
watch(
  () => limits.value,
  () => admit(filesIn(box.slot)).problem && hold(filesIn(box.slot)),
);

addEventListener("beforeunload", (event) => {
  if (Object.values(box.files).flat().length && !page.closed.signal.aborted) event.preventDefault();
});

form.addEventListener("input", ({ target }) => {
  const { name, value, checked } = /** @type {HTMLInputElement} */ (target);
  const author = quoted.value?.author_session_id;
  // Drawing puts the control back.
  if (isLocked()) changed();
  else if (name === "content") change({ content: value });
  else if (name === "answers") answer(Number(value) || null);
  else if (name === "ping") change({ ping: pingBoxes().flatMap((each) => (each.checked ? each.value : [])) });
  else if (aimed().reply) change({ required: checked, ping: checked && author ? [author] : [] });
  else change({ required: checked });
});

form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  if (event.key === "Escape") byId("ping-picker").open = false;
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  send();
});

/** @param {{ name: string, reply: number | null, words: string }} other */
function drawOtherDraft({ name, reply, words }) {
  const label = reply ? `Your draft for #${reply}` : "Your other draft";
  const reopen = () => [open(drafts().find((each) => each.slot.name === name)?.slot), content.focus()];
  return h(
    "li",
    {},
    h("span.clip", {}, `${label}: `, text(words || "only files")),
    action("Open", reopen, "quiet", { "aria-label": `Open ${label.toLowerCase()}` }),
  );
}

function drawOtherDrafts() {
  const others = (box.threadId === undefined ? [] : drafts())
    .filter((each) => !isOpen(each.slot))
    .map((each) => ({ name: each.slot.name, reply: each.reply, words: each.content.slice(0, 200) }));
  byId("drafts").hidden = !others.length;
  sync(byId("drafts"), others, (each) => each.name, drawOtherDraft);
}

function drawHeld() {
  const files = filesIn(box.slot).map(({ name, size }) => ({ name, size }));
  byId("held").hidden = !files.length;
  show(byId("held"), files, () =>
    files.map((file, at) => drawChosen(file, () => hold(filesIn(box.slot).filter((_, each) => each !== at)))),
  );
}

function drawPings() {
  const { ping, reply } = aimed();
  const here = room.others.map((each) => ({ id: each.session_id, ...namesOf(each) }));
  const away = ping.filter((id) => id !== "all" && !here.some((each) => each.id === id));
  const choices = [
    { id: "all", machine_name: "", title: "" },
    ...here,
    ...away.map((id) => ({ id, machine_name: "away", title: nameOf(id) })),
  ];
  sync(
    byId("ping"),
    choices,
    (each) => each.id,
    ({ id, machine_name, title }) =>
      check(id === "all" ? "Everyone" : fullName(machine_name, title), "ping", { value: id }),
  );
  for (const each of pingBoxes()) each.checked = ping.includes(each.value);
  const names = ping.includes("all") ? "everyone" : ping.map(nameOf).join(", ");
  show(byId("ping-summary"), names, () => ["Ping", names && [": ", text(names)]]);
  // A reply pings its entry's author, and the relay cannot be asked anything.
  byId("ping-picker").hidden = byId("ping").disabled = Boolean(reply);
  required.disabled = Boolean(reply) && !box.draft.required && !quoted.value?.author_machine_id;
  required.checked = box.draft.required;
}

view(() => {
  content.readOnly = isLocked();
  if (content.value !== box.draft.content) content.value = box.draft.content;
  content.placeholder =
    box.threadId === null ? "Start a thread. Its first line is its title." : "Write in this thread";
  drawOtherDrafts();
  drawHeld();
  drawPings();
});
