// What needs you may be in another room. A login that the command line lent follows it there.

import { client } from "./api.js";
import { holdInEveryTab } from "./hand-over.js";
import { needsOf } from "./needs.js";
import { lentLogin, lentRoomIds } from "./storage.js";

// Reading under an agent's name would move its marker, so the machine's own person comes first.
async function loginForNeed(roomId, { credential, name }) {
  const waiting = (await needsOf(credential)).entries.filter((each) => each.room_id === roomId);
  const need = waiting.find((each) => location.hash === `#entry=${each.entry_id}`);
  if (!need) return null;
  const { sessions } = await client(credential).get(`/relay/v1/rooms/${roomId}/sessions`);
  const needed = sessions.find((each) => each.session_id === need.session_id);
  const own = sessions.filter((each) => each.standing && each.machine_id === needed?.machine_id);
  const person = own.find((each) => each.title === name) ?? own.find((each) => each.person);
  return { credential, session_id: person?.session_id ?? need.session_id, name: person?.title ?? need.name };
}

/** @param {string} roomId A room for which this tab has no login. */
export async function borrowLogin(roomId) {
  for (const held of lentRoomIds()) {
    const found = await loginForNeed(roomId, lentLogin(held).get()).catch((error) => {
      if (error.passing) throw error;
    });
    if (found) return holdInEveryTab({ room_id: roomId, ...found });
  }
}
