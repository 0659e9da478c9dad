// Over HTTP/1.1 all of a browser's tabs share six connections to a host, and a stream keeps one for good.
// So only a few tabs may have a stream, and the other connections are left for calls.

import { stored } from "../lib/storage.js";

const SLOTS = 3;
/** @type {import("../lib/storage.js").Stored<number>} */
const lastTaken = stored("stream-slot");

/**
 * @param {number} slot @param {LockOptions} options @param {(lost: AbortSignal) => Promise<void>} use
 * @returns {Promise<boolean>} Whether it got the slot. A tab that closes or crashes gives its slot back.
 */
async function hold(slot, options, use) {
  const lost = new AbortController();
  /** @type {Promise<void> | null} */
  let using = null;
  await navigator.locks
    .request(`stream ${slot}`, options, (lock) => lock && (using = use(lost.signal)))
    .catch(() => lost.abort());
  await using;
  return Boolean(using);
}

/**
 * Run `use` if there is a slot, and say whether there was. Its signal aborts when another tab takes the slot.
 * @param {(lost: AbortSignal) => Promise<void>} use
 * @param {boolean} insist Take another tab's if none is free, each in turn.
 */
export async function withSlot(use, insist) {
  for (let slot = 0; slot < SLOTS; slot++) if (await hold(slot, { ifAvailable: true }, use)) return true;
  if (!insist) return false;
  const turn = (lastTaken.get() ?? 0) + 1;
  lastTaken.set(turn);
  return hold(turn % SLOTS, { steal: true }, use);
}
