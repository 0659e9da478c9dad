// A council's panel: its state, its gate and its recommendation, and then how it came there.

import { action, confirmLoss, dialog } from "../lib/dialogs.js";
import { badge, download, h, text, time } from "../lib/dom.js";
import { menu } from "../lib/menu.js";
import { answersPart, convenes, outcomeBadge, requestPart, shortName, steers } from "./answers.js";
import { room } from "./context.js";
import { costPart } from "./council-cost.js";
import { describeMove, drawPath, labelOf } from "./council-path.js";
import { decide } from "./decisions.js";
import { readWhenShown } from "./mark-read.js";
import { panel, recommendation, round } from "./panel-state.js";
import { keptCurrent } from "./redaction.js";
import { reviewParts } from "./review.js";

/**
 * @import { Child } from "../lib/dom.js"
 * @import { Part } from "./panel.js"
 * @import { CouncilRead, GateRead } from "./panel-state.js"
 */

/** @param {Api.CouncilView} council */
const downloadBrief = async ({ council_id }) =>
  download(
    `council-${council_id}.md`,
    await (await room.api.send("GET", `/councils/${council_id}/brief`)).blob(),
  );

/** @param {HTMLElement} element @param {string} html Rendered by the relay, as a message is. */
function fillBrief(element, html) {
  element.innerHTML = html;
  for (const wide of element.querySelectorAll("pre, table")) wide.setAttribute("tabindex", "0");
  return element;
}

/** @param {Api.CouncilView} council */
function readBrief({ council_id, outcome }) {
  const brief = h("div.markdown.brief", { tabindex: 0, role: "document", "aria-label": "Brief" });
  const cut = h("p.notice", {}, "This is only its beginning. Download the brief for the rest.");
  let shown = "";
  async function read() {
    const { html, whole } = await room.api.get(`/councils/${council_id}/brief/rendered`);
    cut.hidden = whole;
    if (html !== shown) fillBrief(brief, (shown = html));
  }
  return keptCurrent(read, () => {
    // A name that was given up has no marker, and may still read.
    if (cut.hidden && outcome) room.api.post(`${room.own}/read`, { council_id }).catch(() => {});
    return dialog({ title: `Brief of council ${council_id}`, body: [cut, brief] });
  });
}

/** @param {Api.CouncilView} council */
const cancel = ({ council_id }) =>
  confirmLoss(
    "Cancel this council?",
    "It ends now, with no recommendation, and cannot be resumed. The answers so far are kept, and unsealed.",
    "End the council",
    () => room.api.post(`/councils/${council_id}/cancel`),
  );

/** @param {Api.CouncilView} council @returns {Part} */
function statePart({ council_id, preset, parent_id, outcome, cancelled, paused, open_round, last_step }) {
  const owing = open_round?.members.filter((seat) => seat.status === "owed").map(shortName) ?? [];
  const awaited = owing.length > 3 ? `${owing.length} members` : owing.join(", ");
  const draw = () =>
    h(
      "div.row",
      {},
      h("h3", {}, `${preset === "review" ? "Review" : "Council"} ${council_id}`),
      cancelled ? badge("cancelled", "bad") : outcomeBadge(outcome, "running"),
      paused && badge("the room's pause holds its next step", "warn"),
      awaited && h("span.muted.small", {}, text(last_step ?? ""), " waits for ", text(awaited)),
      parent_id && h("a.small", { href: `#thread=${parent_id}` }, `Part of council ${parent_id}`),
    );
  return { key: "state", shows: [outcome, paused, awaited, last_step], draw };
}

/** @param {Api.CouncilView} council @param {GateRead} read */
function gatePart(council, { gate, waiting, move, reason }) {
  const { council_id, request_entry_id, deadline_at } = gate;
  const isPerson = room.sessions.some((each) => each.session_id === room.sessionId && each.person);
  /** @param {boolean} approved */
  const rule = (approved) =>
    room.api.post(`${room.own}/councils/${council_id}/ruling`, { approved, request_entry_id });
  return requestPart({
    id: request_entry_id,
    title: [describeMove(waiting, move), waiting !== council && ` in council ${council_id}`],
    reason,
    note: h(
      "p.small",
      {},
      "Unless a person who moderates approves by ",
      time(deadline_at),
      ", the council goes on without the move.",
      room.moderates && !isPerson && " To rule, first mark yourself as a person, under Present.",
    ),
    rule: room.moderates && isPerson ? rule : undefined,
  });
}

