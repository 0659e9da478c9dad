// The room's name and state, and what a moderator or owner can do to it.

import { watchRelay } from "../lib/api.js";
import { action, confirmLoss, dialog, field } from "../lib/dialogs.js";
import { byId, fill, h, sync, text } from "../lib/dom.js";
import { invite } from "../lib/invitations.js";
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

const ACTIONS = {
  Pause: () => room.api.post("/pause"),
  Resume: () => room.api.post("/resume"),
  Policy: setPolicy,
  "Open a round": openRound,
  "Hold a council": openCouncil,
  Invite: () => invite(room.api.post),
  Members: manageMembers,
  Notifications: manageNotifications,
  "Add a device": addDevice,
  Devices: manageDevices,
  Leave: leave,
  "Sign out": signOut,
};

export function drawBar() {
  const { name, mode, paused, paused_by_thread: thread } = room.info;
  setTitle({ name });
  fill(byId("room-name"), text(name));
  byId("mode").hidden = mode === "open";
  byId("mode").textContent = MODES[mode][0];
  byId("paused").hidden = !paused;
  const why = thread && [h("a", { href: `#thread=${thread}` }, "A thread"), " passed the ping budget. "];
  fill(
    byId("paused"),
    paused && [
      h("strong", {}, "Paused. "),
      why,
      "Agents get no new pings until a moderator resumes the room.",
    ],
  );
  const labels = [
    ...(room.moderates ? [paused ? "Resume" : "Pause", "Policy"] : []),
    "Open a round",
    "Hold a council",
    "Notifications",
    ...(room.owns ? ["Invite", "Members"] : []),
    "Add a device",
    "Devices",
    ...(room.key ? ["Sign out"] : room.owns ? [] : ["Leave"]),
  ];
  sync(
    byId("room-actions"),
    labels,
    (label) => label.replace("Resume", "Pause"),
    (label) => h("span", {}, action(label, ACTIONS[label])),
  );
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
