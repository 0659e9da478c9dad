// A council's steps in the order run, with an arrow back for each revisit.

import { badge, h, text } from "../lib/dom.js";
import { outcomeBadge, shortName } from "./answers.js";

/** @type {Partial<Record<Api.CouncilMove["state"], string>>} */
const RULINGS = { awaiting: "awaits a ruling", refused: "refused", lapsed: "nobody ruled" };
// Arrows that would lie on one another are this many widths.
const LANES = 3;

/** @param {Api.CouncilStep} step */
export const labelOf = (step) => `${step.name}.${step.revision}`;

/** @param {Api.CouncilView} council @param {Api.CouncilMove} move */
export function describeMove({ participants }, { kind, target, session_id }) {
  /** @param {string} [id] */
  const name = (id) =>
    participants
      .filter((each) => each.session_id === id)
      .map(shortName)
      .join();
  const aim = kind === "task" ? name(target) : target;
  return [text(name(session_id)), ` moves ${kind.toUpperCase()}`, aim && [" ", text(aim)]];
}

/**
 * From each step that made a revisit, to the latest run of the step that it named.
 * @param {Api.CouncilStep[]} steps
 */
const revisitsIn = (steps) =>
  steps.flatMap(({ move }, from) =>
    move?.state === "made" && ["revisit", "reexecute"].includes(move.kind)
      ? [{ from, to: steps.slice(0, from + 1).findLastIndex((step) => step.name === move.target) }]
      : [],
  );

/** @param {{ from: number, to: number }} revisit @param {number} place */
function drawArrow({ from, to }, place) {
  const arrow = h(from === to ? "span.revisit.of-itself" : "span.revisit");
  arrow.style.gridRow = `${to + 1} / span ${Math.max(from - to, 1)}`;
  arrow.style.setProperty("--lane", String(place % LANES));
  return arrow;
}

/** @param {Api.CouncilView} council @param {Api.CouncilStep} step @param {boolean} chosen @param {() => void} choose */
function drawStep(council, step, chosen, choose) {
  const { move } = step;
  const ruling = move && RULINGS[move.state];
  const standIn = council.participants.find((each) => each.session_id === step.stand_in?.session_id);
  return h(
    "li.row",
    {},
    h("button", { type: "button", "aria-pressed": String(chosen), onclick: choose }, text(labelOf(step))),
    outcomeBadge(step.outcome, "running"),
    standIn && h("span.small", {}, text(shortName(standIn)), " stood in"),
    move && h("span.small", {}, describeMove(council, move)),
    ruling && badge(ruling, move.state === "awaiting" ? "warn" : undefined),
  );
}

/** @param {Api.CouncilView} council @param {number} chosen @param {(place: number) => void} choose */
export function drawPath(council, chosen, choose) {
  const rows = [
    ...council.steps.map((step, place) => drawStep(council, step, place === chosen, () => choose(place))),
    ...(council.steps_ahead ?? []).map((name) =>
      h("li.row.ahead.muted", {}, text(name), h("span.small", {}, "still to come")),
    ),
  ];
  const list = h("ol.plain", { "aria-label": "Steps" }, rows);
  list.style.gridRow = `1 / span ${rows.length}`;
  return h("div.path", {}, revisitsIn(council.steps).map(drawArrow), list);
}
