// What came of a token or an invitation, in words.

import { counted, h, text } from "./dom.js";

/** @import { Child } from "./dom.js" */

/** @param {{ name: string, room_name?: string }} item @param {string} verb */
const inRoom = (item, verb) => [text(item.name), ` ${verb} `, text(item.room_name)];

/** @param {Api.GivenMember} member */
export const drawMember = (member) =>
  inRoom(member, member.moderator ? "is a moderator of" : "is a member of");

/** @param {Api.GivenRight} right */
export function drawRight(right) {
  if (right.right === "create_rooms") return [text(right.name), " may create rooms"];
  if (right.right === "moderator") return inRoom(right, "moderates");
  return [text(right.title), " on ", inRoom(right, "is marked as a person in")];
}

/** @param {Api.GivenRoom} room */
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

/** @param {Api.SubscriptionItem} each */
export const drawSubscription = (each) => [
  text(each.machine_name),
  " has ",
  text(each.site),
  " told of ",
  text(each.room_name),
];

/** @param {Api.KeyItem} key */
export const drawKey = (key) => [
  key.device ? "A device of " : "A key of ",
  text(key.name),
  " in ",
  text(key.room_name),
];

/** @param {string} label @param {Child[]} items Each is drawn already. */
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

/** @param {Partial<Record<string, unknown>>} [ended] What a revocation answered. */
export const outcome = (ended) =>
  Object.entries(DONE)
    .flatMap(([key, [verb, noun]]) => {
      const ids = ended?.[key];
      return Array.isArray(ids) && ids.length ? `${verb} ${counted(ids.length, noun)}.` : [];
    })
    .join(" ");
