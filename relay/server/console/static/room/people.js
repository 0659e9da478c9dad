// Who is present, and whether each would hear a ping now.

import { action } from "../lib/dialogs.js";
import { badge, byId, h, sync, time } from "../lib/dom.js";
import { fullName, namesOf, room, serialWithRetry } from "./context.js";

// Attention lapses with no event, so it is asked for.
const EVERY_MS = 5000;
const TONES = { listening: "good", working: "accent" };

export const drawAttention = ({ attention, away_since }) =>
  badge(away_since ? ["away since ", time(away_since)] : attention, TONES[attention]);

function drawSession(session) {
  const path = `/people/${session.session_id}`;
  const mark = () => (session.person ? room.api.delete(path) : room.api.put(path));
  const label = session.person ? "Mark as agent" : "Mark as person";
  return h(
    "li.item",
    {},
    fullName(session.machine_name, session.title),
    h(
      "span.row.small",
      {},
      session.you ? badge("you") : drawAttention(session),
      session.person && badge("person"),
      session.rank && badge(session.rank, "accent"),
      session.director && badge("director", "accent"),
      session.mayMark && action(label, mark, "quiet", { "aria-label": `${label}: ${session.title}` }),
    ),
  );
}

export function drawPeople() {
  const sessions = room.sessions.map((session) => ({
    ...session,
    ...namesOf(session),
    expires_at: undefined,
    you: session.session_id === room.sessionId,
    rank: room.rankOf(session.machine_id, session.session_id),
    director: room.info.director === session.session_id,
    mayMark: room.moderates,
  }));
  sessions.sort(
    (a, b) => b.you - a.you || a.machine_name.localeCompare(b.machine_name) || a.title.localeCompare(b.title),
  );
  byId("people-title").textContent = `Present · ${sessions.length}`;
  sync(byId("people"), sessions, (session) => session.session_id, drawSession);
}

const refreshPeople = serialWithRetry(async () => {
  const before = room.sessions;
  const { sessions } = await room.api.get("/sessions");
  // An event may have brought a newer list meanwhile.
  if (room.sessions === before) room.sessions = sessions;
  drawPeople();
});

export function startPeople() {
  const whileVisible = () => document.hidden || refreshPeople();
  setInterval(whileVisible, EVERY_MS);
  document.addEventListener("visibilitychange", whileVisible);
}
