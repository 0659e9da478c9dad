// Who is present.

import { action } from "./dialogs.js";
import { badge, byId, h, sync } from "./dom.js";
import { fullName, room } from "./room-context.js";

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
      session.you
        ? badge("you")
        : !session.standing && badge(session.state, session.state === "running" && "good"),
      session.person && badge("person"),
      session.moderator && badge("moderator", "accent"),
      session.director && badge("director", "accent"),
      session.mayMark && action(label, mark, "quiet", { "aria-label": `${label}: ${session.title}` }),
    ),
  );
}

export function drawPeople() {
  const sessions = room.sessions.map((session) => ({
    ...session,
    expires_at: undefined,
    you: session.session_id === room.sessionId,
    moderator: room.info.moderators.includes(session.machine_id),
    director: room.info.director === session.session_id,
    mayMark: room.moderates,
  }));
  sessions.sort(
    (a, b) => b.you - a.you || a.machine_name.localeCompare(b.machine_name) || a.title.localeCompare(b.title),
  );
  byId("people-title").textContent = `Present · ${sessions.length}`;
  sync(byId("people"), sessions, (session) => session.session_id, drawSession);
}
