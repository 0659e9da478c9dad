// The room page: its parts, and what each event changes.

import { dialog, field, toast } from "../lib/dialogs.js";
import { byId, control, h } from "../lib/dom.js";
import { refreshNeeds, startNeeds } from "./needs.js";
import "./bar.js";
import "./first-steps.js";
import { drawComposer, startComposer } from "./composer.js";
import { close, room, serialWithRetry } from "./context.js";
import { drawPeople, startPeople } from "./people.js";
import { rereadQuote } from "./quote.js";
import { rereadDialogs } from "./redaction.js";
import { refreshRound, rereadRound } from "./round.js";
import { showAttention } from "./mark-read.js";
import { announce } from "./loaded.js";
import { followAddress as readAddress, place, route } from "./address.js";
import { drawNow, page, view } from "./state.js";
import { connection, follow } from "./stream.js";
import {
  drawThread,
  entryArrived,
  entryChanged,
  markerMoved,
  openEntry,
  openThread,
  rereadThread,
  startThread,
} from "./thread.js";
import { refreshThreads, startThreads } from "./threads.js";
import { refreshUnread, startUnread } from "./unread.js";

async function readRoom() {
  const [info, { sessions }] = await Promise.all([
    room.api.get(""),
    room.api.get("/sessions"),
    room.identify(),
  ]);
  Object.assign(room, { info, sessions });
  for (const draw of [drawPeople, drawComposer, drawThread]) draw();
}

const refreshRoom = serialWithRetry(readRoom);

// Whatever shows members' text, other than the open thread and what needs you.
const rereadCopies = () => [refreshThreads(), rereadRound(), rereadQuote(), rereadDialogs()];

const ON_EVENT = {
  entry: (entry) => [entryArrived(entry), refreshThreads(), refreshUnread()],
  reply: ({ entry_id }) => [entryChanged(entry_id), refreshThreads(), refreshRound()],
  redaction: ({ entry_id }) => [entryChanged(entry_id), rereadCopies()],
  round: refreshRound,
  council: refreshRound,
  room: () => refreshRoom().then(refreshRound),
  presence: () => refreshRoom().then(refreshRound),
  read: () => [markerMoved(), refreshUnread()],
};

const CHANGES_NEEDS = new Set(["entry", "reply", "redaction", "round", "room"]);

const viewButtons = byId("views").querySelectorAll("button");

// On a narrow screen one pane shows at a time.
view(() => {
  byId("room").dataset.view = place.pane;
  for (const button of viewButtons) button.ariaPressed = String(button.dataset.view === place.pane);
});

function showPane(pane) {
  place.pane = pane;
  drawNow();
}

for (const kind of ["thread", "entry", "new"]) route(kind, "thread");

function followAddress() {
  readAddress();
  const [, kind, number] = location.hash.match(/^#(thread|entry|new)(?:=(\d+))?$/) ?? [];
  if (!kind) return location.hash || showPane("threads");
  showPane("thread");
  if (kind === "entry") openEntry(Number(number)).catch((error) => toast(error.message));
  else openThread(kind === "new" ? null : Number(number));
  return kind;
}

// After a week away a name lapses, and someone else may have taken it.
function chooseAnotherName(problem) {
  const submit = (form) => room.renew(form.get("name"));
  const body = [
    h("p", {}, problem.message),
    field("Your name in the room", "name", { required: true, maxlength: 80 }),
  ];
  return dialog({ title: "Choose a name", body, confirm: "Use this name", submit });
}

const start = serialWithRetry(async () => {
  await room
    .renew()
    .catch((error) => (error.status === 409 ? chooseAnotherName(error) : Promise.reject(error)));
  await readRoom();
  room.attachmentLimits = await room.api.get("/attachment-limits");
  const latest = (await room.api.get("/threads", { limit: 1 })).entries[0];
  byId("room").hidden = false;
  page.started = true;
  for (const begin of [startThreads, startThread, startComposer, showAttention, startNeeds]) begin();
  for (const button of viewButtons) button.addEventListener("click", () => showPane(button.dataset.view));
  startPeople();
  startUnread();
  byId("to-needs").addEventListener("click", () => {
    showPane("threads");
    byId("needs").toggleAttribute("open", true);
    byId("needs-list").querySelector("a").focus();
  });
  const openFirst = () => openThread(latest?.thread_id ?? null);
  if (!/^#(thread|new)/.test(location.hash)) openFirst();
  followAddress();
  addEventListener("hashchange", () => {
    if (room.closed.signal.aborted) return;
    if (!location.hash) openFirst();
    const kind = followAddress();
    if (kind === "new") control(byId("composer"), "content").focus();
    else if (kind) byId("thread-title").focus();
  });
  // A link to where we are changes no address, but it must still show its thread or message.
  byId("room").addEventListener("click", (event) => {
    if (/** @type {Element} */ (event.target).closest("a")?.href !== location.href) return;
    if (location.hash.startsWith("#entry")) followAddress();
    else showPane("thread");
  });
  follow({
    reread: () => [
      announce(),
      refreshRoom(),
      rereadThread(),
      rereadCopies(),
      refreshNeeds(),
      refreshUnread(),
    ],
    state: (now) => (connection.stream = now),
    event: (kind, data) => [
      announce(kind, data),
      ON_EVENT[kind]?.(data),
      CHANGES_NEEDS.has(kind) && refreshNeeds(),
    ],
  });
});

if (room.login.get()) start();
else close(room.whyNoLogin);
