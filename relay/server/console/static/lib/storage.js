// What this browser remembers. A login is how it takes part in one room: a credential, a session and a name.
// A device's login has a key for its credential, and a `key_id`.

import { newId, newSecret } from "./api.js";

const PREFIX = "council-relay.1.";

/**
 * @typedef {{ machine_id: string, credential: string, joined?: boolean }} Machine
 * @typedef {{ credential: string, session_id: string, name: string, key_id?: string }} Login
 */

/**
 * @template Value
 * @typedef {{ name: string, storage: Storage, get(): Value | null, set(value: Value | null | undefined): void }} Stored
 */

/**
 * The caller says what it keeps there, by declaring the result a `Stored<...>`.
 * @template [Value=unknown]
 * @param {string} key
 * @returns {Stored<Value>}
 */
export function stored(key, storage = localStorage) {
  const name = PREFIX + key;
  return {
    name,
    storage,
    get: () => JSON.parse(storage.getItem(name) ?? "null"),
    set: (value) => (value ? storage.setItem(name, JSON.stringify(value)) : storage.removeItem(name)),
  };
}

/** @template [Value=unknown] @param {string} key @returns {Stored<Value>[]} */
export const storedUnder = (key, storages = [localStorage, sessionStorage]) =>
  storages.flatMap((storage) =>
    Object.keys(storage)
      .filter((name) => `${name}.`.startsWith(`${PREFIX}${key}.`))
      .sort()
      .map((name) => stored(name.slice(PREFIX.length), storage)),
  );

/** @type {Stored<Machine>} */
export const machine = stored("machine");

export function newMachine() {
  const made = { machine_id: newId(), credential: newSecret() };
  machine.set(made);
  return made;
}

/** @param {string} sessionId @param {number | null} [threadId] */
const draftKey = (sessionId, threadId) => `draft.${sessionId}.${threadId ?? "new"}`;

/** @type {<Draft>(sessionId: string, threadId: number | null | undefined, id: string) => Stored<Draft>} */
export const draftOf = (sessionId, threadId, id) => stored(`${draftKey(sessionId, threadId)}.${id}`);

// Browsers also have drafts whose key ends with the thread, some of them in a tab's own storage.
/** @type {<Draft>(sessionId: string, threadId?: number | null) => Stored<Draft>[]} */
export const draftsOf = (sessionId, threadId) => storedUnder(draftKey(sessionId, threadId));

/** @param {Stored<Login>} login @param {string} sessionId */
export function forgetLogin(login, sessionId) {
  for (const draft of storedUnder(`draft.${sessionId}`)) draft.set(null);
  login.set(null);
}

// The stored keys say `seat`, as browsers already have them.
/** @type {(roomId: string) => Stored<Login>} */
export const ownLogin = (roomId) => stored(`seat.${roomId}`);

/** @type {(roomId: string, sessionId: string) => Stored<Login>} */
export const deviceLogin = (roomId, sessionId) => stored(`device.${roomId}.${sessionId}`);

/** @type {(key: string) => Stored<Login>[]} */
const loginsUnder = storedUnder;

/** Everyone that this browser can be in a room. @param {string} roomId */
export const loginsIn = (roomId) =>
  [ownLogin(roomId), ...loginsUnder(`device.${roomId}`)].filter((login) => login.get());

/** @returns {string[]} */
export const deviceKeys = () => loginsUnder("device").flatMap((login) => login.get()?.credential ?? []);

/** @returns {string[]} Its own machine's, and its keys. */
export const credentials = () => [machine.get()?.credential ?? [], deviceKeys()].flat();

/** For a key that the relay has refused with 401, which is final. @param {string} credential */
export function forgetKey(credential) {
  for (const login of loginsUnder("device")) if (login.get()?.credential === credential) login.set(null);
}

const CHOICES = [sessionStorage, localStorage];

/**
 * Who this tab is in a room, and who new tabs will be. Other open tabs stay who they are.
 * @param {string} roomId @param {string} sessionId
 */
export function choose(roomId, sessionId, storages = CHOICES) {
  for (const storage of storages) stored(`as.${roomId}`, storage).set(sessionId);
}

/** @param {string} roomId */
export function findLogin(roomId) {
  const logins = loginsIn(roomId);
  const chosen = CHOICES.map((storage) => stored(`as.${roomId}`, storage).get());
  const found = chosen.map((id) => logins.find((login) => login.get()?.session_id === id));
  return found.find(Boolean) ?? logins[0] ?? ownLogin(roomId);
}

/**
 * A room's address, which opens it as that participant.
 * @param {string} roomId @param {string} sessionId
 */
export const addressAs = (roomId, sessionId) =>
  `/rooms/${roomId}${findLogin(roomId).get()?.session_id === sessionId ? "" : `?as=${sessionId}`}`;

/**
 * The room that an invitation led to, or the session that a device link did. The secret itself is not kept.
 * @param {string} secret @returns {Promise<Stored<string>>}
 */
export async function reachedBy(secret) {
  const hash = new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(secret)));
  return stored(`reached.${btoa(String.fromCharCode(...hash))}`);
}
