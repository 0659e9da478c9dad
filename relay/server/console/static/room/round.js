// A round's panel, and what is done with a round.

import { action, confirmLoss, typed } from "../lib/dialogs.js";
import { download, h, text } from "../lib/dom.js";
import { answersPart, convenes, requestPart, steers } from "./answers.js";
import { room } from "./context.js";
import { box, decide, write } from "./decisions.js";

/** @import { Part } from "./panel.js" */

/** @param {Api.Round} round */
const revisit = ({ round_id }) =>
  write(
    (form, sender) =>
      room.api.post(`/rounds/${round_id}/revisit`, { ...sender, reason: typed(form, "reason") }),
    "Ask again",
    "Ask again",
    box("Reason", "reason", true),
  );

/** @param {Api.Round} round */
const cancel = (round) =>
  confirmLoss(
    "Cancel this round?",
    "All who still owe an answer are skipped, and a revisit that awaits approval is dropped. " +
      "The answers so far are kept, and unsealed.",
    "End the round",
    () => room.api.post(`/rounds/${round.round_id}/cancel`),
  );

/** @param {Api.Round} round */
const downloadBrief = async ({ round_id }) =>
  download(`round-${round_id}.md`, await (await room.api.send("GET", `/rounds/${round_id}/brief`)).blob());

/** @param {Api.Round} round @returns {Part} */
function actionsPart(round) {
  const { council_id, decision_entry_id: decision, request_entry_id: request } = round;
  if (council_id)
    return {
      key: "council",
      draw: () => h("a", { href: `#thread=${council_id}` }, `This is a step of council ${council_id}`),
    };
  const closed = round.state === "closed";
  const standsIn = !convenes(round) && round.convener_gone && room.moderates;
  const decides = closed && (convenes(round) || standsIn);
  const revisits = closed && convenes(round) && round.revision <= round.max_revisits && !request;
  const cancels = (!closed || request) && steers(round);
  const draw = () =>
    h(
      "div.row",
      {},
      standsIn &&
        h("p.small", {}, "Its convener, ", text(round.convener_title), ", is gone, so you may decide."),
      decides &&
        action(
          `${decision ? "Change" : "Record"} the decision`,
          () => decide(round.round_id),
          decision ? "" : "primary",
        ),
      revisits && action("Ask again", () => revisit(round)),
      action("Download the brief", () => downloadBrief(round)),
      cancels && action("Cancel the round", () => cancel(round)),
      decision && h("a", { href: `#entry=${decision}` }, "See the decision"),
    );
  return { key: "actions", shows: [standsIn, decides, revisits, cancels, decision], draw };
}

/** @param {import("./panel-state.js").RoundRead} read @returns {Part[]} */
export function roundParts({ round, entries }) {
  const { round_id, request_entry_id } = round;
  const parts = [...round.earlier_revisions, round].map((each) => {
    const heading = [
      round.sealed ? "Sealed round" : "Round",
      round.revision > 1 && `, revision ${each.revision}`,
    ];
    return answersPart(round, each, heading, entries);
  });
  /** @param {boolean} approved */
  const rule = (approved) =>
    room.api.send("POST", `/rounds/${round_id}/${approved ? "approve" : "refuse"}`, {
      query: { request_entry_id },
    });
  if (request_entry_id)
    parts.push(
      requestPart({
        id: request_entry_id,
        title: [text(round.convener_title), " wants to ask again"],
        reason: entries.get(request_entry_id),
        rule: room.moderates ? rule : undefined,
      }),
    );
  return [...parts, actionsPart(round)];
}
