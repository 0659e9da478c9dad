// A link opens in a new tab, or leads to another room. A login that the command line lent follows it there.

import { client } from "./api.js";
import { needsOf } from "./needs.js";
import { lentLogin, lentRoomIds } from "./storage.js";

const ANSWER_MS = 700;

const tabs = new BroadcastChannel("council-relay.1.logins");
const heldHere = () => lentRoomIds().map((roomId) => ({ roomId, login: lentLogin(roomId).get() }));

export function lendToOtherTabs() {
  tabs.addEventListener("message", ({ data }) => data === "wanted" && tabs.postMessage(heldHere()));
}

async function heldByAnyTab() {
  const held = heldHere();
  const listener = ({ data }) => Array.isArray(data) && held.push(...data);
  tabs.addEventListener("message", listener);
  tabs.postMessage("wanted");
  await new Promise((resolve) => setTimeout(resolve, ANSWER_MS));
  tabs.removeEventListener("message", listener);
  return held;
}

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
  const held = await heldByAnyTab();
  let found = held.find((each) => each.roomId === roomId)?.login;
  for (const { login } of held) found ??= await loginForNeed(roomId, login).catch(() => null);
  lentLogin(roomId).set(found);
}
