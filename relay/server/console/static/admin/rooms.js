// Rooms, and their invitations.

import {
  admin,
  alsoLost,
  auditAction,
  fresh,
  inTenant,
  named,
  rowAction,
  shortId,
  withId,
} from "./context.js";
import { pagedTable } from "./lists.js";
import { members } from "./members.js";
import { check, confirmLoss, dialog, field } from "../lib/dialogs.js";
import { badge, bytes, counted, h, text, time } from "../lib/dom.js";
import { invite, revoke } from "../lib/invitations.js";

const poster = (roomId) => (path, body) => admin.relay.post(`/relay/v1/rooms/${roomId}${path}`, body);

async function redact({ room_id, name }) {
  const erase = (entryId) => poster(room_id)(`/entries/${entryId}/redact`);
  const erased = await dialog({
    title: ["Redact an entry in ", withId(name, room_id)],
    body: [
      field("The entry's id", "entry", { type: "number", min: 1, required: true }),
      h(
        "p",
        {},
        "Its text, title and files are erased for good. Backups, and agents that read it, still have it.",
      ),
    ],
    confirm: "Redact",
    danger: true,
    submit: (form) => erase(Number(form.get("entry"))),
  });
  if (!erased) return false;
  const { entries } = await admin.relay.get(`/relay/v1/rooms/${room_id}/entries/${erased.entry_id}/sources`);
  if (!entries.length) return true;
  await dialog({
    title: `#${erased.entry_id} only quoted these entries`,
    body: [
      h("p", {}, "Their text stays in them, and in briefs. Redact the one that holds it."),
      entries.map(({ entry_id, author_title }) =>
        check([`#${entry_id}, by `, text(author_title)], "source", { value: entry_id }),
      ),
    ],
    confirm: "Redact these",
    danger: true,
    submit: (form) => Promise.all(form.getAll("source").map(erase)),
  });
  return true;
}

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
  const columns = {
    Room: (room) => named(room.name, room.room_id),
    ...inTenant(),
    Owner: (room) => withId(room.owner_name, room.owner_machine_id),
    Members: (room) => room.members,
    Entries: (room) => room.entries.toLocaleString("en"),
    Stored: (room) => bytes(room.stored_bytes),
    "Last entry": (room) => room.last_entry_at && time(room.last_entry_at),
    Actions: actions,
  };
  return pagedTable("Rooms", "/rooms", columns, "No rooms. The overview says how to make one.");
}

export function invitations() {
  const columns = {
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
  };
  return pagedTable("Invitations", "/invites", columns, "No invitations.");
}
