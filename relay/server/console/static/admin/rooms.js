// Rooms, and their invitations.

import { alsoLost, auditAction, inTenant, named, rowAction, shortId, withId } from "./context.js";
import { fresh, pagedTable } from "./lists.js";
import { members } from "./members.js";
import { redact } from "./redact.js";
import { admin, token } from "./state.js";
import { client } from "../lib/api.js";
import { confirmLoss } from "../lib/dialogs.js";
import { badge, bytes, counted, h, time } from "../lib/dom.js";
import { invite, revoke } from "../lib/invitations.js";

/** @param {string} roomId */
const poster = (roomId) => client(token.get() ?? "", `/relay/v1/rooms/${roomId}`).post;

/** @param {string} id */
async function remove(id) {
  const room = await fresh("room", id);
  const loss = [
    `Its ${counted(room.entries, "entry", "entries")} and its invitations are deleted for good, `,
    `for its ${counted(room.members, "member")}.${alsoLost(room)} Its owner is `,
    withId(room.owner_name, room.owner_machine_id),
    ".",
  ];
  return confirmLoss(["Delete ", withId(room.name, id), "?"], loss, "Delete", () =>
    admin.relay.delete(`/v1/rooms/${id}`),
  );
}

/** @param {Api.RoomItem} room */
function actions(room) {
  return [
    rowAction("Members", room.name, () => members(room)),
    rowAction("Invite", room.name, () => invite(poster(room.room_id))),
    rowAction("Redact", room.name, () => redact(room)),
    auditAction(room.name, room.room_id),
    rowAction("Delete", room.name, () => remove(room.room_id)),
  ];
}

export function rooms() {
  return pagedTable(
    "Rooms",
    "rooms",
    (each) => each.room_id,
    "No rooms. The overview says how to make one.",
    {
      Room: (room) => named(room.name, room.room_id),
      ...inTenant(),
      Owner: (room) => withId(room.owner_name, room.owner_machine_id),
      Members: (room) => room.members,
      Entries: (room) => room.entries.toLocaleString("en"),
      Stored: (room) => bytes(room.stored_bytes),
      "Last entry": (room) => room.last_entry_at && time(room.last_entry_at),
      Actions: actions,
    },
  );
}

export function invitations() {
  return pagedTable("Invitations", "invites", (each) => each.invite_id, "No invitations.", {
    Invitation: (each) => shortId(each.invite_id),
    Room: (each) => withId(each.room_name, each.room_id),
    State: (each) => [
      badge(each.state, each.state === "open" && "good"),
      each.moderator && badge("moderator", "accent"),
    ],
    Uses: (each) => `${each.uses} of ${each.max_uses}`,
    Expires: (each) => time(each.expires_at),
    "Used by": (each) =>
      each.used_by.map((use) =>
        h("div", {}, withId(use.name + (use.still_member ? "" : " (gone)"), use.machine_id)),
      ),
    Actions: (each) =>
      (!each.revoked || each.used_by.length > 0) &&
      rowAction("Revoke", each.invite_id.slice(0, 8), async () =>
        revoke(poster(each.room_id), await fresh("invite", each.invite_id), true),
      ),
  });
}
