// What came of a token or an invitation, in words.

import { counted, h, text } from "./dom.js";

const inRoom = (item, verb) => [text(item.name), ` ${verb} `, text(item.room_name)];

export const drawMember = (member) =>
  inRoom(member, member.moderator ? "is a moderator of" : "is a member of");

export function drawRight(right) {
  if (right.right === "create_rooms") return [text(right.name), " may create rooms"];
  if (right.right === "moderator") return inRoom(right, "moderates");
  return [text(right.title), " on ", inRoom(right, "is marked as a person in")];
}

export const drawRoom = (room) => [
  inRoom(room, "owns"),
  room.ending === "suspend"
    ? ". No earlier owner can have it back, so this one is suspended until you transfer the room."
    : [
        ". It goes back to ",
        text(room.heir_name),
        room.ending === "return" ? "." : [", and ", text(room.name), " is removed."],
      ],
];

export const drawSubscription = (each) => [
  text(each.machine_name),
  " has ",
  text(each.site),
  " told of ",
  text(each.room_name),
];

export const drawKey = (key) => [
  key.device ? "A device of " : "A key of ",
  text(key.name),
  " in ",
  text(key.room_name),
];

/** @param {any[]} items Each is drawn already. */
export const givenList = (label, items) =>
  items.length > 0 &&
  h(
    "ul.made.small",
    { tabindex: 0, "aria-label": label },
    items.map((item) => h("li", {}, item)),
  );

const DONE = {
  tokens: ["Revoked", "more token"],
  machines: ["Suspended", "machine"],
  invites: ["Revoked", "invitation"],
  rooms: ["Gave back", "room"],
  evicted: ["Ended", "membership"],
  rights: ["Withdrew", "right"],
  subscriptions: ["Ended", "subscription"],
};

export const outcome = (ended) =>
  Object.entries(DONE)
    .flatMap(([key, [verb, noun]]) =>
      ended?.[key]?.length ? `${verb} ${counted(ended[key].length, noun)}.` : [],
    )
    .join(" ");
