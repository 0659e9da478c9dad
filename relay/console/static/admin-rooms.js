// Rooms, and their invitations.

import { admin, inTenant, named, pagedTable, rowAction } from "./admin-context.js";
import { everyItem } from "./api.js";
import { action, confirmLoss, dialog, field } from "./dialogs.js";
import { badge, bytes, counted, fill, h, text, time } from "./dom.js";
import { invite, revoke, usedBy } from "./invitations.js";

const poster = (roomId) => (path, body) => admin.relay.post(`/relay/v1/rooms/${roomId}${path}`, body);

async function members({ room_id, name }) {
  const list = h("ul.plain.stack");
  const button = (label, member, run) =>
    action(label, async () => (await run()) && load(), "quiet", { "aria-label": `${label} ${member.name}` });
  function draw(member) {
    const { machine_id } = member;
    const give = () =>
      confirmLoss(
        ["Give the room to ", text(member.name), "?"],
        "The present owner stays as a plain member.",
        "Transfer",
        () => poster(room_id)("/transfer", { machine_id }),
      );
    const remove = () =>
      confirmLoss(
        ["Remove ", text(member.name), "?"],
        "It loses the room at once, and needs a new invitation. Its entries stay.",
        "Remove",
        () => admin.relay.delete(`/v1/rooms/${room_id}/members/${machine_id}`),
      );
    const owns = member.role === "owner";
    return h(
      "li.row",
      {},
      text(member.name),
      member.moderator && badge(owns ? "owner" : "moderator", "accent"),
      member.guest && badge("guest"),
      !owns &&
        h(
          "span.row.end",
          {},
          !member.guest && button("Transfer to", member, give),
          button("Remove", member, remove),
        ),
    );
  }
  const load = async () => fill(list, (await everyItem(admin.api, `/rooms/${room_id}/members`)).map(draw));
  await load();
  await dialog({ title: ["Members of ", text(name)], body: list });
  return true;
}

const redact = ({ room_id, name }) =>
  dialog({
    title: ["Redact an entry in ", text(name)],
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
    submit: (form) => poster(room_id)(`/entries/${Number(form.get("entry"))}/redact`),
  });

function actions(room) {
  const loss =
    `Its ${counted(room.entries, "entry", "entries")} and its invitations are deleted for good, ` +
    `for its ${counted(room.members, "member")}.`;
  const remove = () =>
    confirmLoss(["Delete ", text(room.name), "?"], loss, "Delete", () =>
      admin.relay.delete(`/v1/rooms/${room.room_id}`),
    );
  return [
    rowAction("Members", room.name, () => members(room)),
    rowAction("Invite", room.name, () => invite(poster(room.room_id))),
    rowAction("Redact", room.name, () => redact(room)),
    rowAction("Delete", room.name, remove),
  ];
}

export function rooms() {
  const columns = {
    Room: (room) => named(room.name, room.room_id),
    ...inTenant(),
    Owner: (room) => text(room.owner_name),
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
    Room: (each) => named(each.room_name, each.invite_id),
    State: (each) => [
      badge(each.state, each.state === "open" && "good"),
      each.moderator && badge("moderator", "accent"),
    ],
    Uses: (each) => `${each.uses} of ${each.max_uses}`,
    Expires: (each) => time(each.expires_at),
    "Used by": (each) =>
      text(each.used_by.map((use) => use.name + (use.still_member ? "" : " (gone)")).join(", ")),
    Actions: (each) =>
      (!each.revoked || usedBy(each)) &&
      rowAction("Revoke", each.invite_id.slice(0, 8), () => revoke(poster(each.room_id), each)),
  };
  return pagedTable("Invitations", "/invites", columns, "No invitations.");
}
