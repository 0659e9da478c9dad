import { admin, inTenant, named, pagedTable, rowAction } from "./admin-context.js";
import { confirmLoss } from "./dialogs.js";
import { badge, counted, text, time } from "./dom.js";

function actions({ machine_id, name, suspended, owned_rooms }) {
  const suspend = () =>
    confirmLoss(
      ["Suspend ", text(name), "?"],
      "It and its invitations are refused at once. Nothing is lost.",
      "Suspend",
      () => admin.api.post(`/machines/${machine_id}/suspend`),
    );
  const rooms = owned_rooms
    ? ` So is the whole log of the ${counted(owned_rooms, "room")} that it owns: ` +
      "transfer a room first to keep it."
    : "";
  const remove = () =>
    confirmLoss(
      ["Delete ", text(name), "?"],
      `Its credential is deleted for good.${rooms} Its entries in other rooms stay.`,
      "Delete",
      () => admin.relay.delete(`/v1/rooms/machines/${machine_id}`),
    );
  return [
    suspended
      ? rowAction("Resume", name, () => admin.api.post(`/machines/${machine_id}/resume`))
      : rowAction("Suspend", name, suspend),
    rowAction("Delete", name, remove),
  ];
}

export function machines() {
  const columns = {
    Machine: (machine) => [
      named(machine.name, machine.machine_id),
      machine.suspended && badge("suspended", "bad"),
    ],
    ...inTenant(),
    "Last seen": (machine) => time(machine.last_seen_at),
    Rooms: (machine) => machine.rooms,
    Owns: (machine) => machine.owned_rooms,
    Sessions: (machine) => machine.live_sessions,
    Actions: actions,
  };
  return pagedTable("Machines", "/machines", columns, "No machine has registered or joined.");
}
