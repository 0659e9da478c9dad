// What earlier releases stored for `relay watch --web` becomes this browser's keys.

import { client, newSecret } from "../lib/api.js";
import { claim } from "./device-link.js";
import { choose, loginsIn, stored, storedUnder } from "../lib/storage.js";

const WEEK_SECONDS = 7 * 86_400;

// The relay takes it as a device link's code, once for each room.
const code = stored("key");
const secret = stored("key-claim");

// A tab that was open at the upgrade holds the machine's own credential.
const tabsLogins = () => storedUnder("seat", [sessionStorage]);

const unlessPassing = (error) => {
  if (error.passing) throw error;
};

async function convert() {
  while (code.get()) {
    if (!secret.get()) secret.set(newSecret());
    if (!(await claim(code.get(), secret.get()).catch(unlessPassing))) code.set(null);
    secret.set(null);
  }
  for (const login of tabsLogins()) {
    const [roomId, { credential, session_id }] = [login.name.split(".").at(-1), login.get()];
    if (!loginsIn(roomId).some((each) => each.get().session_id === session_id))
      await client(credential, `/relay/v1/rooms/${roomId}`)
        .post(`/participants/${session_id}/device-links`, { expires_in_seconds: WEEK_SECONDS })
        .then((link) => claim(link.code, newSecret()))
        .catch(unlessPassing);
    choose(roomId, session_id, [sessionStorage]);
    login.set(null);
  }
}

export async function convertOldLogins() {
  // Tabs that are restored together take turns.
  if (code.get() || tabsLogins().length) await navigator.locks.request("old-logins", convert);
}
