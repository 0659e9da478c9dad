import { client } from "./api.js";
import { toast } from "./dialogs.js";
import { byId, fill, h, text } from "./dom.js";
import { machine, ownSeat } from "./seats.js";

let rooms = [];
try {
  if (machine.get()) rooms = await client(machine.get().credential).get("/v1/rooms");
} catch (error) {
  if (error.status !== 401) toast(error.message);
}
fill(
  byId("rooms"),
  rooms.map(({ room_id, name }) => {
    const seat = ownSeat(room_id).get();
    const link = h("a", { href: `/rooms/${room_id}` }, h("strong", {}, text(name)));
    return h("li.card.row", {}, link, seat && h("span.muted.end", {}, "as ", text(seat.name)));
  }),
);
byId("none").hidden = rooms.length > 0;
