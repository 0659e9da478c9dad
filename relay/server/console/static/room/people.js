// Who is present: what each is for, what it is doing, and whether it would hear a ping now.

import { avatar } from "../lib/avatar.js";
import { confirmLoss, dialog, field, typed } from "../lib/dialogs.js";
import { badge, byId, counted, h, show, sync, text, time } from "../lib/dom.js";
import { menu } from "../lib/menu.js";
import { fullName, namesOf, room } from "./context.js";
import { announce, loaded } from "./loaded.js";
import { view } from "./state.js";

const DOTS = /** @type {const} */ ({
  listening: "span.dot.good",
  working: "span.dot.accent",
  away: "span.dot",
});

// A report of changed files is no event.
const overlaps = loaded("overlaps", { read: () => room.api.get("/overlaps"), everyMs: 15_000 });

/** @param {Pick<Api.Participant, "attention" | "away_since">} session */
export const drawAttention = ({ attention, away_since }) =>
  h(
    "span.attention.small.muted",
    {},
    h(DOTS[attention]),
    away_since ? ["away since ", time(away_since)] : attention,
  );

/** @param {Api.Participant} session */
const asShown = (session) => ({
  ...session,
  expires_at: 0,
  names: namesOf(session),
  you: session.session_id === room.sessionId,
  rank: room.rankOf(session.machine_id, session.session_id),
  director: room.info.director === session.session_id,
  viewerModerates: room.moderates,
});

/** @typedef {ReturnType<typeof asShown>} Shown */

/** @param {Shown} own */
const setAbout = ({ title, session_id, about }) =>
  dialog({
    title: "What you are for",
    body: [
      h("p.muted", {}, "People and agents read this line to choose whom to ask."),
      field("About you", "about", {
        value: about,
        maxlength: 200,
        placeholder: "Reviews the API and the schema",
      }),
    ],
    confirm: "Save",
    submit: (form) =>
      room.api.post("/participants", { name: title, session_id, about: typed(form, "about") }),
  });

/** @param {Shown} session */
const dismiss = ({ title, session_id }) =>
  confirmLoss(
    ["Dismiss ", text(title), "?"],
    "It leaves the room until its owner has it rejoin, and its keys end. Its machine and its messages stay.",
    "Dismiss",
    () => room.api.post("/dismissals", { name: session_id }),
  );

/** @param {Shown} session */
function drawMenu(session) {
  const { session_id, person, you, viewerModerates, names } = session;
  const mark = () =>
    person ? room.api.delete(`/people/${session_id}`) : room.api.put(`/people/${session_id}`);
  /** @param {string} label @param {() => Promise<unknown>} act */
  const item = (label, act) => ({
    label,
    name: `${label}: ${names.title}`,
    run: async () => (await act()) && announce("presence", {}),
  });
  return menu(`Actions for ${names.machine_name} / ${names.title}`, [
    you && item("Say what you are for", () => setAbout(session)),
    viewerModerates && item(person ? "Mark as agent" : "Mark as person", mark),
    "-",
    viewerModerates &&
      session.standing &&
      !you && { ...item("Dismiss", () => dismiss(session)), danger: true },
  ]);
}

/** @param {Api.PresentTask} task */
const drawTask = ({ task_id, title, status }) =>
  h(
    "p.small",
    {},
    h("a.two-lines", { href: `#thread=${task_id}` }, `#${task_id} `, text(title)),
    h("span.muted", {}, status),
  );

/** @param {Shown} session */
const drawSession = (session) =>
  h(
    "li.item.member",
    {},
    avatar(session.title, session.person),
    fullName(session.names.machine_name, session.names.title),
    h(
      "span.row.small",
      {},
      session.you ? h("span.muted", {}, "you") : drawAttention(session),
      session.person && h("span.muted", {}, "person"),
      session.rank && badge(session.rank, "accent"),
      session.director && badge("director", "accent"),
    ),
    session.about && h("p.small.muted", {}, text(session.about)),
    session.task && drawTask(session.task),
    h("span.actions", {}, drawMenu(session)),
  );

/** @param {Api.Overlap} overlap */
const drawOverlap = ({ names, files }) =>
  h(
    "li.item.small",
    {},
    h("span", {}, text(names[0]), " and ", text(names[1]), `: ${counted(files, "file")}`),
  );

view(() => {
  const sessions = room.sessions.map(asShown);
  sessions.sort(
    (a, b) =>
      Number(b.you) - Number(a.you) ||
      a.names.machine_name.localeCompare(b.names.machine_name) ||
      a.names.title.localeCompare(b.names.title),
  );
  show(byId("people-title"), `Present · ${sessions.length}`, String);
  sync(byId("people"), sessions, (session) => session.session_id, drawSession);
  byId("overlaps").hidden = !overlaps.value?.length;
  show(byId("overlaps-list"), overlaps.value ?? [], (all) => all.map(drawOverlap));
});
