import { client } from "./api.js";
import { toast } from "./dialogs.js";
import { byId, fill, h, text } from "./dom.js";
import { recallLogins } from "./hand-over.js";
import { startNeeds } from "./needs.js";
import { credentials, findLogin } from "./storage.js";

function roomsOf(credential) {
  return client(credential)
    .get("/v1/rooms")
    .catch((error) => {
      if (error.status !== 401) toast(error.message);
      return [];
    });
}

await recallLogins().catch((error) => toast(error.message));
startNeeds();
const found = (await Promise.all(credentials().map(roomsOf))).flat();
const rooms = [...new Map(found.map((room) => [room.room_id, room])).values()].filter((room) =>
  findLogin(room.room_id).get(),
);
fill(
  byId("rooms"),
  rooms.map(({ room_id, name }) => {
    const link = h("a", { href: `/rooms/${room_id}` }, h("strong", {}, text(name)));
    return h("li.card.row", {}, link, h("span.muted.end", {}, "as ", text(findLogin(room_id).get().name)));
  }),
);
byId("none").hidden = rooms.length > 0;
