// A subscription to notices, as its owner and an admin both see it.

import { confirmLoss } from "./dialogs.js";
import { badge, counted, h, text, time } from "./dom.js";

const TONES = { on: "good", failing: "warn", off: "bad" };

/** @param {Api.Subscription} subscription */
export const stateBadge = ({ state }) => badge(state, TONES[state]);

/** @param {Api.Subscription} subscription */
export const terms = ({ format, events, after_seconds, with_text }) =>
  [
    format,
    events ? "the room's events" : after_seconds ? `if unread after ${after_seconds} s` : "at once",
    with_text ? "with text" : "without text",
  ].join(" · ");

/** @param {Api.Subscription} subscription */
export const lastAttempt = ({ attempted_at, error, waiting }) => [
  h(
    "div.muted",
    {},
    attempted_at ? ["Last tried ", time(attempted_at)] : "Not tried yet",
    waiting > 0 && ` · ${counted(waiting, "waits", "wait")}`,
  ),
  error && h("div.owing", {}, text(error)),
];

/** @param {Api.Client} relay @param {Api.Subscription} subscription */
export const unsubscribe = (relay, { room_id, subscription_id, site }) =>
  confirmLoss(["Stop notices to ", text(site), "?"], "What has not been sent yet is dropped.", "Remove", () =>
    relay.delete(`/relay/v1/rooms/${room_id}/subscriptions/${subscription_id}`),
  );
