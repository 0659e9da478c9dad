// What this browser remembers. A login is how it takes part in one room: a credential, a session and a name.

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

export const machine = stored("machine");

export function newMachine() {
  machine.set({ machine_id: newId(), credential: newSecret() });
  return machine.get();
}

const draftKey = (login, ...parts) => ["draft", login.get()?.session_id, ...parts].join(".");

// A draft outlasts its tab, also under a lent login, until that is signed out.
export const draftOf = (login, threadId, id) => stored(draftKey(login, threadId ?? "new", id));

// Browsers also have drafts whose key ends with the thread, some of them in a tab's own storage.
const draftsUnder = (key) =>
  [localStorage, sessionStorage].flatMap((storage) =>
    Object.keys(storage)
      .filter((name) => `${name}.`.startsWith(`${PREFIX}${key}.`))
      .map((name) => stored(name.slice(PREFIX.length), storage)),
  );

export const draftsOf = (login, threadId) => draftsUnder(draftKey(login, threadId ?? "new"));

export function forgetLogin(login) {
  for (const draft of draftsUnder(draftKey(login))) draft.set(null);
  login.set(null);
}

// The stored keys say `seat`, as browsers already have them.
export const ownLogin = (roomId) => stored(`seat.${roomId}`);

// This tab's copy of a login that the command line lent.
export const lentLogin = (roomId) => stored(`seat.${roomId}`, sessionStorage);

export const lentRoomIds = () =>
  Object.keys(sessionStorage)
    .map((key) => key.split(".seat.")[1])
    .filter(Boolean);

/** @returns {string[]} Of every machine that this tab can speak for. */
export function credentials() {
  const logins = [machine.get(), ...lentRoomIds().map((id) => lentLogin(id).get())];
  return [...new Set(logins.filter(Boolean).map((each) => each.credential))];
}

export const findLogin = (roomId) => (lentLogin(roomId).get() ? lentLogin(roomId) : ownLogin(roomId));

/** The room that an invitation let this browser into. Its token may still admit others, so is not kept. */
export async function roomReachedBy(token) {
  const hash = new Uint8Array(await crypto.subtle.digest("SHA-256", new TextEncoder().encode(token)));
  return stored(`reached.${btoa(String.fromCharCode(...hash))}`);
}
