// The room's name and state, and what a moderator or owner can do to it.

import { watchRelay } from "../lib/api.js";
import { avatar } from "../lib/avatar.js";
import { action, confirmLoss, dialog, field, typed } from "../lib/dialogs.js";
import { byId, h, show, sync, text } from "../lib/dom.js";
import { invite } from "../lib/invitations.js";
import { menu } from "../lib/menu.js";
import { nameOf, room } from "./context.js";
import { openCouncil, openRound } from "./convene.js";
import { showDecisions } from "./decisions.js";
import { addDevice, manageDevices, signOut } from "./devices.js";
import { manageMembers } from "./members.js";
import { manageNotifications } from "./notifications.js";
import { forgetLogin } from "../lib/storage.js";
import { slice, view } from "./state.js";
import { connection } from "./stream.js";
import { setTitle } from "./title.js";

/** @import { Line } from "../lib/menu.js" */

const MODES = {
  open: ["Open", "a post pings only whom it names"],
  roundtable: ["Round table", "a post to nobody pings every agent"],
  directed: ["Directed", "members speak only to the director"],
};

function setPolicy() {
  const { mode, director, ping_budget } = room.info;
  /** @param {string} value @param {string} label @param {boolean} selected */
  const option = (value, label, selected) => h("option", { value, selected }, label);
  const directors = room.sessions.map((each) =>
    option(each.session_id, `${each.machine_name} / ${each.title}`, each.session_id === director),
  );
  if (director && !room.sessions.some((each) => each.session_id === director))
    directors.push(option(director, `away / ${nameOf(director)}`, true));
  const whoDirects = field("Director", "director", {}, "select", directors);
  whoDirects.hidden = mode !== "directed";
  const modes = h(
    "select",
    { name: "mode", onchange: () => (whoDirects.hidden = modes.value !== "directed") },
    Object.entries(MODES).map(([value, label]) => option(value, label.join(": "), value === mode)),
  );
  const body = [
    h("label", {}, "Mode", modes),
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
  /** @param {FormData} form */
  function submit(form) {
    /** @type {Api.Route<"PATCH /relay/v1/rooms/{room_id}/policy">["body"]} */
    const changes = {};
    const chosen = /** @type {keyof typeof MODES} */ (typed(form, "mode"));
    const budget = Number(form.get("budget")) || null;
    if (chosen !== mode) changes.mode = chosen;
    if (chosen === "directed" && typed(form, "director") !== director)
      changes.director = typed(form, "director");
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
const bar = slice("bar", { narrow: narrow.matches, answering: true });
narrow.addEventListener("change", () => (bar.narrow = narrow.matches));

const resume = () => room.api.post("/resume");

// What people do often. It has buttons where there is room for them.
const commonItems = () =>
  [
    { label: "Open a round", run: openRound },
    { label: "Hold a council", run: openCouncil },
    room.owns && { label: "Invite", run: () => invite(room.api.post) },
  ].filter((item) => item !== false);

/** @returns {Line[]} */
const roomItems = () => [
  ...(bar.narrow ? commonItems() : []),
  "-",
  { label: "Decisions", run: showDecisions },
  room.owns && { label: "Members", run: manageMembers },
  room.moderates && { label: "Policy", run: setPolicy },
  room.moderates && !room.info.paused && { label: "Pause", run: () => room.api.post("/pause") },
];

/** @returns {Line[]} */
const ownItems = () => [
  { label: "Notifications", run: manageNotifications },
  { label: "Add a device", run: addDevice },
  { label: "Devices and keys", run: manageDevices },
  "-",
  room.key ? { label: "Sign out", run: signOut } : !room.owns && { label: "Leave", run: leave, danger: true },
];

function drawActions() {
  const name = room.login.get()?.name ?? "";
  const parts = [
    ...(bar.narrow ? [] : commonItems()).map((item) => ({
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

/** @param {{ paused: boolean, thread?: number, moderates: boolean }} pause */
function drawPause({ paused, thread, moderates }) {
  const why = thread ? [h("a", { href: `#thread=${thread}` }, "A thread"), " passed the ping budget. "] : [];
  const effect = "Agents get no new pings until a moderator resumes the room.";
  return (
    paused && [
      h("span", {}, h("strong", {}, "Paused. "), why, effect),
      moderates && action("Resume", resume, "small"),
    ]
  );
}

view(() => {
  const { name, mode, paused, paused_by_thread: thread } = room.info;
  setTitle({ name });
  show(byId("room-name"), name, text);
  byId("mode").hidden = mode === "open";
  show(byId("mode"), MODES[mode][0], text);
  byId("paused").hidden = !paused;
  show(byId("paused"), { paused, thread, moderates: room.moderates }, drawPause);
  drawActions();
});

const CONNECTIONS = {
  connecting: ["Connecting", ""],
  live: ["Live", "good"],
  polling: ["Updates every 5 s", ""],
  dropped: ["Reconnecting", "warn"],
};

// A stream stays open to a relay that hangs or has lost its database, so the calls have their say too.
view(() => {
  const [label, tone] = CONNECTIONS[bar.answering ? connection.stream : "dropped"];
  show(byId("connection"), label, String);
  byId("connection").className = `badge ${tone}`;
});

watchRelay((answering) => (bar.answering = answering));
