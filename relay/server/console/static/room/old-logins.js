// What earlier releases stored for `relay watch --web` becomes this browser's keys.

import { ApiError, client, newSecret } from "../lib/api.js";
import { claim } from "./device-link.js";
import { choose, loginsIn, stored, storedUnder } from "../lib/storage.js";

/** @import { Login, Stored } from "../lib/storage.js" */

const WEEK_SECONDS = 7 * 86_400;

// The relay takes it as a device link's code, once for each room.
/** @type {Stored<string>} */
const code = stored("key");
/** @type {Stored<string>} */
const secret = stored("key-claim");

// A tab that was open at the upgrade holds the machine's own credential.
/** @returns {Stored<Login>[]} */
const tabsLogins = () => storedUnder("seat", [sessionStorage]);

/** @param {unknown} error */
const unlessPassing = (error) => {
  if (error instanceof ApiError && error.passing) throw error;
};

async function convert() {
  for (let given = code.get(); given; given = code.get()) {
    const mine = secret.get() ?? newSecret();
    secret.set(mine);
    if (!(await claim(given, mine).catch(unlessPassing))) code.set(null);
    secret.set(null);
  }
  for (const login of tabsLogins()) {
    const [roomId, held] = [login.name.slice(login.name.lastIndexOf(".") + 1), login.get()];
    if (!held) continue;
    const { credential, session_id } = held;
    if (!loginsIn(roomId).some((each) => each.get()?.session_id === session_id))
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
