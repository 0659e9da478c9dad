// Logins that the command line lends. A tab holds its own copy. The browser keeps only a key, for which the
// relay gives them to any new tab until they expire.

import { client, newSecret } from "./api.js";
import { forgetLogin, lentLogin, lentRoomIds, ownLogin, stored } from "./storage.js";

const PATH = "/relay/v1/hand-overs";
const key = stored("key");

const inAddress = () => new URLSearchParams(location.hash.slice(1));
const handsOver = () => inAddress().has("code");
const reloadForLogin = () => handsOver() && location.reload();
const clearAddress = () => history.replaceState(null, "", location.pathname);

function hold({ room_id, credential, session_id, name }) {
  lentLogin(room_id).set({ credential, session_id, name });
}

async function claim(code) {
  if (!key.get()) key.set(newSecret());
  hold(await client(key.get()).post(PATH, { code }));
}

/** For a login that came without a code. This tab has it even if the relay refuses one. */
export async function holdInEveryTab(login) {
  hold(login);
  await client(login.credential)
    .post(`/relay/v1/rooms/${login.room_id}/participants/${encodeURIComponent(login.session_id)}/hand-overs`)
    .then(({ code }) => claim(code))
    .catch(() => null);
}

/** Take the login that the address hands over. After an outage the code stays there, for another try. */
export async function receiveLogin() {
  addEventListener("hashchange", reloadForLogin);
  if (!handsOver()) return;
  const given = inAddress();
  clearAddress();
  await claim(given.get("code")).catch((error) => {
    if (error.passing) history.replaceState(null, "", `#${given}`);
    if (error.status === 400) error.message = "This link is incomplete. Run relay watch --web for a new one.";
    throw error;
  });
}

async function isOwnRoom(roomId) {
  const login = ownLogin(roomId).get();
  if (!login) return false;
  return client(login.credential)
    .get(`/relay/v1/rooms/${roomId}`)
    .then(
      () => true,
      (error) => error.passing,
    );
}

/** Give this tab what was lent to any other, except in a room that the browser has joined itself. */
export async function recallLogins() {
  if (!key.get()) return;
  for (const login of await client(key.get()).get(PATH))
    if (!lentLogin(login.room_id).get() && !(await isOwnRoom(login.room_id))) hold(login);
}

function dropLogins() {
  for (const roomId of lentRoomIds()) forgetLogin(lentLogin(roomId));
  location.assign("/");
}

export async function signOut() {
  if (key.get()) await client(key.get()).delete(PATH);
  key.set(null);
  dropLogins();
}

// Another tab has signed out.
addEventListener(
  "storage",
  (event) => event.key === key.name && !event.newValue && lentRoomIds().length && dropLogins(),
);
