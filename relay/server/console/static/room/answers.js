// One asking of a round: who has answered, and their answers side by side.

import { action, confirmLoss } from "../lib/dialogs.js";
import { badge, h, text, time } from "../lib/dom.js";
import { fullName, room } from "./context.js";
import { markdown } from "./entry.js";
import { drawFiles } from "./files.js";
import { readWhenShown } from "./mark-read.js";

/**
 * @import { Child } from "../lib/dom.js"
 * @import { Part } from "./panel.js"
 */

const OUTCOMES = { complete: "good", partial: "warn", blocked: "bad" };

/** @param {Api.Round["outcome"]} outcome @param {string} otherwise */
export const outcomeBadge = (outcome, otherwise) =>
  badge(outcome ?? otherwise, outcome ? OUTCOMES[outcome] : "accent");

/** @param {Api.Round | Api.CouncilView} held */
export const convenes = (held) =>
  held.convener_session_id === room.sessionId && held.convener_machine_id === room.machineId;

/** Whether this machine may skip in it, and cancel it. @param {Api.Round | Api.CouncilView} held */
export const steers = ({ convener_machine_id, convener_session_id }) =>
  room.moderates || room.actsFor(convener_machine_id, convener_session_id);

/**
 * A member's name without its machine's, which is drawn in another colour or left out.
 * @param {Api.Seat | Api.CouncilParticipant} member
 */
export const shortName = ({ display_name, machine_name }) => display_name.slice(machine_name.length + 1);

/** @type {Record<Api.Seat["status"], [string, string?]>} */
const STATUSES = {
  owed: ["owes a reply", "warn"],
  sealed: ["answered", "good"],
  answered: ["answered", "good"],
  skipped: ["skipped"],
  missed_deadline: ["no answer by the deadline"],
  unavailable: ["unavailable"],
  interrupted: ["did not answer"],
};

/** @param {Api.Round} round @param {Api.Seat} seat @param {string} name */
const skip = (round, seat, name) =>
  confirmLoss(
    ["Skip ", text(name), "?"],
    "Its answer will not count, even if it is nearly done. If nobody else owes one, the round closes now.",
    "Skip",
    () => room.api.post(`/rounds/${round.round_id}/skip`, { member: seat.session_id }),
  );

/** @param {Api.Seat} seat */
function statusBadge({ status, reason, failure }) {
  if (reason && (status === "unavailable" || status === "interrupted"))
    return badge(failure ? "could not answer" : "declined");
  return badge(...STATUSES[status]);
}

/**
 * @param {Api.Round} round @param {Api.Seat} seat @param {Api.RenderedEntry} [answer]
 * @param {Element} [before] The former drawing of all seats, whose open previews are kept.
 */
function drawSeat(round, seat, answer, before) {
  const name = shortName(seat);
  return h(
    "li.card.stack",
    { "data-answer": answer?.entry_id },
    h(
      "div.row.small",
      {},
      fullName(seat.machine_name, name),
      statusBadge(seat),
      seat.over_limit && badge(`${seat.words} words, over the limit`, "warn"),
      seat.status === "owed" &&
        steers(round) &&
        action("Skip", () => skip(round, seat, name), "quiet", { "aria-label": `Skip ${name}` }),
    ),
    answer
      ? [
          markdown(answer),
          answer.attachments &&
            (before?.querySelector(`[data-answer="${answer.entry_id}"] > .files`) ?? drawFiles(answer)),
        ]
      : seat.status === "sealed" && h("p.muted", {}, "Sealed until the round closes."),
    seat.reason && h("p.muted", {}, text(seat.reason)),
    seat.not_shown && h("p.small.muted", {}, "Was not shown: ", text(seat.not_shown)),
  );
}

/**
 * @param {Api.Round} round @param {Api.Revision} revision @param {Child} heading
 * @param {(Api.RenderedEntry | undefined)[]} answers @param {Element} [before]
 */
function drawRevision(round, revision, heading, answers, before) {
  const answered = revision.members.filter((seat) => seat.state === "replied").length;
  const outcome = outcomeBadge(revision.outcome, "open");
  if (revision.outcome)
    readWhenShown(outcome, { round: { round_id: round.round_id, revision: revision.revision } });
  return h(
    "div.stack",
    {},
    h(
      "div.row",
      {},
      h("h3", {}, heading),
      outcome,
      h(
        "span.muted.small",
        {},
        `${answered} of ${revision.members.length} answered`,
        revision.state === "open" && [" · closes by ", time(revision.deadline_at)],
      ),
    ),
    h(
      "ul.side-by-side.plain",
      {},
      revision.members.map((seat, place) => drawSeat(round, seat, answers[place], before)),
    ),
  );
}

/**
 * @param {Api.Round} round @param {Api.Revision} revision @param {Child} heading
 * @param {import("./panel-state.js").Entries} entries
 * @returns {Part}
 */
export function answersPart(round, revision, heading, entries) {
  const answers = revision.members.map(({ reply_entry_id: id }) => (id ? entries.get(id) : undefined));
  return {
    key: `answers ${revision.entry_id}`,
    shows: [revision.members, revision.outcome, revision.deadline_at, round.revision, steers(round), answers],
    draw: (before) => drawRevision(round, revision, heading, answers, before),
  };
}

/**
 * A request, with its reason. Its key has its id, so that the focus never passes to another's Approve.
 * @param {{ id: number, title: Child, reason?: Api.RenderedEntry, note?: Child,
 *   rule?: (approved: boolean) => unknown }} request
 * @returns {Part}
 */
export const requestPart = ({ id, title, reason, note, rule }) => ({
  key: `request ${id}`,
  shows: [reason, Boolean(rule), Boolean(note)],
  draw: () =>
    h(
      "div.notice.stack.request",
      { id: `request-${id}`, role: "group", "aria-label": "Awaiting approval" },
      h("h3", {}, title),
      reason && h("div.reason", { tabindex: 0, role: "group", "aria-label": "Reason" }, markdown(reason)),
      note,
      h(
        "div.row",
        {},
        rule && [action("Approve", () => rule(true), "primary"), action("Refuse", () => rule(false))],
        h("a.small", { href: `#entry=${id}` }, `Request #${id}`),
      ),
    ),
});
