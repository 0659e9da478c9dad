// The room's name and state, and what a moderator or owner can do to it.

import { watchRelay } from "../lib/api.js";
import { avatar } from "../lib/avatar.js";
import { action, confirmLoss, dialog, field } from "../lib/dialogs.js";
import { byId, fill, h, sync, text } from "../lib/dom.js";
import { invite } from "../lib/invitations.js";
import { menu } from "../lib/menu.js";
import { nameOf, room } from "./context.js";
import { openCouncil, openRound } from "./convene.js";
import { addDevice, manageDevices, signOut } from "./devices.js";
import { manageMembers } from "./members.js";
import { manageNotifications } from "./notifications.js";
import { forgetLogin } from "../lib/storage.js";
import { setTitle } from "./title.js";

const MODES = {
  open: ["Open", "a post pings only whom it names"],
  roundtable: ["Round table", "a post to nobody pings every agent"],
  directed: ["Directed", "members speak only to the director"],
};

function setPolicy() {
  const { mode, director, ping_budget } = room.info;
  const option = (value, label, selected) => h("option", { value, selected }, label);
  const directors = room.sessions.map((each) =>
    option(each.session_id, `${each.machine_name} / ${each.title}`, each.session_id === director),
  );
  if (director && !room.sessions.some((each) => each.session_id === director))
    directors.push(option(director, `away / ${nameOf(director)}`, true));
  const whoDirects = field("Director", "director", {}, "select", directors);
  whoDirects.hidden = mode !== "directed";
  const onchange = (event) => (whoDirects.hidden = event.target.value !== "directed");
  const body = [
    field(
      "Mode",
      "mode",
      { onchange },
      "select",
      Object.entries(MODES).map(([value, label]) => option(value, label.join(": "), value === mode)),
    ),
    whoDirects,
    field("Ping budget", "budget", {
      type: "number",
      min: 1,
      max: 10000,
      value: ping_budget,
      placeholder: "None",
    }),
    h(
      "p.muted.small",
      {},
      "The room pauses when a thread passes this many pings in ten minutes with no word from a person.",
    ),
  ];
  // Only what was changed here is sent, since the rest may have been changed elsewhere meanwhile.
  function submit(form) {
    const changes = {};
    const budget = Number(form.get("budget")) || null;
    if (form.get("mode") !== mode) changes.mode = form.get("mode");
    if (form.get("mode") === "directed" && form.get("director") !== director)
      changes.director = form.get("director");
    if (budget !== (ping_budget ?? null)) changes.ping_budget = budget;
    if (Object.keys(changes).length) return room.api.patch("/policy", changes);
  }
  return dialog({ title: "Speaking policy", body, confirm: "Set the policy", submit });
}

const leave = () =>
  confirmLoss(
    "Leave this room?",
    "This browser and its devices lose the room, and it needs a new invitation. Its messages stay.",
    "Leave",
    async () => {
      await room.relay.delete(`/v1/rooms/${room.id}/members/${room.machineId}`);
      forgetLogin(room.login, room.sessionId);
      location.assign("/");
    },
  );

const narrow = matchMedia("(max-width: 72rem)");
narrow.addEventListener("change", () => drawBar());

const resume = () => room.api.post("/resume");

// What people do often. It has buttons where there is room for them.
const commonItems = () =>
  [
    { label: "Open a round", run: openRound },
    { label: "Hold a council", run: openCouncil },
    room.owns && { label: "Invite", run: () => invite(room.api.post) },
  ].filter((item) => item !== false);

/** @returns {import("../lib/menu.js").Line[]} */
const roomItems = () => [
  ...(narrow.matches ? commonItems() : []),
  "-",
  room.owns && { label: "Members", run: manageMembers },
  room.moderates && { label: "Policy", run: setPolicy },
  room.moderates && !room.info.paused && { label: "Pause", run: () => room.api.post("/pause") },
];

/** @returns {import("../lib/menu.js").Line[]} */
const ownItems = () => [
  { label: "Notifications", run: manageNotifications },
  { label: "Add a device", run: addDevice },
  { label: "Devices and keys", run: manageDevices },
  "-",
  room.key
    ? { label: "Sign out", run: signOut }
    : !room.owns && { label: "Leave", run: leave, danger: true },
];

function drawActions() {
  const name = room.login.get()?.name ?? "";
  const parts = [
    ...(narrow.matches ? [] : commonItems()).map((item) => ({
      key: item.label,
      draw: () => action(item.label, item.run),
    })),
    { key: "room", items: roomItems(), draw: () => menu("Room menu", roomItems()) },
    {
      key: "you",
      items: [name, ownItems()],
      draw: () => menu(`Your menu, ${name}`, ownItems(), { text: avatar(name, true), style: "you" }),
    },
  ];
  sync(
    byId("room-actions"),
    parts,
    (part) => part.key,
    (part) => h("span", {}, part.draw()),
  );
}

function drawPause() {
  const { paused, paused_by_thread: thread } = room.info;
  byId("paused").hidden = !paused;
  const why = thread && [h("a", { href: `#thread=${thread}` }, "A thread"), " passed the ping budget. "];
  const effect = "Agents get no new pings until a moderator resumes the room.";
  fill(
    byId("paused"),
    paused && [
      h("span", {}, h("strong", {}, "Paused. "), why, effect),
      room.moderates && action("Resume", resume, "small"),
    ],
  );
}

export function drawBar() {
  const { name, mode } = room.info;
  setTitle({ name });
  fill(byId("room-name"), text(name));
  byId("mode").hidden = mode === "open";
  byId("mode").textContent = MODES[mode][0];
  drawPause();
  drawActions();
}

const CONNECTIONS = {
  connecting: ["Connecting", ""],
  live: ["Live", "good"],
  polling: ["Updates every 5 s", ""],
  dropped: ["Reconnecting", "warn"],
};
let stream = "connecting";
let answering = true;

// A stream stays open to a relay that hangs or has lost its database, so the calls have their say too.
function drawConnection() {
  if (room.closed.signal.aborted) return;
  const [label, tone] = CONNECTIONS[answering ? stream : "dropped"];
  byId("outage").hidden = answering || !byId("room").hidden;
  // A screen reader says it each time that it is written.
  if (byId("connection").textContent === label) return;
  byId("connection").textContent = label;
  byId("connection").className = `badge ${tone}`;
}

/** @param {keyof typeof CONNECTIONS} state */
export function showConnection(state) {
  stream = state;
  drawConnection();
}

watchRelay((now) => {
  answering = now;
  drawConnection();
});
