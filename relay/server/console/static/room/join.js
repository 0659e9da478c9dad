// The page behind an invitation link.

import { client, newId, newSecret } from "../lib/api.js";
import { copyable } from "../lib/dialogs.js";
import { byId, control, fill, h, text } from "../lib/dom.js";
import { fingerprintIn, JOIN_PATH, tokensIn } from "./join-address.js";
import { choose, findLogin, machine, newMachine, ownLogin, reachedBy, stored } from "../lib/storage.js";

/** @import { Stored } from "../lib/storage.js" */
/** @typedef {Api.Route<"POST /relay/v1/invitation">["answer"]} Preview */

// Kept for this tab, so that a reload finds it, and a second try repeats the first.
/** @type {Stored<{ token: string, session_id?: string, fingerprint?: string }>} */
const invitation = stored("invitation", sessionStorage);
const form = byId("here");
/** @type {Map<string, string>} The room of each token that this page has previewed. */
const rooms = new Map();

/** @param {string} message @param {"ways" | "dead-end" | null} [next] What else the page shows. */
function explain(message, next = null) {
  byId("problem").textContent = message;
  byId("problem").hidden = !message;
  for (const part of ["ways", "dead-end"]) byId(part).hidden = part !== next;
}

/** @param {string} roomId */
function openRoom(roomId) {
  invitation.set(null);
  const login = ownLogin(roomId).get();
  if (login) choose(roomId, login.session_id);
  location.replace(`/rooms/${roomId}`);
}

/** @param {string} token */
const previewOf = (token) =>
  client(machine.get()?.credential ?? newSecret()).post("/relay/v1/invitation", { invite_token: token });

// The relay forgets a link that has expired or was revoked, so this browser remembers where it led.
/** @param {string} token */
async function roomStillOpenBy(token) {
  const roomId = (await reachedBy(token)).get();
  const login = roomId && ownLogin(roomId).get();
  if (!login) return null;
  return client(login.credential)
    .get(`/relay/v1/rooms/${roomId}`)
    .then(
      () => roomId,
      () => null,
    );
}

/** @param {string} token @param {Preview | null} preview */
function offer(token, preview) {
  if (preview) rooms.set(token, preview.room_id);
  const fingerprint = invitation.get()?.fingerprint ?? "";
  const link = `${location.origin}${JOIN_PATH}#invite=${token}${fingerprint}`;
  fill(
    byId("for-vis"),
    fingerprint
      ? h("p", {}, "Vis needs a relay with a public certificate, and this one made its own.")
      : [
          h("p", {}, "Paste the link into Vis, and its agents can take part."),
          copyable("Invitation link", link),
        ],
  );
  fill(byId("for-terminal"), copyable("Command", `relay join '${link}' --as NAME`));
  fill(byId("title"), preview ? ["Join ", text(preview.room_name)] : "Join a Council room");
  byId("moderating").hidden = !preview?.moderator;
  const login = preview && findLogin(preview.room_id).get();
  const name = login && (login.key_id || !preview.takes_a_use) && login.name;
  byId("already").hidden = !name;
  if (name) {
    const open = h("a", { href: `/rooms/${preview.room_id}` }, "Open the room");
    fill(byId("already"), "This browser is already in the room, as ", text(name), ". ", open);
  }
  control(form, "name").defaultValue = (preview && ownLogin(preview.room_id).get()?.name) ?? "";
  explain("", "ways");
}

async function show() {
  const given = tokensIn(location);
  if (given !== null) {
    const fingerprint = fingerprintIn(location);
    history.replaceState(null, "", JOIN_PATH);
    if (given.length !== 1) invitation.set(null);
    else if (given[0] !== invitation.get()?.token) invitation.set({ token: given[0], session_id: newId() });
    const kept = invitation.get();
    if (kept && fingerprint) invitation.set({ ...kept, fingerprint });
  }
  if (given && given.length > 1)
    return explain("This address holds more than one invitation link. Open only the one that you mean.");
  const token = invitation.get()?.token;
  if (!token)
    return explain("This link is incomplete. Open the whole invitation link, with all that follows its #.");
  explain("");
  const reached = await roomStillOpenBy(token);
  const { preview = null, error = null } = reached
    ? {}
    : await previewOf(token).then(
        (preview) => ({ preview, error: null }),
        (error) => ({ preview: null, error }),
      );
  if (token !== invitation.get()?.token) return;
  if (reached) openRoom(reached);
  else if (preview?.used_by_caller && ownLogin(preview.room_id).get()) openRoom(preview.room_id);
  else if (error && !error.passing) explain(error.message, "dead-end");
  else offer(token, preview);
}

async function identity() {
  const known = machine.get();
  if (!known?.joined) return known ?? newMachine();
  // An admin may have deleted this browser's machine, whose id cannot be used again.
  const gone = await client(known.credential)
    .get("/v1/rooms/machine")
    .then(
      () => false,
      (error) => error.status === 401,
    );
  return gone ? newMachine() : known;
}

/** @param {string} typed */
async function join(typed) {
  const { machine_id, credential } = await identity();
  const { token = "", session_id: unused = newId() } = invitation.get() ?? {};
  const relay = client(credential);
  const login = ownLogin(rooms.get(token) ?? (await previewOf(token)).room_id);
  const held = login.get();
  const session_id = held?.credential === credential ? held.session_id : unused;
  const { room_id, name } = await relay.post("/relay/v1/join", {
    invite_token: token,
    machine_id,
    // Owners see machines by name, and every browser would look the same.
    machine_name: `${[...typed].slice(0, 60).join("")}'s browser`,
    session_id,
    name: typed,
    person: true,
  });
  machine.set({ machine_id, credential, joined: true });
  // A name that was here already may not be a person yet.
  // Before the login is saved, so that after a failure here the link still offers a second try.
  const path = /** @type {const} */ (`/relay/v1/rooms/${room_id}`);
  if (session_id !== unused && (await relay.get(path)).moderators.includes(machine_id))
    await relay.put(`${path}/people/${session_id}`);
  login.set({ credential, session_id, name });
  (await reachedBy(token)).set(room_id);
  openRoom(room_id);
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const input = control(form, "name");
  const button = /** @type {HTMLButtonElement} */ (form.querySelector("button"));
  const name = input.value.trim().replace(/\s+/g, " ");
  button.disabled = true;
  if (!name) explain("Type a name first.", "ways");
  else await join(name).catch((error) => explain(error.message, error.status === 410 ? "dead-end" : "ways"));
  button.disabled = false;
  input.focus();
});
addEventListener("hashchange", show);
show();