/** @param {{ html: string, ending?: Api.RenderedEntry }} read @returns {Part} */
const recommendationPart = ({ html, ending }) => ({
  key: "recommendation",
  shows: html,
  draw() {
    const card = h("div.card.markdown.recommendation", { role: "group", "aria-label": "Recommendation" });
    // The entry that tells of the end is above the panel, where the reader need not look.
    return fillBrief(ending ? readWhenShown(card, { entry: ending }) : card, html);
  },
});

/** @param {Api.CouncilView} council @returns {Part} */
function actionsPart(council) {
  const { outcome, decision_entry_id: decision } = council;
  const decides = outcome && (convenes(council) || (council.convener_gone && room.moderates));
  const cancels = !outcome && steers(council);
  const draw = () =>
    h(
      "div.row",
      {},
      decides &&
        action(
          `${decision ? "Change" : "Record"} the decision`,
          () => decide(council.council_id),
          decision ? "" : "primary",
        ),
      action("Read the brief", () => readBrief(council)),
      decision && h("a", { href: `#entry=${decision}` }, "See the decision"),
      menu("More for this council", [
        { label: "Download the brief", run: () => downloadBrief(council) },
        cancels && { label: "Cancel the council", run: () => cancel(council), danger: true },
      ]),
    );
  return { key: "actions", shows: [outcome, decides, cancels, decision], draw };
}

/** @param {Api.CouncilView} council @returns {Part} */
function membersPart({ participants, convener_title }) {
  /** @param {Api.CouncilParticipant} each @param {number} place */
  const describe = (each, place) => [
    place > 0 && "; ",
    text(shortName(each)),
    ` (${each.roles.map((role) => (role === "members" ? "member" : role)).join(", ")}`,
    each.lens && [", weighing ", text(each.lens)],
    ")",
  ];
  return {
    key: "members",
    shows: participants,
    draw: () =>
      h("p.muted.small", {}, "Convened by ", text(convener_title), ", with ", participants.map(describe)),
  };
}

/** @param {Api.CouncilView} council @returns {Part} */
function pathPart(council) {
  const latest = council.steps.length - 1;
  const chosen = panel.step ?? latest;
  return {
    key: "path",
    shows: [council.steps, council.steps_ahead, chosen],
    // Whoever chooses the latest step follows the council again.
    draw: () => drawPath(council, chosen, (place) => (panel.step = place === latest ? undefined : place)),
  };
}

/** @param {Api.CouncilStep} step @returns {Part | undefined} */
function stepPart(step) {
  const label = () => text(labelOf(step));
  /** @param {Child[]} words */
  const notice = (...words) => ({ key: `step ${labelOf(step)}`, draw: () => h("p", {}, words) });
  if (step.council_id)
    return notice(
      label(),
      " is a council of its own. ",
      h("a", { href: `#thread=${step.council_id}` }, `Open council ${step.council_id}`),
    );
  if (round.value === null) return notice("The answers of ", label(), " are no longer kept.");
  if (!round.value) return undefined;
  const { round: asked, entries } = round.value;
  return answersPart(asked, asked, h("a", { href: `#thread=${step.round_id}` }, label()), entries);
}

/** @param {CouncilRead} read @returns {Part[]} */
export function councilParts({ council, gate }) {
  const step = council.steps.at(panel.step ?? -1);
  return [
    statePart(council),
    gate && gatePart(council, gate),
    recommendation.value && recommendationPart(recommendation.value),
    actionsPart(council),
    ...reviewParts(),
    membersPart(council),
    costPart(council),
    pathPart(council),
    step && stepPart(step),
  ].filter((part) => !!part);
}
