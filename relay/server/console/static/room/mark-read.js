// Telling the relay what has been on screen, so that it is read in every client.

import { byId } from "../lib/dom.js";
import { room } from "./context.js";
import { pause, serialWithRetry } from "./loaded.js";
import { changed, page, slice } from "./state.js";

// What only flies past in a scroll has not been shown.
const DWELL_MS = 400;
const IDS_PER_CALL = 1000;

/**
 * What an element shows: an entry, or a closed revision's outcome.
 * @typedef {{ round_id: number, revision: number }} Outcome
 * @typedef {{ entry: { entry_id: number, author_session_id: string } } | { round: Outcome }} Meaning
 */

/** @type {WeakMap<Element, Meaning>} */
const meanings = new WeakMap();
const { onScreenSince, reported, entryIds, outcomes } = slice("reading", {
  onScreenSince: /** @type {Map<Element, number>} */ (new Map()),
  reported: /** @type {Set<number | string>} */ (new Set()),
  // Shown, and yet to be told to the relay.
  entryIds: /** @type {Set<number>} */ (new Set()),
  outcomes: /** @type {Set<Outcome>} */ (new Set()),
});

const isLooking = () => document.visibilityState === "visible" && !document.querySelector("dialog[open]");

const report = serialWithRetry(async () => {
  while (entryIds.size || outcomes.size) {
    const [entry_ids, [round]] = [[...entryIds].slice(0, IDS_PER_CALL), outcomes];
    // A name that was given up has no marker, and its machine may still watch the room.
    await room.api
      .post(`${room.own}/read`, { entry_ids, round })
      .catch((error) => error.status === 403 || Promise.reject(error));
    for (const id of entry_ids) entryIds.delete(id);
    outcomes.delete(round);
  }
});

const collectSoon = serialWithRetry(async () => {
  await pause(DWELL_MS + 50);
  if (!isLooking()) return;
  for (const [element, since] of onScreenSince) {
    const meaning = meanings.get(element);
    if (!meaning || !element.isConnected) continue;
    const isEntry = "entry" in meaning;
    const key = isEntry ? meaning.entry.entry_id : `${meaning.round.round_id}.${meaning.round.revision}`;
    if (reported.has(key) || (isEntry && meaning.entry.author_session_id === room.sessionId)) continue;
    if (performance.now() - since < DWELL_MS) {
      collectSoon();
      continue;
    }
    reported.add(key);
    if (isEntry) entryIds.add(meaning.entry.entry_id);
    else outcomes.add(meaning.round);
  }
  report();
}, 0);

// Nothing intersects in a pane that is hidden. The margin leaves out a sliver at either edge.
const observer = new IntersectionObserver(
  (changes) => {
    for (const { target, isIntersecting } of changes) {
      if (isIntersecting) onScreenSince.set(target, performance.now());
      else onScreenSince.delete(target);
      if (!target.isConnected) observer.unobserve(target);
    }
    collectSoon();
    changed();
  },
  { root: byId("log"), rootMargin: "-12px 0px" },
);

function lookAgain() {
  for (const element of onScreenSince.keys()) onScreenSince.set(element, performance.now());
  collectSoon();
}

document.addEventListener("visibilitychange", lookAgain);
document.addEventListener("close", lookAgain, { capture: true });

/** @template {Element} Shown @param {Shown} element @param {Meaning} meaning */
export function readWhenShown(element, meaning) {
  meanings.set(element, meaning);
  observer.observe(element);
  return element;
}

export const idsOnScreen = () =>
  new Set(
    [...onScreenSince.keys()].flatMap((element) => {
      const meaning = meanings.get(element);
      return meaning && "entry" in meaning ? meaning.entry.entry_id : [];
    }),
  );

/** @param {number} entryId */
export const hasShown = (entryId) => reported.has(entryId);

// The room sees a person as listening while this page is in view. The relay lets that lapse after 90 s.
const CHECK_IN_MS = 45_000;

export function showAttention() {
  const checkIn = async (/** @type {"listening" | "away"} */ attention) =>
    page.closed.signal.aborted ||
    room.api.post(`${room.own}/check-in`, { attention, limit: 1 }).catch(() => {});
  const whileVisible = () => document.visibilityState === "visible" && checkIn("listening");
  document.addEventListener("visibilitychange", () => whileVisible() || checkIn("away"));
  setInterval(whileVisible, CHECK_IN_MS);
  whileVisible();
}
