// Telling the relay what has been on screen, so that it is read in every client.

import { byId } from "../lib/dom.js";
import { room, serialWithRetry } from "./context.js";

// What only flies past in a scroll has not been shown.
const DWELL_MS = 400;
const IDS_PER_CALL = 1000;

const meanings = new WeakMap();
const onScreenSince = new Map();
const [reported, entryIds, outcomes] = [new Set(), new Set(), new Set()];
const listeners = [];
let timer = null;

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

function collect() {
  timer = null;
  if (!isLooking()) return;
  for (const [element, since] of onScreenSince) {
    const { entry, round } = meanings.get(element);
    const key = entry?.entry_id ?? `${round.round_id}.${round.revision}`;
    if (!element.isConnected || reported.has(key) || entry?.author_session_id === room.sessionId) continue;
    if (performance.now() - since < DWELL_MS) {
      collectSoon();
      continue;
    }
    reported.add(key);
    if (entry) entryIds.add(key);
    else outcomes.add(round);
  }
  report();
}

function collectSoon() {
  timer ??= setTimeout(collect, DWELL_MS + 50);
}

// Nothing intersects in a pane that is hidden. The margin leaves out a sliver at either edge.
const observer = new IntersectionObserver(
  (changes) => {
    for (const { target, isIntersecting } of changes) {
      if (isIntersecting) onScreenSince.set(target, performance.now());
      else onScreenSince.delete(target);
      if (!target.isConnected) observer.unobserve(target);
    }
    collectSoon();
    for (const listener of listeners) listener();
  },
  { root: byId("log"), rootMargin: "-12px 0px" },
);

function lookAgain() {
  for (const element of onScreenSince.keys()) onScreenSince.set(element, performance.now());
  collectSoon();
}

document.addEventListener("visibilitychange", lookAgain);
document.addEventListener("close", lookAgain, { capture: true });

// `meaning` is what the element shows: `{ entry }`, or `{ round }` for a closed revision's outcome.
export function readWhenShown(element, meaning) {
  meanings.set(element, meaning);
  observer.observe(element);
  return element;
}

export const idsOnScreen = () =>
  new Set([...onScreenSince.keys()].map((element) => meanings.get(element).entry?.entry_id));

export const hasShown = (entryId) => reported.has(entryId);

export const onScreenChange = (listener) => listeners.push(listener);

// The room sees a person as listening while this page is in view. The relay lets that lapse after 90 s.
const CHECK_IN_MS = 45_000;

export function showAttention() {
  const checkIn = async (attention) =>
    room.closed.signal.aborted ||
    room.api.post(`${room.own}/check-in`, { attention, limit: 1 }).catch(() => {});
  const whileVisible = () => document.visibilityState === "visible" && checkIn("listening");
  document.addEventListener("visibilitychange", () => whileVisible() || checkIn("away"));
  setInterval(whileVisible, CHECK_IN_MS);
  whileVisible();
}
