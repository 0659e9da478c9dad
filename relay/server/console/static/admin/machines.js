import { alsoLost, auditAction, few, inTenant, named, rowAction, withId } from "./context.js";
import { fresh, pagedTable } from "./lists.js";
import { memberships, roomsOf } from "./members.js";
import { admin } from "./state.js";
import { dialog } from "../lib/dialogs.js";
import { badge, counted, h, text, time } from "../lib/dom.js";

/** @import { Child } from "../lib/dom.js" */

/**
 * What tells it from its namesakes.
 * @param {Api.MachineItem} machine
 */
export const particulars = (machine) => [
  machine.participants.length > 0 && ["Used by ", few(machine.participants), ". "],
  machine.rooms > 0 && ["In ", few(machine.room_names), ". "],
  admin.operator && ["Of tenant ", text(machine.tenant_name), ". "],
  ["Last active ", time(machine.last_seen_at), "."],
];

/** @param {string} verb @param {Api.MachineItem} machine @param {Child} loss @param {() => Promise<object>} submit */
const ask = (verb, machine, loss, submit) =>
  dialog({
    title: [`${verb} `, withId(machine.name, machine.machine_id), "?"],
    body: [h("p.muted", {}, particulars(machine)), h("p", {}, loss)],
    confirm: verb,
    danger: true,
    submit,
  });

/** @param {string} id */
const suspend = async (id) =>
  ask(
    "Suspend",
    await fresh("machine", id),
    "It and its invitations are refused at once. Only its subscriptions end.",
    () => admin.api.post(`/machines/${id}/suspend`),
  );

/** @param {string} id */
async function remove(id) {
  const machine = await fresh("machine", id);
  const owned = (await roomsOf(machine)).filter((room) => room.owner_machine_id === id);
  const entries = owned.reduce((sum, room) => sum + room.entries, 0);
  const rooms = owned.length > 0 && [
    ` This deletes the ${counted(owned.length, "room")} that it owns (`,
    few(owned.map((room) => room.name)),
    `), with ${counted(entries, "entry", "entries")}.${alsoLost(...owned)} To keep a room, transfer it first.`,
  ];
  const loss = ["Its credential is deleted for good.", rooms, " Its entries in other rooms stay."];
  return ask("Delete", machine, loss, () => admin.relay.delete(`/v1/rooms/machines/${id}`));
}

/** @param {Api.MachineItem} machine */
function actions(machine) {
  const { machine_id, name } = machine;
  return [
    rowAction("Rooms", name, () => memberships(machine)),
    auditAction(name, machine_id),
    machine.suspended
      ? rowAction("Resume", name, () => admin.api.post(`/machines/${machine_id}/resume`))
      : rowAction("Suspend", name, () => suspend(machine_id)),
    rowAction("Delete", name, () => remove(machine_id)),
  ];
}

export async function machines() {
  return [
    await pagedTable(
      "Machines",
      "machines",
      (each) => each.machine_id,
      "No machine has registered or joined.",
      {
        Machine: (machine) => [
          named(machine.name, machine.machine_id),
          machine.suspended && badge("suspended", "bad"),
        ],
        ...inTenant(),
        "Used by": (machine) => few(machine.participants),
        Rooms: (machine) => [
          few(machine.room_names),
          machine.owned_rooms > 0 && h("div.muted", {}, `owns ${machine.owned_rooms}`),
        ],
        Added: (machine) => time(machine.created_at),
        "Last active": (machine) => time(machine.last_seen_at),
        Actions: actions,
      },
    ),
    h(
      "p.muted.small",
      {},
      "A machine is active when its gateway reports, or a participant of its enters, writes, waits or reads new messages.",
    ),
  ];
}
