// The room that this page shows, and who is looking.

import { client } from "./api.js";
import { toast } from "./dialogs.js";
import { byId, fill, h, text } from "./dom.js";
import { recallLogins, receiveLogin } from "./hand-over.js";
import { borrowLogin } from "./lending.js";
import { findLogin } from "./storage.js";
import { setTitle } from "./title.js";

const id = encodeURIComponent(location.pathname.split("/")[2]);
const RETRY_MS = 1000;

// Only an answer can show that this browser has no login, so an outage is waited out.
async function outlast(step) {
  for (;;) {
    try {
      return await step();
    } catch (error) {
      if (!error.passing) throw error;
      byId("outage").hidden = false;
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

const problem = await outlast(receiveLogin)
  .finally(() => outlast(recallLogins))
  .then(
    () => null,
    (error) => error.message,
  );
if (!findLogin(id).get()) await outlast(() => borrowLogin(id));
byId("outage").hidden = true;
const login = findLogin(id);
if (problem && login.get()) toast(problem);
const credential = login.get()?.credential;

export const room = {
  id,
  login,
  whyNoLogin:
    problem ?? "This browser has not joined it. Open an invitation link here, or run relay watch --web.",
  sessionId: login.get()?.session_id,
  own: `/participants/${login.get()?.session_id}`,
  machineId: null,
  info: null,
  attachmentLimits: null,
  sessions: [],
  closed: new AbortController(),
  api: client(credential, `/relay/v1/rooms/${id}`),
  protocol: client(credential, `/v1/rooms/${id}`),
  relay: client(credential),

  get moderates() {
    return this.info.moderators.includes(this.machineId);
  },
  get owns() {
    return this.info.owner_machine_id === this.machineId;
  },
  get others() {
    return this.sessions.filter((session) => session.session_id !== this.sessionId);
  },
  // A name is saved only once the relay has taken it.
  async renew(name = login.get().name) {
    await this.api.put(`/standing/${this.sessionId}`, { name });
    login.set({ ...login.get(), name });
  },
};

export const fullName = (machine, title) =>
  h("span.name", {}, h("span.muted", {}, text(machine), " / "), text(title));

// Sessions that are here or that entries name, and the ids that go by each name.
const known = new Map();
const bearers = new Map();
let learnedRoster = null;

function bearersOf(...name) {
  const key = JSON.stringify(name);
  if (!bearers.has(key)) bearers.set(key, new Set());
  return bearers.get(key);
}

/** @param {any[]} named Sessions, or entries for their authors. */
export function learnNames(named) {
  for (const each of named) {
    const session_id = each.author_session_id ?? each.session_id;
    const [title, machine_id, machine_name] = ["title", "machine_id", "machine_name"].map(
      (part) => each[`author_${part}`] ?? each[part] ?? known.get(session_id)?.[part],
    );
    known.set(session_id, { session_id, title, machine_id, machine_name });
    bearersOf("title", title).add(session_id);
    if (!machine_id) continue;
    bearersOf("machine", machine_name).add(machine_id);
    bearersOf("title", title, machine_id).add(session_id);
  }
}

const learnRoster = () => learnedRoster === room.sessions || learnNames((learnedRoster = room.sessions));

// Homes on one host are machines of one name, and a gateway's sessions may share a title.
/** @param {string} name @param {string} id @param {boolean} hasNamesake */
export const toldApart = (name, id, hasNamesake) => (hasNamesake ? `${name} (${id.slice(0, 8)})` : name);

export function namesOf({ machine_id, machine_name, session_id, title }) {
  learnRoster();
  if (!machine_id) return { machine_name, title };
  return {
    machine_name: toldApart(machine_name, machine_id, bearersOf("machine", machine_name).size > 1),
    title: toldApart(title, session_id, bearersOf("title", title, machine_id).size > 1),
  };
}

export function nameOf(sessionId) {
  if (sessionId === room.sessionId) return "you";
  learnRoster();
  const session = room.sessions.find((each) => each.session_id === sessionId) ?? known.get(sessionId);
  if (session?.title === undefined)
    return session?.machine_name ? `someone on ${session.machine_name} who has left` : "someone who has left";
  if (session.title && bearersOf("title", session.title).size < 2) return session.title;
  const { machine_name, title } = namesOf(session);
  return [machine_name, title].filter(Boolean).join(" / ");
}

/** The relay's words, with a name for each session's id. */
export const withNames = (message) =>
  message.replace(/"?([0-9a-f]{8}-[0-9a-f-]{27})"?/g, (_, id) => nameOf(id));

// Take everything of the room off the page.
export function close(reason) {
  room.closed.abort();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  setTitle({ name: "Room", unread: "" });
  const notice = h("p.notice", { role: "alert" }, reason);
  fill(
    byId("main"),
    h(
      "div.narrow.stack",
      {},
      h("h1", {}, "You cannot see this room"),
      notice,
      h("a", { href: "/" }, "Your rooms"),
    ),
  );
}

// Wrap a load so that it runs once at a time, again if it was asked for meanwhile, and until it succeeds.
export function serialWithRetry(load) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    while (wanted && !room.closed.signal.aborted) {
      wanted = false;
      let rest = 150;
      try {
        await load();
      } catch (error) {
        if (room.closed.signal.aborted) break;
        if (error.passing) [wanted, rest] = [true, RETRY_MS];
        else if (error.status === 401 || error.status === 403) close(error.message);
        else toast(error.message);
      }
      if (wanted) await new Promise((resolve) => setTimeout(resolve, rest));
    }
    running = false;
  };
}
