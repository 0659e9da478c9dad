// Opening a device link, which makes this browser the participant who made it.

import { ApiError, client, newSecret } from "../lib/api.js";
import { addressText } from "./join-address.js";
import { choose, deviceLogin, loginsIn, reachedBy, stored } from "../lib/storage.js";

/** @import { Login, Stored } from "../lib/storage.js" */
/** @typedef {{ code: string, secret: string }} Link */

// Tried in order, since one browser's description names others.
const BROWSERS = {
  Edge: /Edg/,
  Opera: /OPR/,
  Firefox: /Firefox|FxiOS/,
  Chrome: /Chrom|CriOS/,
  Safari: /Safari/,
};
const SYSTEMS = {
  iPhone: /iPhone/,
  iPad: /iPad/,
  Android: /Android/,
  ChromeOS: /CrOS/,
  Windows: /Windows/,
  Mac: /Macintosh/,
  Linux: /Linux/,
};

/** @param {Record<string, RegExp>} kinds */
const firstOf = (kinds) => Object.keys(kinds).find((name) => kinds[name].test(navigator.userAgent));
const label = () => [firstOf(BROWSERS) ?? "A browser", firstOf(SYSTEMS)].filter(Boolean).join(" on ");

export const NEW_LINK = "press “Add a device” on a device that is in the room, or run relay device.";

/**
 * A new way in is needed only if the one that the browser has is gone, weaker, or may end sooner.
 * @param {Login | null | undefined} login @param {Api.NewKey} offered
 */
async function servesAsWell(login, offered) {
  if (!login) return false;
  try {
    const relay = client(login.credential);
    if (!login.key_id) return Boolean(await relay.get(`/relay/v1/rooms/${offered.room_id}`));
    const held = await relay.get("/relay/v1/key");
    const weaker = held.moderates < offered.moderates || held.owns < offered.owns;
    return !(held.expires_at || held.parent_key_id || weaker);
  } catch (error) {
    if (error instanceof ApiError && error.passing) throw error;
    return false;
  }
}

/**
 * Exchange a code for a key, and keep it. It is safe to repeat with the same `secret`.
 * @param {string} code @param {string} secret
 */
export async function claim(code, secret) {
  const given = await client(secret).post("/relay/v1/devices", { code, label: label() });
  const { room_id, session_id, key_id, name, key } = given;
  const held = loginsIn(room_id)
    .map((login) => login.get())
    .find((login) => login?.session_id === session_id && login.key_id !== key_id);
  const stays = await servesAsWell(held, given);
  if (!stays) deviceLogin(room_id, session_id).set({ credential: key, key_id, session_id, name });
  // So that one browser is one device, however often it is sent a link.
  const spare = stays ? key : held?.key_id && held.credential;
  if (spare)
    await client(spare)
      .delete("/relay/v1/key")
      .catch(() => null);
  return given;
}

// A page that is loaded ahead, or for a preview, is one that nobody looks at.
async function lookedAt() {
  while (document.hidden || ("prerendering" in document && document.prerendering))
    await new Promise((resolve) => {
      for (const change of ["visibilitychange", "prerenderingchange"])
        document.addEventListener(change, resolve, { once: true });
    });
}

// The code has left the address, so this tab keeps it through an outage and a reload.
/** @type {(roomId: string) => Stored<Link>} */
const waiting = (roomId) => stored(`device-link.${roomId}`, sessionStorage);

// The release before said `code`.
const codeInAddress = () => addressText(location).match(/#(?:device|code)=([\w-]*)/i)?.[1];

addEventListener("hashchange", () => codeInAddress() !== undefined && location.reload());

/** Take the code out of the address, before anything waits for the relay. @param {string} roomId */
export function takeCode(roomId) {
  const code = codeInAddress();
  if (code === undefined) return;
  if (code !== waiting(roomId).get()?.code) waiting(roomId).set({ code, secret: newSecret() });
  history.replaceState(null, "", `/rooms/${roomId}`);
}

/** @param {string} roomId @param {Link} link */
async function use(roomId, { code, secret }) {
  if (code.length !== 43) throw new Error(`This link is incomplete. For a new one, ${NEW_LINK}`);
  const reached = await reachedBy(code);
  const before = reached.get();
  if (before && loginsIn(roomId).some((login) => login.get()?.session_id === before))
    return choose(roomId, before);
  await lookedAt();
  const { room_id, session_id } = await claim(code, secret);
  reached.set(session_id);
  choose(room_id, session_id);
}

/** @param {string} roomId */
export async function openDeviceLink(roomId) {
  const link = waiting(roomId);
  const given = link.get();
  if (!given) return;
  try {
    await use(roomId, given);
    link.set(null);
  } catch (error) {
    if (!(error instanceof ApiError && error.passing)) link.set(null);
    if (error instanceof ApiError && error.status === 410)
      error.message = `This link is used or has expired. For a new one, ${NEW_LINK}`;
    throw error;
  }
}
