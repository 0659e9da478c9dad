// What this browser remembers. A login is how it takes part in one room: a credential, a session and a name.

import { newId, newSecret } from "./api.js";

export function stored(key, storage = localStorage) {
  const name = `council-relay.1.${key}`;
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

// A lent login's drafts last as long as it does.
export const draftOf = (login, threadId) =>
  stored(`draft.${login.get()?.session_id}.${threadId ?? "new"}`, login.storage);

export function forgetLogin(login) {
  const drafts = Object.keys(login.storage).filter((key) =>
    key.includes(`.draft.${login.get()?.session_id}.`),
  );
  for (const key of drafts) login.storage.removeItem(key);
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
