// The round of the open thread, if it has one: filling up, then its answers side by side.

import { newId } from "./api.js";
import { action, check, dialog, field } from "./dialogs.js";
import { badge, byId, counted, download, h, sync, time } from "./dom.js";
import { fullName, room, serialWithRetry } from "./room-context.js";
import { STATES, fetchEntry, markdown } from "./room-entry.js";
import { drawFiles } from "./room-files.js";
import { readWhenShown } from "./room-reading.js";

const OUTCOMES = { complete: "good", partial: "warn", blocked: "bad" };

let threadId = null;
let answers = new Map();

function drawSeat(round, revision, seat) {
  const [words, tone] = STATES[seat.state];
  const skip = () => room.api.post(`/rounds/${round.round_id}/skip`, { member: seat.session_id });
  const answer = answers.get(seat.reply_entry_id);
  const sealed = seat.state === "replied" && revision.state === "open" && round.sealed;
  return h(
    "li.card.stack",
    {},
    h(
      "div.row.small",
      {},
      fullName(seat.machine_name, seat.title),
      badge(seat.skipped ? "skipped" : words, tone),
      seat.over_limit && badge(`${seat.words} words, over the limit`, "warn"),
      tone === "warn" &&
        (round.moderates || round.convenes) &&
        action("Skip", skip, "quiet", { "aria-label": `Skip ${seat.title}` }),
    ),
    answer
      ? [markdown(answer), drawFiles(answer)]
      : sealed && h("p.muted", {}, "Sealed until the round closes."),
  );
}

function drawRevision(round, revision) {
  const answered = revision.members.filter((seat) => seat.state === "replied").length;
  const outcome = badge(revision.outcome ?? "open", OUTCOMES[revision.outcome] ?? "accent");
  if (revision.outcome)
    readWhenShown(outcome, { round: { round_id: round.round_id, revision: revision.revision } });
  return h(
    "div.stack",
    {},
    h(
      "div.row",
      {},
      h(
        "h3",
        {},
        round.sealed ? "Sealed round" : "Round",
        round.revision > 1 && `, revision ${revision.revision}`,
      ),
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
      revision.members.map((seat) => drawSeat(round, revision, seat)),
    ),
  );
}

function asConvener(round, what, title, confirm, ...body) {
  const idempotency_key = newId();
  async function submit(form) {
    const given = Object.fromEntries([...form].filter(([, value]) => value.trim()));
    await room.renew();
    await room.api.post(`/rounds/${round.round_id}/${what}`, {
      ...given,
      session_id: room.sessionId,
      idempotency_key,
    });
  }
  return dialog({ title, body, confirm, submit });
}

function drawRound(round) {
  const path = `/rounds/${round.round_id}`;
  const box = (label, name, required) => field(label, name, { rows: 3, required }, "textarea");
  const revisit = () => asConvener(round, "revisit", "Ask again", "Ask again", box("Reason", "reason", true));
  const decide = () =>
    asConvener(
      round,
      "decision",
      "Record the decision",
      "Record",
      box("Decision", "decision", true),
      box("Dissent", "dissent"),
    );
  const brief = async () =>
    download(`round-${round.round_id}.md`, await (await room.api.send("GET", `${path}/brief`)).blob());
  const mine = round.state === "closed" && round.convenes;
  return h(
    "section.round.stack",
    { "aria-label": "Round" },
    [...round.earlier_revisions, round].map((revision) => drawRevision(round, revision)),
    round.request_entry_id &&
      h(
        "p.notice.row",
        {},
        h("a", { href: `#entry=${round.request_entry_id}` }, "A revisit awaits a moderator's approval."),
        round.moderates && [
          action("Approve", () => room.api.post(`${path}/approve`), "primary"),
          action("Refuse", () => room.api.post(`${path}/refuse`)),
        ],
      ),
    h(
      "div.row",
      {},
      mine &&
        (round.decision_entry_id
          ? action("Change the decision", decide)
          : action("Record the decision", decide, "primary")),
      mine && round.revision <= round.max_revisits && !round.request_entry_id && action("Ask again", revisit),
      action("Download the brief", brief),
      round.decision_entry_id && h("a", { href: `#entry=${round.decision_entry_id}` }, "See the decision"),
    ),
  );
}

export const refreshRound = serialWithRetry(async () => {
  const [asked, cache] = [threadId, answers];
  const page = asked && (await room.api.get("/rounds", { before: asked + 1, limit: 1 }));
  const round = page?.entries[0]?.round_id === asked && asked && (await room.api.get(`/rounds/${asked}`));
  const seats = round ? [...round.earlier_revisions, round].flatMap((revision) => revision.members) : [];
  const wanted = seats.map((seat) => seat.reply_entry_id).filter(Boolean);
  for (const id of wanted) if (!cache.has(id)) cache.set(id, await fetchEntry(id));
  // Meanwhile another thread may have been opened, or an answer redacted.
  if (cache !== answers) return;
  const seen = {
    moderates: room.moderates,
    convenes: round?.convener_session_id === room.sessionId,
    texts: wanted.map((id) => answers.get(id)?.content),
  };
  const log = byId("log");
  // The panel's arrival must not push away the message that a link has just opened.
  const pointing = !byId("round").firstChild && log.querySelector(".pointed");
  const atEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 40;
  sync(byId("round"), round ? [{ ...round, ...seen }] : [], (each) => each.round_id, drawRound);
  if (atEnd && round && !pointing) log.scrollTop = log.scrollHeight;
});

export function rereadRound() {
  answers = new Map();
  refreshRound();
}

export function showRound(id) {
  threadId = id;
  byId("round").replaceChildren();
  rereadRound();
}

export function openRound() {
  const idempotency_key = newId();
  async function submit(form) {
    await room.renew();
    const round = await room.api.post(`${room.own}/rounds`, {
      idempotency_key,
      content: form.get("content"),
      to: form.getAll("members"),
      sealed: form.has("sealed"),
      revisit_needs_approval: form.has("approval"),
      deadline_seconds: Number(form.get("minutes")) * 60,
      max_words: Number(form.get("words")) || undefined,
    });
    location.hash = `thread=${round.round_id}`;
  }
  const member = (each) =>
    check(fullName(each.machine_name, each.title), "members", { value: each.session_id });
  const body = [
    field("Question", "content", { rows: 3, required: true }, "textarea"),
    h(
      "fieldset",
      {},
      h("legend", {}, `Members, of ${counted(room.others.length, "other")} present`),
      room.others.map(member),
    ),
    h(
      "div.row",
      {},
      field("Minutes to answer", "minutes", {
        type: "number",
        min: 1,
        max: 10080,
        value: 10,
        required: true,
      }),
      field("Word limit", "words", { type: "number", min: 1, max: 100000 }),
    ),
    check("Seal the answers until the round closes", "sealed", { checked: true }),
    check("A moderator must approve each revisit", "approval"),
  ];
  return dialog({ title: "Open a round", body, confirm: "Open the round", submit });
}
