// What this browser remembers. A seat is how it takes part in one room: a credential, a session and a name.

import { newId, newSecret } from "./api.js";

export function stored(key, storage = localStorage) {
  const name = `council-relay.1.${key}`;
  return {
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

// A lent seat's drafts last as long as it does.
export const draftOf = (seat, threadId) => stored(`draft.${seat.get()?.session_id}.${threadId ?? "new"}`, seat.storage);

export function forgetSeat(seat) {
  const drafts = Object.keys(seat.storage).filter((key) => key.includes(`.draft.${seat.get()?.session_id}.`));
  for (const key of drafts) seat.storage.removeItem(key);
  seat.set(null);
}

export const ownSeat = (roomId) => stored(`seat.${roomId}`);

// The command line lends its seat in the address's fragment. That lasts for this tab only.
export const lentRoomIds = () => Object.keys(sessionStorage).map((key) => key.split(".seat.")[1]).filter(Boolean);

export function findSeat(roomId) {
  const lent = stored(`seat.${roomId}`, sessionStorage);
  const given = new URLSearchParams(location.hash.slice(1));
  if (given.has("credential")) {
    lent.set({ credential: given.get("credential"), session_id: given.get("session"), name: given.get("name") });
    history.replaceState(null, "", location.pathname);
  }
  return lent.get() ? lent : ownSeat(roomId);
}
