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

/** @param {number | undefined} id */
async function readEntry(id) {
  const { entries } = panel;
  if (id && !entries.has(id)) entries.set(id, await fetchEntry(id));
  return id ? entries.get(id) : undefined;
}

/**
 * A page of the thread at a time. Each begins at an answer, so talk between them costs none.
 * @param {Api.Round} round
 */
async function readAnswers(round) {
  const { entries } = panel;
  const seats = [...round.earlier_revisions, round].flatMap((each) => each.members);
  let ids = [round.request_entry_id, ...seats.map((seat) => seat.reply_entry_id)]
    .flatMap((id) => (id && !entries.has(id) ? id : []))
    .sort((a, b) => a - b);
  while (ids.length) {
    const span = { after: ids[0] - 1, before: Math.max(...ids) + 1 };
    const page = await room.api.get("/rendered", { thread_id: round.round_id, order: "oldest", ...span });
    for (const entry of page.entries) entries.set(entry.entry_id, entry);
    ids = page.has_more ? ids.filter((id) => id > (page.entries.at(-1)?.entry_id ?? id)) : [];
  }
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
  return move && { gate, waiting, move, reason: await readEntry(move.entry_id) };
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
    return round && { round, entries: await readAnswers(round) };
  },
  staleOn: NEWS,
});

export const recommendation = loaded("recommendation", {
  key() {
    const shown = council.value?.council;
    return shown?.outcome && { id: shown.council_id, endingId: shown.ending_entry_id };
  },
  async read({ id, endingId }) {
    const [{ html }, ending] = await Promise.all([
      room.api.get(`/councils/${id}/brief/rendered`, { part: "recommendation" }),
      readEntry(endingId),
    ]);
    return { html, ending };
  },
  staleOn: { redaction: true },
});
