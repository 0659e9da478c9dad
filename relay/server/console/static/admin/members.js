// Who is in a room, and which rooms a machine is in.

import { few, withId } from "./context.js";
import { readPage } from "./lists.js";
import { searchWords } from "./search.js";
import { admin } from "./state.js";
import { everyItem } from "../lib/api.js";
import { action, confirmLoss, dialog, field, toast } from "../lib/dialogs.js";
import { badge, counted, h, inputOf, sync } from "../lib/dom.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { rowAction } from "./context.js" */
/** @typedef {{ name: string, machine_id: string }} Machine */

/** @param {Api.RoomItem} room @param {Machine} machine */
const remove = (room, machine) =>
  confirmLoss(
    ["Remove ", withId(machine.name, machine.machine_id), "?"],
    ["It loses ", withId(room.name, room.room_id), " at once, and needs a new invitation. Its entries stay."],
    "Remove",
    () => admin.relay.delete(`/v1/rooms/${room.room_id}/members/${machine.machine_id}`),
  );

/** @param {Api.RoomItem} room @param {Machine} machine */
const transfer = (room, { name, machine_id }) =>
  confirmLoss(
    ["Give the room to ", withId(name, machine_id), "?"],
    ["The present owner of ", withId(room.name, room.room_id), " stays as a plain member."],
    "Transfer",
    () => admin.relay.post(`/relay/v1/rooms/${room.room_id}/transfer`, { machine_id }),
  );

/**
 * A list in a dialog. `draw` gets an item, and a maker of buttons after which the list is read again.
 * @template Item
 * @param {() => Promise<Item[]>} read @param {(item: Item) => string} keyOf
 * @param {(item: Item, button: typeof rowAction) => Child} draw
 */
async function liveList(read, keyOf, draw) {
  const list = h("ul.plain.stack");
  /** @type {typeof rowAction} */
  const button = (label, name, run) =>
    action(label, async () => (await run()) && load(), "quiet", { "aria-label": `${label} ${name}` });
  let latest = 0;
  async function load() {
    const turn = ++latest;
    const items = await read();
    if (turn === latest) sync(list, items, keyOf, (item) => h("li.row", {}, draw(item, button)));
  }
  await load();
  return { list, load };
}

/** @param {Api.RoomItem} room */
export async function members(room) {
  /** @type {string | undefined} */
  let q;
  const read = () => everyItem((page) => readPage("members", { room_id: room.room_id, q, ...page }));
  const { list, load } = await liveList(
    read,
    (member) => member.machine_id,
    (member, button) => [
      h("span", {}, withId(member.name, member.machine_id)),
      h("span.muted.small", {}, few(member.participants)),
      member.moderator && badge(member.role === "owner" ? "owner" : "moderator", "accent"),
      member.guest && badge("guest"),
      member.suspended && badge("suspended", "bad"),
      member.role !== "owner" &&
        h(
          "span.row.end",
          {},
          !member.guest &&
            !member.suspended &&
            button("Transfer to", member.name, () => transfer(room, member)),
          button("Remove", member.name, () => remove(room, member)),
        ),
    ],
  );
  /** @param {Event} event */
  function oninput(event) {
    q = searchWords(inputOf(event).value) || undefined;
    load().catch((error) => toast(error.message));
  }
  const box = field("Search members", "q", { type: "search", autocomplete: "off", oninput });
  await dialog({ title: ["Members of ", withId(room.name, room.room_id)], body: [box, list] });
  return true;
}

/** @param {Machine} machine */
export const roomsOf = ({ machine_id }) =>
  everyItem((page) => admin.api.get("/rooms", { machine_id, ...page }));

/** @param {Machine} machine */
export async function memberships(machine) {
  const { list } = await liveList(
    () => roomsOf(machine),
    (room) => room.room_id,
    (room, button) => {
      const owns = room.owner_machine_id === machine.machine_id;
      return [
        h("span", {}, withId(room.name, room.room_id)),
        h("span.muted.small", {}, counted(room.members, "member")),
        owns && badge("owner", "accent"),
        h(
          "span.row.end",
          {},
          button("Members", `of ${room.name}`, () => members(room)),
          !owns && button("Remove", `from ${room.name}`, () => remove(room, machine)),
        ),
      ];
    },
  );
  await dialog({
    title: ["Rooms of ", withId(machine.name, machine.machine_id)],
    body: list.children.length ? list : h("p.muted", {}, "It is in no room that you administer."),
  });
  return true;
}
