// What this browser remembers. A login is how it takes part in one room: a credential, a session and a name.
// A device's login has a key for its credential, and a `key_id`.

import { newId, newSecret } from "./api.js";

const PREFIX = "council-relay.1.";

export function stored(key, storage = localStorage) {
  const name = PREFIX + key;
  return {
    name,
    storage,
    get: () => JSON.parse(storage.getItem(name)),
    set: (value) => (value ? storage.setItem(name, JSON.stringify(value)) : storage.removeItem(name)),
  };
}

export const storedUnder = (key, storages = [localStorage, sessionStorage]) =>
  storages.flatMap((storage) =>
    Object.keys(storage)
      .filter((name) => `${name}.`.startsWith(`${PREFIX}${key}.`))
      .sort()
      .map((name) => stored(name.slice(PREFIX.length), storage)),
  );

export const machine = stored("machine");

export function newMachine() {
  machine.set({ machine_id: newId(), credential: newSecret() });
  return machine.get();
}

const draftKey = (sessionId, threadId) => `draft.${sessionId}.${threadId ?? "new"}`;

export const draftOf = (sessionId, threadId, id) => stored(`${draftKey(sessionId, threadId)}.${id}`);

// Browsers also have drafts whose key ends with the thread, some of them in a tab's own storage.
export const draftsOf = (sessionId, threadId) => storedUnder(draftKey(sessionId, threadId));

export function forgetLogin(login, sessionId) {
  for (const draft of storedUnder(`draft.${sessionId}`)) draft.set(null);
  login.set(null);
}

// The stored keys say `seat`, as browsers already have them.
export const ownLogin = (roomId) => stored(`seat.${roomId}`);

export const deviceLogin = (roomId, sessionId) => stored(`device.${roomId}.${sessionId}`);

/** Everyone that this browser can be in a room. */
export const loginsIn = (roomId) =>
  [ownLogin(roomId), ...storedUnder(`device.${roomId}`)].filter((login) => login.get());

/** @returns {string[]} */
export const deviceKeys = () => storedUnder("device").map((login) => login.get().credential);

/** @returns {string[]} Its own machine's, and its keys. */
export const credentials = () => [machine.get()?.credential, ...deviceKeys()].filter(Boolean);

/** For a key that the relay has refused with 401, which is final. */
export function forgetKey(credential) {
  for (const login of storedUnder("device")) if (login.get().credential === credential) login.set(null);
}

const CHOICES = [sessionStorage, localStorage];

/** Who this tab is in a room, and who new tabs will be. Other open tabs stay who they are. */
export function choose(roomId, sessionId, storages = CHOICES) {
  for (const storage of storages) stored(`as.${roomId}`, storage).set(sessionId);
}

export function findLogin(roomId) {
  const logins = loginsIn(roomId);
  const chosen = CHOICES.map((storage) => stored(`as.${roomId}`, storage).get());
  const found = chosen.map((id) => logins.find((login) => login.get().session_id === id));
  return found.find(Boolean) ?? logins[0] ?? ownLogin(roomId);
}

/** A room's address, which opens it as that participant. */
export const addressAs = (roomId, sessionId) =>
  `/rooms/${roomId}${findLogin(roomId).get()?.session_id === sessionId ? "" : `?as=${sessionId}`}`;

/** The room that an invitation led to, or the session that a device link did. The secret itself is not kept. */
export async function reachedBy(secret) {
  const hash = new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(secret)));
  return stored(`reached.${btoa(String.fromCharCode(...hash))}`);
}
