// The room that this page shows, and who is looking.

import { ApiError, client, messageOf } from "../lib/api.js";
import { toast } from "../lib/dialogs.js";
import { NEW_LINK, openDeviceLink, takeCode } from "./device-link.js";
import { byId, fill, h, text } from "../lib/dom.js";
import { convertOldLogins } from "./old-logins.js";
import { choose, findLogin, forgetKey, loginsIn } from "../lib/storage.js";
import { isPassing, loaded, pause, RETRY_MS } from "./loaded.js";
import { page, slice } from "./state.js";
import { setTitle } from "./title.js";

const id = location.pathname.match(/^\/rooms\/([\w-]*)/)?.[1] ?? "";
// Attention lapses with no event, so it is asked for.
const SESSIONS_EVERY_MS = 5000;
const SIGNED_OUT = `This device was signed out, or its key was revoked or has ended. To come back, ${NEW_LINK}`;

/** Only an answer can show that this browser has no login, so an outage is waited out. @param {() => Promise<void>} step */
async function outlast(step) {
  for (;;) {
    try {
      return await step();
    } catch (error) {
      if (!isPassing(error)) throw error;
      byId("outage").hidden = false;
      await pause(RETRY_MS);
    }
  }
}

// A notice's link does not say whom it is for, and this browser may be several people in the room.
async function chooseWhoIsNeeded() {
  const logins = loginsIn(id).flatMap((each) => each.get() ?? []);
  if (logins.length < 2 || !location.hash.startsWith("#entry=")) return;
  /** @type {string[]} */
  const needed = [];
  for (const { credential, session_id } of logins) {
    const { entries } = await client(credential)
      .get("/relay/v1/needs")
      .catch(() => ({ entries: [] }));
    if (entries.some((need) => need.session_id === session_id && location.hash === `#entry=${need.entry_id}`))
      needed.push(session_id);
  }
  if (needed.length && !needed.includes(findLogin(id).get()?.session_id ?? ""))
    choose(id, needed[0], [sessionStorage]);
}

takeCode(id);
const asked = new URLSearchParams(location.search).get("as");
if (asked) history.replaceState(null, "", location.pathname + location.hash);
await outlast(convertOldLogins);
const before = findLogin(id).get();
const problem = await outlast(() => openDeviceLink(id)).then(() => null, messageOf);
byId("outage").hidden = true;
if (asked && loginsIn(id).some((each) => each.get()?.session_id === asked)) choose(id, asked);
else await chooseWhoIsNeeded();
const login = findLogin(id);
const { credential = "", session_id: sessionId = "", key_id: keyId, name } = login.get() ?? {};
if (login.get()) {
  choose(id, sessionId, [sessionStorage]);
  if (problem) toast(problem);
  else if (before && before.session_id !== sessionId)
    toast(
      `You are now ${name} here. To be ${before.name} again, open “Devices and keys” in your menu.`,
      "good",
    );
}

// Another tab has let this browser in, given it a new key, or signed it out.
addEventListener("storage", () => {
  if (page.closed.signal.aborted) {
    if (![undefined, credential].includes((credential ? login : findLogin(id)).get()?.credential))
      location.reload();
  } else if (keyId && login.get()?.credential !== credential) {
    if (login.get()) location.reload();
    else close(SIGNED_OUT);
  }
});

export const room = slice("room", {
  id,
  login,
  whyNoLogin:
    problem ??
    `This browser has not joined it. If you are a member, ${NEW_LINK} Open that link here. Otherwise, open an invitation.`,
  sessionId,
  own: /** @type {const} */ (`/participants/${sessionId}`),
  machineId: "",
  // What the relay says of this device's key. A browser that is a machine of its own has none.
  key: /** @type {Api.ListedKey | null} */ (null),
  // Read before the page starts.
  info: /** @type {Api.ModeratedRoom} */ ({}),
  sessions: /** @type {Api.Roster["sessions"]} */ ([]),
  api: client(credential, `/relay/v1/rooms/${id}`),
  relay: client(credential),

  get moderates() {
    return this.key ? this.key.moderates : this.info.moderators.includes(this.machineId);
  },
  get owns() {
    return this.key ? this.key.owns : this.info.owner_machine_id === this.machineId;
  },
  /** A machine acts for all its names, and a key for one. @param {string | undefined} machineId @param {string} session */
  actsFor(machineId, session) {
    return machineId === this.machineId && (!keyId || session === sessionId);
  },
  /** An agent's key has its machine's rights only if it was given them. @param {string | undefined} machineId @param {string} sessionId */
  rankOf(machineId, sessionId) {
    if (!machineId || !this.info.moderators.includes(machineId)) return null;
    const isPerson = this.sessions.some((each) => each.session_id === sessionId && each.person);
    return isPerson ? "moderator" : "moderator's machine";
  },
  /** @returns {Api.Roster["sessions"]} */
  get others() {
    return this.sessions.filter((session) => session.session_id !== this.sessionId);
  },
  // A name is saved only once the relay has taken it. A key's name is renewed by any use.
  async renew(name = login.get()?.name ?? "") {
    if (keyId) return;
    await this.api.put(`/standing/${this.sessionId}`, { name, person: true });
    login.set({ credential, session_id: sessionId, name });
  },
});

