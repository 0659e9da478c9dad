// One file of a diff, with notes under its lines. Only what is near a note is drawn until more is asked for.

import { counted, h } from "../lib/dom.js";

/** @typedef {{ sign: string, code: string, old?: number, now?: number }} Line */

const AROUND = 3;
const LINES_AT_ONCE = 200;
const LONGEST_LINE = 2000;

/**
 * A button that gives way to the items, `most` at a time.
 * @template Item
 * @param {Item[]} items @param {number} most @param {string} noun
 * @param {(item: Item) => HTMLElement} draw
 * @param {boolean} [begun] Whether the first piece is there from the start.
 * @returns {HTMLElement[]}
 */
export function inPieces(items, most, noun, draw, begun = false) {
  if (!items.length) return [];
  if (begun) return [...items.slice(0, most).map(draw), ...inPieces(items.slice(most), most, noun, draw)];
  function onclick() {
    const piece = inPieces(items, most, noun, draw, true);
    button.replaceWith(...piece);
    piece[0]?.setAttribute("tabindex", "-1");
    piece[0]?.focus({ preventScroll: true });
  }
  const part = items.length > most ? `${most} of ` : "";
  const label = `Show ${part}${counted(items.length, `more ${noun}`)}`;
  const button = h("button.quiet.fold", { type: "button", "aria-expanded": "false", onclick }, label);
  return [button];
}

/** @param {Api.Hunk} hunk @returns {Line[]} */
const numbered = ({ old_start: old, new_start: now, lines }) =>
  lines.map((line) => ({
    sign: line.charAt(0),
    code: line.slice(1),
    old: line.startsWith("+") ? undefined : old++,
    now: line.startsWith("-") ? undefined : now++,
  }));

/** @param {Line} line */
function drawLine({ sign, code, old, now }) {
  if (sign === "@") return h("div.between", {}, "⋯");
  const more = code.length - LONGEST_LINE;
  return h(
    sign === " " ? "div.line" : `div.line.${sign === "+" ? "good" : "bad"}`,
    {},
    h("span.number", {}, old),
    h("span.number", {}, now),
    h("span.sign", {}, sign),
    h(
      "span",
      {},
      code.slice(0, LONGEST_LINE),
      more > 0 && h("em.muted", {}, ` and ${counted(more, "more character")}`),
    ),
  );
}

/** @param {Api.ReviewedFile} file @param {Map<number, HTMLElement>} notes By the number of their line. */
export function drawDiff({ hunks, deleted }, notes) {
  if (!hunks.length) return h("p.muted.small.empty", {}, "The diff shows no lines of this file.");
  /** @type {Line[]} */
  const lines = hunks.flatMap((hunk) => [{ sign: "@", code: "" }, ...numbered(hunk)]).slice(1);
  // Patches in a series may show one line twice, and the relay checks a finding against the last.
  const places = new Map(lines.map((line, at) => [deleted ? line.old : line.now, at]));
  const noted = new Map([...notes].map(([number, note]) => [places.get(number) ?? 0, note]));
  const diff = h("div.diff", { dir: "ltr" });
  let next = 0;
  for (const [at, note] of [...noted].sort(([a], [b]) => a - b)) {
    const after = next && Math.min(next + AROUND, at);
    const before = Math.max(at - AROUND, after);
    diff.append(
      ...lines.slice(next, after).map(drawLine),
      ...inPieces(lines.slice(after, before), LINES_AT_ONCE, "line", drawLine),
      ...lines.slice(before, at + 1).map(drawLine),
      note,
    );
    next = at + 1;
  }
  const end = next && next + AROUND;
  diff.append(
    ...lines.slice(next, end).map(drawLine),
    ...inPieces(lines.slice(end), LINES_AT_ONCE, "line", drawLine, !noted.size),
  );
  return diff;
}
