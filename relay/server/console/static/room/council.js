// The council of the open thread: its path, one step's answers, its gate and its brief.

import { action, confirmLoss, dialog } from "../lib/dialogs.js";
import { badge, download, h, text, time } from "../lib/dom.js";
import { answersPart, outcomeBadge, requestPart, shortName, steers } from "./answers.js";
import { room } from "./context.js";
import { describeMove, drawPath, labelOf } from "./council-path.js";
import { decideCouncil } from "./decisions.js";
import { keptCurrent } from "./redaction.js";

const pathOf = ({ council_id }) => `/councils/${council_id}`;

const downloadBrief = async (council) =>
  download(
    `council-${council.council_id}.md`,
    await (await room.api.send("GET", `${pathOf(council)}/brief`)).blob(),
  );

function readBrief(council) {
  const brief = h("div.markdown.brief", { tabindex: 0, role: "document", "aria-label": "Brief" });
  const cut = h("p.notice", {}, "This is only its beginning. Download the brief for the rest.");
  let shown = null;
  async function read() {
    const { html, whole } = await room.api.get(`${pathOf(council)}/brief/rendered`);
    cut.hidden = whole;
    if (html === shown) return;
    // Rendered by the relay, as a message is.
    brief.innerHTML = shown = html;
    for (const wide of brief.querySelectorAll("pre, table")) wide.setAttribute("tabindex", "0");
  }
  return keptCurrent(read, () => {
    // A name that was given up has no marker, and may still read.
    if (cut.hidden && council.outcome)
      room.api.post(`${room.own}/read`, { council_id: council.council_id }).catch(() => {});
    return dialog({ title: `Brief of council ${council.council_id}`, body: [cut, brief] });
  });
}

const cancel = (council) =>
  confirmLoss(
    "Cancel this council?",
    "It ends now, with no recommendation, and cannot be resumed. The answers so far are kept, and unsealed.",
    "End the council",
    () => room.api.post(`${pathOf(council)}/cancel`),
  );

function drawHeading(council) {
  const { participants, parent_id } = council;
  const describe = (each, place) => [
    place > 0 && "; ",
    text(shortName(each)),
    ` (${each.roles.map((role) => (role === "members" ? "member" : role)).join(", ")}`,
    each.lens && [", weighing ", text(each.lens)],
    ")",
  ];
  return h(
    "div",
    {},
    h(
      "div.row",
      {},
      h("h3", {}, `Council ${council.council_id}`),
      council.cancelled ? badge("cancelled", "bad") : outcomeBadge(council.outcome, "running"),
      council.paused && badge("the room's pause holds its next step", "warn"),
      parent_id && h("a.small", { href: `#thread=${parent_id}` }, `Part of council ${parent_id}`),
    ),
    h(
      "p.muted.small",
      {},
      "Convened by ",
      text(council.convener_title),
      ", with ",
      participants.map(describe),
    ),
  );
}

const decides = (council) =>
  Boolean(council.outcome) &&
  ((council.convener_session_id === room.sessionId && council.convener_machine_id === room.machineId) ||
    (council.convener_gone && room.moderates));

function drawActions(council) {
  const decision = council.decision_entry_id;
  return h(
    "div.row",
    {},
    action("Read the brief", () => readBrief(council), council.outcome && "primary"),
    action("Download the brief", () => downloadBrief(council)),
    decides(council) &&
      action(`${decision ? "Change" : "Record"} the decision`, () => decideCouncil(council)),
    decision && h("a", { href: `#entry=${decision}` }, "See the decision"),
    !council.outcome && steers(council) && action("Cancel the council", () => cancel(council)),
  );
}

async function gatePart(council, entry) {
  const { council_id, request_entry_id, deadline_at } = council.gate;
  const waiting = council_id === council.council_id ? council : await room.api.get(pathOf(council.gate));
  const move = waiting.steps.find((step) => step.move?.request_entry_id === request_entry_id).move;
  const isPerson = room.sessions.some((each) => each.session_id === room.sessionId && each.person);
  const rule = (approved) =>
    room.api.post(`${room.own}/councils/${council_id}/ruling`, { approved, request_entry_id });
  return requestPart({
    id: request_entry_id,
    title: [describeMove(waiting, move), waiting !== council && ` in council ${council_id}`],
    reason: await entry(move.entry_id),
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

async function stepPart(council, step, entry) {
  const notice = (...words) => ({ key: labelOf(step), draw: () => h("p", {}, words) });
  if (step.council_id)
    return notice(
      text(labelOf(step)),
      " is a council of its own. ",
      h("a", { href: `#thread=${step.council_id}` }, `Open council ${step.council_id}`),
    );
  const round =
    council.open_round?.round_id === step.round_id
      ? council.open_round
      : await room.api
          .get(`/rounds/${step.round_id}`)
          .catch((error) => (error.status === 404 ? null : Promise.reject(error)));
  if (!round) return notice("The answers of ", text(labelOf(step)), " are no longer kept.");
  return answersPart(round, round, h("a", { href: `#thread=${step.round_id}` }, text(labelOf(step))), entry);
}

/**
 * @param {number} id
 * @param {{ entry: (id: number) => Promise<any>, step?: number, choose: (step?: number) => void }} panel
 * @returns {Promise<import("./round.js").Part[]>}
 */
export async function councilParts(id, { entry, step, choose }) {
  const council = await room.api.get(`/councils/${id}`);
  const { steps, steps_ahead, outcome, paused } = council;
  const latest = steps.length - 1;
  const chosen = step ?? latest;
  return [
    { key: "heading", shows: [outcome, paused], draw: () => drawHeading(council) },
    council.gate && (await gatePart(council, entry)),
    {
      key: "path",
      shows: [steps, steps_ahead, chosen],
      // Whoever chooses the latest step follows the council again.
      draw: () => drawPath(council, chosen, (place) => choose(place === latest ? undefined : place)),
    },
    {
      key: "actions",
      shows: [outcome, steers(council), decides(council), council.decision_entry_id],
      draw: () => drawActions(council),
    },
    await stepPart(council, steps[chosen], entry),
  ];
}
