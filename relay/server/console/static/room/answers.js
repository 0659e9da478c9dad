// One asking of a round: who has answered, and their answers side by side.

import { action, confirmLoss } from "../lib/dialogs.js";
import { badge, h, text, time } from "../lib/dom.js";
import { fullName, room } from "./context.js";
import { markdown } from "./entry.js";
import { drawFiles } from "./files.js";
import { readWhenShown } from "./mark-read.js";

const OUTCOMES = { complete: "good", partial: "warn", blocked: "bad" };

export const outcomeBadge = (outcome, otherwise) =>
  badge(outcome ?? otherwise, OUTCOMES[outcome] ?? "accent");

// Whether this machine may skip in a round or council, and cancel it.
export const steers = ({ convener_machine_id, convener_session_id }) =>
  room.moderates || room.actsFor(convener_machine_id, convener_session_id);

// A member's name without its machine's, which is drawn in another colour or left out.
export const shortName = ({ display_name, machine_name }) => display_name.slice(machine_name.length + 1);

/** @type {Record<string, [string, string?]>} */
const STATUSES = {
  owed: ["owes a reply", "warn"],
  sealed: ["answered", "good"],
  answered: ["answered", "good"],
  skipped: ["skipped"],
  missed_deadline: ["no answer by the deadline"],
  unavailable: ["unavailable"],
  interrupted: ["did not answer"],
};

const skip = (round, seat, name) =>
  confirmLoss(
    ["Skip ", text(name), "?"],
    "Its answer will not count, even if it is nearly done. If nobody else owes one, the round closes now.",
    "Skip",
    () => room.api.post(`/rounds/${round.round_id}/skip`, { member: seat.session_id }),
  );

function drawSeat(round, seat, answer) {
  const name = shortName(seat);
  return h(
    "li.card.stack",
    {},
    h(
      "div.row.small",
      {},
      fullName(seat.machine_name, name),
      badge(...STATUSES[seat.status]),
      seat.over_limit && badge(`${seat.words} words, over the limit`, "warn"),
      seat.status === "owed" &&
        steers(round) &&
        action("Skip", () => skip(round, seat, name), "quiet", { "aria-label": `Skip ${name}` }),
    ),
    answer
      ? [markdown(answer), drawFiles(answer)]
      : seat.status === "sealed" && h("p.muted", {}, "Sealed until the round closes."),
    seat.reason && h("p.muted", {}, text(seat.reason)),
    seat.not_shown && h("p.small.muted", {}, "Was not shown: ", text(seat.not_shown)),
  );
}

function drawRevision(round, revision, heading, answers) {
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
      revision.members.map((seat, place) => drawSeat(round, seat, answers[place])),
    ),
  );
}

/**
 * @param {(entryId: number) => Promise<any>} entry
 * @returns {Promise<import("./round.js").Part>}
 */
export async function answersPart(round, revision, heading, entry) {
  const answers = [];
  for (const { reply_entry_id } of revision.members)
    answers.push(reply_entry_id && (await entry(reply_entry_id)));
  return {
    key: `answers ${revision.entry_id}`,
    shows: [revision.members, revision.outcome, round.revision, steers(round), answers],
    draw: () => drawRevision(round, revision, heading, answers),
  };
}

/**
 * A request, with its reason. Its key has its id, so that the focus never passes to another's Approve.
 * @param {{ id: number, title: any, reason: any, note?: any, rule?: (approved: boolean) => any }} request
 * @returns {import("./round.js").Part}
 */
export const requestPart = ({ id, title, reason, note, rule }) => ({
  key: `request ${id}`,
  shows: [reason, Boolean(rule), Boolean(note)],
  draw: () =>
    h(
      "div.notice.stack.request",
      { id: `request-${id}`, role: "group", "aria-label": "Awaiting approval" },
      h("h3", {}, title),
      reason && markdown(reason),
      note,
      h(
        "div.row",
        {},
        rule && [action("Approve", () => rule(true), "primary"), action("Refuse", () => rule(false))],
        h("a.small", { href: `#entry=${id}` }, `Request #${id}`),
      ),
    ),
});