/** How many threads or entries are read at a time. */
export const PAGE = 30;

const { opening } = slice("opening", { opening: /** @type {Partial<Api.Opening>} */ ({}) });

/**
 * What came with the page's first answer. It is given once, since it is not kept current.
 * @template {keyof Api.Opening} Part @param {Part} part
 */
export function opened(part) {
  const value = opening[part];
  delete opening[part];
  return value;
}

/** @param {number | undefined} thread_id */
export async function readOpening(thread_id) {
  const found = await room.api.get("/opening", { thread_id, limit: PAGE, sender: sessionId });
  Object.assign(opening, found);
  Object.assign(room, { machineId: found.machine_id, key: found.key ?? null, info: found.room });
  learnNames((room.sessions = found.roster.sessions));
}

loaded("info", {
  async read() {
    if (opened("room")) return;
    const [info, key] = await Promise.all([room.api.get(""), keyId ? room.relay.get("/relay/v1/key") : null]);
    Object.assign(room, { info, key });
  },
  staleOn: { room: true, presence: true },
});

loaded("sessions", {
  async read() {
    if (!opened("roster")) learnNames((room.sessions = (await room.api.get("/sessions")).sessions));
  },
  staleOn: { room: true, presence: true },
  everyMs: SESSIONS_EVERY_MS,
});

/** @param {string | undefined} machine @param {string | undefined} title */
export const fullName = (machine = "", title = "") =>
  h("span.name", {}, h("span.muted", {}, text(machine), " / "), text(title));

/**
 * @typedef {{ session_id: string, title?: string, machine_id?: string, machine_name?: string }} Named
 * @typedef {{ author_session_id: string, author_title?: string, author_machine_id?: string,
 *   author_machine_name?: string }} Authored
 */

// Sessions that are here or that entries name, and the ids that go by each name.
const { known, bearers } = slice("names", {
  known: /** @type {Map<string, Named>} */ (new Map()),
  bearers: /** @type {Map<string, Set<string>>} */ (new Map()),
});

/** @param {(string | undefined)[]} name */
function bearersOf(...name) {
  const key = JSON.stringify(name);
  const ids = bearers.get(key) ?? new Set();
  bearers.set(key, ids);
  return ids;
}

/** @param {Authored} entry @returns {Named} */
const authorOf = (entry) => ({
  session_id: entry.author_session_id,
  title: entry.author_title,
  machine_id: entry.author_machine_id,
  machine_name: entry.author_machine_name,
});

/** @param {readonly (Named | Authored)[]} named Sessions, or entries for their authors. */
export function learnNames(named) {
  for (const each of named) {
    const given = "author_session_id" in each ? authorOf(each) : each;
    const before = known.get(given.session_id);
    const { session_id, title = before?.title } = given;
    const { machine_id = before?.machine_id, machine_name = before?.machine_name } = given;
    known.set(session_id, { session_id, title, machine_id, machine_name });
    bearersOf("title", title).add(session_id);
    if (!machine_id) continue;
    bearersOf("machine", machine_name).add(machine_id);
    bearersOf("title", title, machine_id).add(session_id);
  }
}

// Homes on one host are machines of one name, and a gateway's sessions may share a title.
/** @param {string} name @param {string} id @param {boolean} hasNamesake */
export const toldApart = (name, id, hasNamesake) => (hasNamesake ? `${name} (${id.slice(0, 8)})` : name);

/** @param {Named} session */
export function namesOf({ machine_id, machine_name = "", session_id, title = "" }) {
  if (!machine_id) return { machine_name, title };
  return {
    machine_name: toldApart(machine_name, machine_id, bearersOf("machine", machine_name).size > 1),
    title: toldApart(title, session_id, bearersOf("title", title, machine_id).size > 1),
  };
}

/** @param {string} sessionId */
export function nameOf(sessionId) {
  if (sessionId === room.sessionId) return "you";
  const session = room.sessions.find((each) => each.session_id === sessionId) ?? known.get(sessionId);
  if (session?.title === undefined)
    return session?.machine_name ? `someone on ${session.machine_name} who has left` : "someone who has left";
  if (session.title && bearersOf("title", session.title).size < 2) return session.title;
  const { machine_name, title } = namesOf(session);
  return [machine_name, title].filter(Boolean).join(" / ");
}

/** Take everything of the room off the page. @param {string} reason */
export function close(reason) {
  page.closed.abort();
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

/** For a refusal that no second try will change. @param {{ code?: string, message: string }} refusal */
export function closeFor({ code, message }) {
  const ended = keyId && code === "unauthorized";
  if (ended) forgetKey(credential);
  close(ended ? SIGNED_OUT : message);
}

page.closed.signal.addEventListener("abort", () => {
  const { reason } = page.closed.signal;
  if (reason instanceof ApiError) closeFor(reason);
});
