// What the page has read from the relay. Each piece says what it is of, and what makes it stale.

import { ApiError } from "../lib/api.js";
import { toast } from "../lib/dialogs.js";
import { page, slice, watch } from "./state.js";

export const RETRY_MS = 1000;
const REST_MS = 150;

/**
 * The stream's events, with the fields that say what each is about.
 * @typedef {{
 *   entry: { entry_id: number, thread_id: number, author_session_id: string, reply_to: number | null,
 *     ping: string[] },
 *   reply: { entry_id: number }, redaction: { entry_id: number },
 *   round: { round_id: number }, council: object,
 *   room: object, presence: object, read: object }} Events
 */

/** @type {Set<(kind?: keyof Events, data?: Events[keyof Events]) => void>} */
const listeners = new Set();

/**
 * Tell of an event. With none, events may have been missed, so everything is stale.
 * @param {keyof Events} [kind] @param {Events[keyof Events]} [data]
 */
export const announce = (kind, data) => listeners.forEach((listener) => listener(kind, data));

/**
 * @param {{ [Kind in keyof Events]?: (data: Events[Kind]) => unknown }} handlers
 * @param {() => unknown} missed
 * @returns What ends it.
 */
export function onEvents(handlers, missed) {
  /** @type {typeof announce} */
  const listener = (kind, data) => void (kind ? handlers[kind]?.(/** @type {never} */ (data)) : missed());
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/** @param {unknown} error */
export const isPassing = (error) => error instanceof ApiError && error.passing;

/** @param {number} milliseconds */
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/**
 * Wrap a load so that it runs once at a time, again if it was asked for meanwhile, and until it succeeds.
 * @param {() => Promise<unknown>} load
 * @returns {() => Promise<void>} Its promise is kept when nothing more is wanted.
 */
export function serialWithRetry(load, restMs = REST_MS) {
  /** @type {Promise<void> | null} */
  let running = null;
  let wanted = false;
  async function run() {
    while (wanted && !page.closed.signal.aborted) {
      wanted = false;
      let rest = restMs;
      try {
        await load();
      } catch (error) {
        if (page.closed.signal.aborted) break;
        if (!(error instanceof ApiError)) reportError(error);
        else if (error.passing) [wanted, rest] = [true, RETRY_MS];
        else if (error.status === 401 || error.status === 403) page.closed.abort(error);
        else toast(error.message);
      }
      if (wanted) await pause(rest);
    }
    running = null;
  }
  return () => {
    wanted = true;
    return (running ??= Promise.resolve().then(run));
  };
}

/**
 * A slice that is read from the relay, and read again when it is stale.
 * @template Value
 * @template [Key=true]
 * @param {string} name
 * @param {object} how
 * @param {() => Key | null | undefined | false} [how.key] What it is of, from the state. Without one it is not read.
 * @param {(key: Key) => Promise<Value>} how.read
 * @param {{ [Kind in keyof Events]?: true | ((data: Events[Kind]) => unknown) }} [how.staleOn]
 * @param {number} [how.everyMs] For what changes with no event. Only while the page is in view.
 * @param {number} [how.restMs] The least time between two readings in a burst of events.
 */
export function loaded(name, { key = () => /** @type {Key} */ (true), read, staleOn = {}, everyMs, restMs }) {
  const got = slice(name, { of: "", value: /** @type {Value | undefined} */ (undefined) });
  const isCurrent = (/** @type {string} */ of) => of === JSON.stringify(key());
  /** @type {{ of: string, load: () => Promise<void> } | undefined} */
  let loader;
  let stopped = false;

  // Each key has a loader of its own, so a slow answer for the last one holds nothing up.
  function reload() {
    const now = key();
    const of = JSON.stringify(now);
    if (loader && loader.of === of) return loader.load();
    const load = serialWithRetry(async () => {
      if (!now || stopped || loader?.load !== load) return;
      const value = await read(now);
      if (loader.load === load) Object.assign(got, { of, value });
    }, restMs);
    loader = { of, load };
    return load();
  }

  const handlers = Object.entries(staleOn).map(([kind, applies]) => [
    kind,
    (/** @type {never} */ data) => (applies === true || applies(data)) && reload(),
  ]);
  const whileVisible = () => page.started && document.visibilityState === "visible" && reload();
  const timer = everyMs && setInterval(whileVisible, everyMs);
  if (everyMs) document.addEventListener("visibilitychange", whileVisible);
  const ends = [
    watch(key, (now) => (loader && loader.of === JSON.stringify(now)) || reload()),
    onEvents(Object.fromEntries(handlers), reload),
    () => clearInterval(timer),
    () => document.removeEventListener("visibilitychange", whileVisible),
    () => (stopped = true),
  ];
  return {
    /** Undefined until it has been read for the key as it is now. */
    get value() {
      return isCurrent(got.of) ? got.value : undefined;
    },
    /** The latest that was read, for whatever key. */
    get last() {
      return got.value;
    },
    reload,
    stop: () => ends.forEach((end) => end()),
  };
}
