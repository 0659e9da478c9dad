import { client, newId } from "./api.js";
import { copyable } from "./dialogs.js";
import { byId, control, fill } from "./dom.js";
import { JOIN_PATH, tokensIn } from "./join-address.js";
import { machine, newMachine, ownLogin, stored } from "./storage.js";

const UNNAMED = "browser";

// Kept for this tab, so that a reload or a second try repeats the same request and takes no second use.
const invitation = stored("invitation", sessionStorage);

function explain(message, { final = false } = {}) {
  byId("problem").textContent = message;
  byId("problem").hidden = !message;
  byId("ways").hidden = final;
}

function show() {
  const given = tokensIn(location);
  if (given !== null) {
    history.replaceState(null, "", JOIN_PATH);
    if (given.length !== 1) invitation.set(null);
    else if (given[0] !== invitation.get()?.token) invitation.set({ token: given[0], request_id: newId() });
  }
  if (given?.length > 1)
    return explain("This address holds more than one invitation link. Open only the one that you mean.", {
      final: true,
    });
  const token = invitation.get()?.token;
  if (!token) {
    return explain("This link is incomplete. Open the whole invitation link, with all that follows its #.", {
      final: true,
    });
  }
  const link = `${location.origin}${JOIN_PATH}#invite=${token}`;
  fill(byId("for-vis"), copyable("Invitation link", link));
  fill(byId("for-terminal"), copyable("Command", `relay join '${link}' --as NAME`));
  explain("");
}

function redeem({ machine_id, credential }) {
  const { token, request_id } = invitation.get();
  const body = { request_id, invite_token: token, machine_id, machine_name: UNNAMED };
  return client(credential).post("/v1/rooms/join", body);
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

async function join(name) {
  const me = await identity();
  const { room, machine: known } = await redeem(me);
  machine.set({ ...me, joined: true });
  const login = ownLogin(room.room_id);
  const session_id = (login.get()?.credential === me.credential && login.get().session_id) || newId();
  login.set({ credential: me.credential, session_id, name });
  await client(me.credential).put(`/relay/v1/rooms/${room.room_id}/standing/${session_id}`, {
    name,
    rejoin: true,
  });
  // Owners see machines by name, and every browser would look the same.
  if (known.name === UNNAMED)
    await client(me.credential).patch("/v1/rooms/machine", {
      name: `${[...name].slice(0, 60).join("")}'s browser`,
    });
  invitation.set(null);
  location.replace(`/rooms/${room.room_id}`);
}

byId("here").addEventListener("submit", async (event) => {
  event.preventDefault();
  const name = control(byId("here"), "name").value.trim().replace(/\s+/g, " ");
  if (!name) return explain("Type a name first.");
  const button = byId("here").querySelector("button");
  button.disabled = true;
  await join(name).catch((error) => explain(error.message, { final: error.status === 410 }));
  button.disabled = false;
});
addEventListener("hashchange", show);
show();
