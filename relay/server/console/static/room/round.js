// The panel of the open thread, if that is a round or a council, and what is done with a round.

import { action, confirmLoss } from "../lib/dialogs.js";
import { byId, download, h, sync, text } from "../lib/dom.js";
import { answersPart, requestPart, steers } from "./answers.js";
import { room, serialWithRetry } from "./context.js";
import { councilParts } from "./council.js";
import { box, decideRound, write } from "./decisions.js";
import { fetchEntry } from "./entry.js";
import { isAtEnd } from "./scroll.js";

/**
 * A piece of the panel. It is drawn again only when what it `shows` changes.
 * @typedef {{ key: string, shows?: any, draw: () => HTMLElement }} Part
 */

// `kind` is null for an ordinary thread, and undefined until that is known. `step` is a council's chosen one.
let panel = { id: null, kind: null, step: undefined };
let entries = new Map();

const revisit = ({ round_id }) =>
  write(
    (body) => room.api.post(`/rounds/${round_id}/revisit`, body),
    "Ask again",
    "Ask again",
    box("Reason", "reason", true),
  );

const cancel = (round) =>
  confirmLoss(
    "Cancel this round?",
    "All who still owe an answer are skipped, and a revisit that awaits approval is dropped. " +
      "The answers so far are kept, and unsealed.",
    "End the round",
    () => room.api.post(`/rounds/${round.round_id}/cancel`),
  );

const downloadBrief = async ({ round_id }) =>
  download(`round-${round_id}.md`, await (await room.api.send("GET", `/rounds/${round_id}/brief`)).blob());

/** @returns {Part} */
function actionsPart(round) {
  const { council_id, decision_entry_id: decision, request_entry_id: request } = round;
  if (council_id)
    return {
      key: "council",
      draw: () => h("a", { href: `#thread=${council_id}` }, `This is a step of council ${council_id}`),
    };
  const closed = round.state === "closed";
  const convenes =
    round.convener_session_id === room.sessionId && round.convener_machine_id === room.machineId;
  const standsIn = !convenes && round.convener_gone && room.moderates;
  const decides = closed && (convenes || standsIn);
  const revisits = closed && convenes && round.revision <= round.max_revisits && !request;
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
          () => decideRound(round),
          !decision && "primary",
        ),
      revisits && action("Ask again", () => revisit(round)),
      action("Download the brief", () => downloadBrief(round)),
      cancels && action("Cancel the round", () => cancel(round)),
      decision && h("a", { href: `#entry=${decision}` }, "See the decision"),
    );
  return { key: "actions", shows: [standsIn, decides, revisits, cancels, decision], draw };
}

async function roundParts(id, { entry }) {
  const round = await room.api.get(`/rounds/${id}`);
  const { request_entry_id } = round;
  const parts = [];
  for (const each of [...round.earlier_revisions, round]) {
    const heading = [
      round.sealed ? "Sealed round" : "Round",
      round.revision > 1 && `, revision ${each.revision}`,
    ];
    parts.push(await answersPart(round, each, heading, entry));
  }
  const rule = (approved) =>
    room.api.send("POST", `/rounds/${id}/${approved ? "approve" : "refuse"}`, {
      query: { request_entry_id },
    });
  const request =
    request_entry_id &&
    requestPart({
      id: request_entry_id,
      title: [text(round.convener_title), " wants to ask again"],
      reason: await entry(request_entry_id),
      rule: room.moderates ? rule : undefined,
    });
  return [...parts, request, actionsPart(round)];
}

const KINDS = {
  round: { label: "Round", parts: roundParts },
  council: { label: "Council", parts: councilParts },
};

async function kindOf(id) {
  for (const kind of Object.keys(KINDS)) {
    const page = await room.api.get(`/${kind}s`, { before: id + 1, limit: 1 });
    if (page.entries[0]?.[`${kind}_id`] === id) return kind;
  }
  return null;
}

const load = serialWithRetry(async () => {
  const [shown, cache] = [panel, entries];
  if (shown.kind === undefined) shown.kind = await kindOf(shown.id);
  if (!shown.kind) return;
  async function entry(id) {
    if (!cache.has(id)) cache.set(id, await fetchEntry(id));
    return cache.get(id);
  }
  function choose(step) {
    shown.step = step;
    load();
  }
  const parts = await KINDS[shown.kind].parts(shown.id, { entry, step: shown.step, choose });
  // Meanwhile another thread may have been opened, or an answer redacted.
  if (cache === entries) draw(shown.kind, parts.filter(Boolean));
});

/** @param {keyof typeof KINDS} kind @param {Part[]} parts */
function draw(kind, parts) {
  const [log, place] = [byId("log"), byId("round")];
  const arrives = !place.firstChild;
  // The panel's arrival must not push away the message that a link has just opened.
  const pointing = arrives && log.querySelector(".pointed");
  const atEnd = isAtEnd();
  sync(
    place.firstChild ?? place.appendChild(h("section.round.stack", { "aria-label": KINDS[kind].label })),
    parts,
    (part) => part.key,
    (part) => part.draw(),
  );
  if (pointing) return revealRequest(pointing.id.replace("entry-", ""));
  if (!atEnd) return;
  // A round's news is at its end. A council's is at its top, where its gate and its path are.
  if (kind === "round") log.scrollTop = log.scrollHeight;
  else if (arrives) log.scrollTop = place.offsetTop;
}

// A link to a request leads on to where it is approved.
export const revealRequest = (entryId) => byId(`request-${entryId}`)?.scrollIntoView({ block: "nearest" });

export const refreshRound = () => panel.kind !== null && load();

export function rereadRound() {
  entries = new Map();
  refreshRound();
}

export function showRound(id) {
  panel = { id, kind: id ? undefined : null, step: undefined };
  byId("round").replaceChildren();
  rereadRound();
}
