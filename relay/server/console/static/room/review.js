// A review's findings, file by file. Those that are on no line of the diff are listed too.

import { badge, counted, h, text } from "../lib/dom.js";
import { room } from "./context.js";
import { drawDiff, inPieces } from "./diff.js";
import { loaded } from "./loaded.js";
import { council } from "./panel-state.js";

/** @import { Part } from "./panel.js" */

const FILES_AT_ONCE = 50;
const TONES = { critical: "bad", high: "bad", medium: "warn", low: undefined };
const PLACES = {
  in_change: "",
  line_not_in_change: "The change has no such line.",
  file_not_in_change: "The change has no such file.",
  unchecked: "There is no diff to check its place against.",
};

const reviewId = () => council.value?.council.preset === "review" && council.value.council.council_id;

const review = loaded("findings", {
  key: reviewId,
  read: (id) => room.api.get(`/councils/${id}/findings`),
  staleOn: { round: true, council: true, redaction: true },
});

const change = loaded("reviewed change", {
  key: reviewId,
  read: async (id) =>
    new Map((await room.api.get(`/councils/${id}/change`)).files.map((each) => [each.file, each])),
  // The diff is on its question, or on that of a council that it is part of.
  staleOn: { redaction: ({ entry_id }) => entry_id <= Number(reviewId()) },
});

/** @param {Api.Finding} finding */
const drawFinding = ({ severity, file, line, place, evidence, found_by, entry_ids }) =>
  h(
    "div.finding",
    { role: "group", "aria-label": `Finding at ${file}${line === null ? "" : `:${line}`}` },
    h(
      "div.row.small",
      {},
      badge(severity, TONES[severity]),
      h(
        "span.muted",
        {},
        line === null ? "The whole file" : `Line ${line}`,
        ", found by ",
        text(found_by.join(", ")),
      ),
      h(
        "span.row.end",
        {},
        entry_ids.map((id) => h("a.muted", { href: `#entry=${id}` }, `#${id}`)),
      ),
    ),
    h("p.as-typed", { dir: "auto" }, evidence),
    PLACES[place] && h("p.small.muted", {}, PLACES[place]),
  );

/** @param {string} name @param {Api.ReviewedFile | undefined} file @param {Api.Finding[]} findings */
function drawFile(name, file, findings) {
  const open = findings.length > 0;
  const onLines = findings.filter((each) => file && each.place === "in_change" && each.line !== null);
  const notes = new Map(onLines.map((each) => [Number(each.line), drawFinding(each)]));
  const facts = [file?.deleted && "deleted", findings.length && counted(findings.length, "finding")];
  const card = h(
    "details.card.changed-file",
    { open },
    h(
      "summary",
      {},
      h("strong.mono", {}, text(name)),
      " ",
      h("span.muted.small", {}, facts.filter(Boolean).join(", ")),
    ),
  );
  const fillIn = () =>
    card.append(
      ...findings.filter((each) => !onLines.includes(each)).map(drawFinding),
      ...(file ? [drawDiff(file, notes)] : []),
    );
  if (open) fillIn();
  else card.addEventListener("toggle", fillIn, { once: true });
  return card;
}

/** @param {Api.Review} review */
function drawSummary({ findings, unparsed, gaps }) {
  const counts = [...Map.groupBy(findings, (each) => each.severity)];
  return h(
    "div.stack",
    {},
    h(
      "div.row",
      {},
      h("h3", {}, "Findings"),
      counts.map(([severity, found]) => badge(`${found.length} ${severity}`, TONES[severity])),
      !findings.length && !gaps.length && h("span.muted", {}, "Each reviewer who answered found nothing."),
    ),
    gaps.length > 0 &&
      h(
        "p.notice.small",
        {},
        text(gaps.join(" ")),
        unparsed.map((each) => [
          " ",
          h("a", { href: `#entry=${each.entry_id}` }, "Read the answer of ", text(each.name)),
        ]),
      ),
  );
}

/** @returns {Part[]} */
export function reviewParts() {
  const [found, files] = [review.value, change.value];
  if (!found || !files) return [];
  // The gravest finding's file comes first.
  const byFile = Map.groupBy(found.findings, (each) => each.file);
  function drawOthers() {
    const others = [...(files?.values() ?? [])].filter((each) => !byFile.has(each.file));
    return h(
      "div.changed-files",
      { hidden: !others.length },
      h("h4.eyebrow", {}, `${counted(others.length, "file")} with no finding`),
      inPieces(others, FILES_AT_ONCE, "file", (each) => drawFile(each.file, each, []), true),
    );
  }
  return [
    { key: "findings", shows: found, draw: () => drawSummary(found) },
    ...[...byFile].map(([name, findings]) => ({
      key: `file ${name}`,
      shows: [findings, files.size],
      draw: () => drawFile(name, files.get(name), findings),
    })),
    { key: "other files", shows: [[...byFile.keys()], files.size], draw: drawOthers },
  ];
}
