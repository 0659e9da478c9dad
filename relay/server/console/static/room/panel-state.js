// What has been read of the open thread's round or council.

import { ApiError } from "../lib/api.js";
import { place } from "./address.js";
import { room } from "./context.js";
import { fetchEntry } from "./entry.js";
import { loaded, onEvents } from "./loaded.js";
import { slice, watch } from "./state.js";

/**
 * @typedef {Map<number, Api.RenderedEntry | undefined>} Entries
 * @typedef {{ round: Api.Round, entries: Entries }} RoundRead
 * @typedef {{ gate: Api.Gate, waiting: Api.CouncilView, move: Api.CouncilMove, reason?: Api.RenderedEntry }} GateRead
 * @typedef {{ council: Api.CouncilView, gate?: GateRead }} CouncilRead
 */

export const panel = slice("panel", {
  // The place of the council's step that the reader chose. With none, the panel follows the latest.
  step: /** @type {number | undefined} */ (undefined),
  // An answer changes only by a redaction, so it is not fetched again for each of the others.
  entries: /** @type {Entries} */ (new Map()),
});

const forgetEntries = () => (panel.entries = new Map());
onEvents({ redaction: forgetEntries }, forgetEntries);
watch(
  () => place.threadId,
  () => Object.assign(panel, { step: undefined, entries: new Map() }),
);

/** @param {(number | undefined)[]} ids */
async function readEntries(ids) {
  const { entries } = panel;
  for (const id of ids) if (id && !entries.has(id)) entries.set(id, await fetchEntry(id));
  return entries;
}

export const kind = loaded("thread's kind", {
  key: () => place.threadId,
  async read(id) {
    const query = { before: id + 1, limit: 1 };
    const [rounds, councils] = await Promise.all([
      room.api.get("/rounds", query),
      room.api.get("/councils", query),
    ]);
    if (rounds.entries[0]?.round_id === id) return "round";
    return councils.entries[0]?.council_id === id ? "council" : "thread";
  },
});

const NEWS = /** @type {const} */ ({
  reply: true,
  redaction: true,
  round: true,
  council: true,
  room: true,
  presence: true,
});

/** @param {Api.CouncilView} shown @param {Api.Gate} gate @returns {Promise<GateRead | undefined>} */
async function readGate(shown, gate) {
  const waiting =
    gate.council_id === shown.council_id ? shown : await room.api.get(`/councils/${gate.council_id}`);
  const move = waiting.steps.find((step) => step.move?.request_entry_id === gate.request_entry_id)?.move;
  return move && { gate, waiting, move, reason: (await readEntries([move.entry_id])).get(move.entry_id) };
}

export const council = loaded("council", {
  key: () => kind.value === "council" && place.threadId,
  /** @returns {Promise<CouncilRead>} */
  async read(id) {
    const council = await room.api.get(`/councils/${id}`);
    return { council, gate: council.gate && (await readGate(council, council.gate)) };
  },
  staleOn: NEWS,
});

// The thread's own, or that of its council's chosen step. Null if it is no longer kept.
export const round = loaded("round", {
  key: () =>
    kind.value === "round" ? place.threadId : council.value?.council.steps.at(panel.step ?? -1)?.round_id,
  /** @returns {Promise<RoundRead | null>} */
  async read(id) {
    const round = await room.api
      .get(`/rounds/${id}`)
      .catch((error) => (error instanceof ApiError && error.status === 404 ? null : Promise.reject(error)));
    if (!round) return null;
    const seats = [...round.earlier_revisions, round].flatMap((each) => each.members);
    const ids = [round.request_entry_id, ...seats.map((seat) => seat.reply_entry_id)];
    return { round, entries: await readEntries(ids) };
  },
  staleOn: NEWS,
});

export const recommendation = loaded("recommendation", {
  key() {
    const shown = council.value?.council;
    return shown?.outcome && { id: shown.council_id, endingId: shown.ending_entry_id };
  },
  async read({ id, endingId }) {
    const [{ html }, entries] = await Promise.all([
      room.api.get(`/councils/${id}/brief/rendered`, { part: "recommendation" }),
      readEntries([endingId]),
    ]);
    return { html, ending: endingId ? entries.get(endingId) : undefined };
  },
  staleOn: { redaction: true },
});
