// Writing a message. Each thread's draft is saved as it is typed.

import { newId } from "./api.js";
import { action, check, toast } from "./dialogs.js";
import { byId, control, fill, sync, text } from "./dom.js";
import { drawHeld, dropFiles, filesIn, holdFiles, onFilesChosen, withUploads } from "./room-attaching.js";
import { fullName, nameOf, room } from "./room-context.js";
import { draftOf } from "./storage.js";

const EMPTY = { content: "", ping: [], required: false, reply: null };

let threadId = null;
let draft = EMPTY;
let sending = false;

const saved = (id) => draftOf(room.login, id);
const [content, required] = ["content", "required"].map((name) => control(byId("composer"), name));
const pingBoxes = () => [...byId("ping").querySelectorAll("input")];

// The key changes with the draft, so sending the same one again after a failure stores it once.
function change(changes) {
  draft = { ...draft, ...changes, key: newId() };
  saved(threadId).set(draft.content || draft.reply ? draft : null);
  drawComposer();
}

function changeFiles(alter) {
  if (sending) return toast("Wait until this message is sent, and then change the files.");
  alter();
  change({});
  content.focus();
}

export function drawComposer() {
  drawHeld(threadId, (file) => changeFiles(() => dropFiles(threadId, [file])));
  if (content.value !== draft.content) content.value = draft.content;
  content.placeholder = threadId ? "Write in this thread" : "Start a thread. Its first line is its title.";
  const everyone = { session_id: "all" };
  const away = draft.ping.filter((id) => id !== "all" && !room.others.some((each) => each.session_id === id));
  const listed = [
    everyone,
    ...room.others,
    ...away.map((session_id) => ({ session_id, machine_name: "away", title: nameOf(session_id) })),
  ];
  const choices = listed.map(({ session_id, machine_name, title }) => ({ session_id, machine_name, title }));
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
  byId("ping").disabled = required.disabled = Boolean(draft.reply);
  byId("replying").hidden = !draft.reply;
  const cancel = action("Cancel the reply", () => change({ reply: null }), "quiet");
  fill(byId("replying"), draft.reply && [`Replying to #${draft.reply}`, cancel]);
}

export function composeIn(id) {
  threadId = id;
  draft = saved(id).get() ?? EMPTY;
  drawComposer();
}

export function replyTo(entry) {
  change({ reply: entry.entry_id, ping: [], required: false });
  content.focus();
}

async function send() {
  const [sent, from, files] = [draft, threadId, filesIn(threadId)];
  const words = { kind: "coordination", content: sent.content, idempotency_key: sent.key };
  const [verb, place] = sent.reply
    ? ["reply", { entry_id: sent.reply }]
    : [sent.required ? "ask" : "post", { to: sent.ping, thread: from ?? undefined }];
  await room.renew();
  const entry = await withUploads(files, (attachments) =>
    room.api.post(`${room.own}/${verb}`, { ...words, ...place, attachments }),
  );
  dropFiles(from, files);
  if (saved(from).get()?.key === sent.key) saved(from).set(null);
  if (from !== threadId) return;
  composeIn(from);
  byId("ping-picker").open = false;
  if (from) byId("log").scrollTop = byId("log").scrollHeight;
  else location.hash = `thread=${entry.thread_id}`;
}

export function startComposer() {
  const form = byId("composer");
  onFilesChosen((files) => changeFiles(() => holdFiles(threadId, files)));
  form.addEventListener("input", () => {
    if (sending) return drawComposer();
    const ping = pingBoxes()
      .filter((box) => box.checked)
      .map((box) => box.value);
    change({ content: content.value, ping, required: required.checked });
  });
  // Another tab may be writing the same draft, or have sent it.
  addEventListener("storage", () => room.closed.signal.aborted || composeIn(threadId));
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
    if (event.key === "Escape") byId("ping-picker").open = false;
  });
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (sending) return;
    sending = content.readOnly = true;
    await send().catch((error) => toast(`Not sent. ${error.message}`));
    sending = content.readOnly = false;
  });
}
