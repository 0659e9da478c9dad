// The reader's place in the thread. It is kept through every drawing, and as the box below the thread grows.

import { byId } from "../lib/dom.js";
import { aroundDraw, changed, slice } from "./state.js";

const NEAR_PX = 40;
const log = byId("log");

/**
 * What stays in view until the reader scrolls. A thread opens at its end, unless a part says `data-opens-here`.
 * @typedef {{ at: "opening" | "end" } | { at: "link" | "sent", entryId: number }
 *   | { at: "anchor", id: string, offset: number }} Hold
 */

// Changed in place, since nothing is drawn from it. `top` is where the log was last put or seen.
const { now } = slice("scroll", {
  now: { hold: /** @type {Hold} */ ({ at: "opening" }), top: 0, shown: false },
});

/** @param {Hold} what */
export function hold(what) {
  Object.assign(now, { hold: what, top: log.scrollTop });
  changed();
}

const below = () => log.scrollHeight - log.scrollTop - log.clientHeight;
const seesEnd = (slack = 2) => below() < slack && Boolean(byId("newer").hidden);

/** @param {Element} element */
const offsetOf = (element) => element.getBoundingClientRect().top - log.getBoundingClientRect().top;

/** @returns {Hold} */
function anchor() {
  const first = [...byId("entries").children].find((each) => offsetOf(each) + each.clientHeight > 0);
  const element = first ?? byId("round");
  return { at: "anchor", id: element.id, offset: offsetOf(element) };
}

// The browser also moves the log: to its top when it is hidden, and up when there is less to scroll.
function followReader() {
  const moved = log.scrollTop - now.top;
  if (!now.shown || !log.clientHeight || Math.abs(moved) < 1) return;
  now.top = log.scrollTop;
  if (moved < 0 && below() < 2) return;
  now.hold = moved > 0 && seesEnd(NEAR_PX) ? { at: "end" } : anchor();
}

/** How far to scroll to have it in the middle, or its beginning at the top. @param {Element} element */
const toMiddle = (element) => offsetOf(element) - Math.max(0, (log.clientHeight - element.clientHeight) / 2);

/** @param {Element} element */
const toBottom = (element) => offsetOf(element) + element.clientHeight - log.clientHeight;

/** @param {Hold} held */
function distanceTo(held) {
  if (held.at === "anchor") {
    const element = document.getElementById(held.id);
    return element ? offsetOf(element) - held.offset : 0;
  }
  if (!("entryId" in held)) {
    const opening = held.at === "opening" && log.querySelector("[data-opens-here]");
    return opening ? offsetOf(opening) : below();
  }
  const entry = document.getElementById(`entry-${held.entryId}`);
  if (!entry) return 0;
  if (held.at === "sent") return byId("round").clientHeight ? toBottom(entry) : below();
  // A link to a request leads on to where it is approved.
  const request = document.getElementById(`request-${held.entryId}`);
  const match = entry.clientHeight > log.clientHeight && entry.querySelector("mark");
  const distance = toMiddle(match || entry);
  return request ? Math.max(distance, toBottom(request) + 2) : distance;
}

function settle() {
  now.shown = log.clientHeight > 0;
  if (!now.shown) return;
  const distance = distanceTo(now.hold);
  if (Math.abs(distance) >= 1) log.scrollTop += distance;
  now.top = log.scrollTop;
}

/** Before entries are added: a reader who sees the end, however they came there, is to see these too. */
export function followArrivals() {
  followReader();
  if (now.shown && now.hold.at !== "opening" && seesEnd()) now.hold = { at: "end" };
}

aroundDraw(() => {
  followReader();
  return settle;
});
log.addEventListener("scroll", followReader);

// What the reader unfolds stays under their finger, and does not push the thread to its end.
log.addEventListener(
  "click",
  ({ target }) => {
    if (target instanceof Element && target.closest("summary, [aria-expanded]:not([aria-haspopup])"))
      now.hold = anchor();
  },
  { capture: true },
);

const sizes = new ResizeObserver(() => {
  followReader();
  settle();
});
for (const element of [log, ...log.children]) sizes.observe(element);
log.style.overflowAnchor = "none";
