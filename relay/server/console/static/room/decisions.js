// The room's decisions, with the advice of councils that awaits one, and recording one.

import { newId } from "../lib/api.js";
import { action, dialog, field } from "../lib/dialogs.js";
import { badge, h, text, time } from "../lib/dom.js";
import { room } from "./context.js";
import { keptCurrent } from "./redaction.js";

const PAGE = 20;

export const box = (label, name, required) => field(label, name, { rows: 3, required }, "textarea");

/** A form whose text is stored once, however often `send` is tried. */
export function write(send, title, confirm, ...body) {
  const idempotency_key = newId();
  async function submit(form) {
    const given = Object.fromEntries([...form].filter(([, value]) => value.trim()));
    await room.renew();
    await send({ ...given, session_id: room.sessionId, idempotency_key });
  }
  return dialog({ title, body, confirm, submit });
}

async function decide(path, send) {
  const id = (await room.api.get(path)).decision_entry_id;
  const boxes = [box("Decision", "decision", true), box("Dissent", "dissent", false)];
  // A box shows its default only until someone types in it.
  async function read() {
    const present = id && (await room.api.get("/decisions", { before: id + 1, limit: 1 })).entries[0];
    for (const area of boxes.map((each) => each.querySelector("textarea")))
      area.defaultValue = (present?.entry_id === id && present?.[area.name]) || "";
  }
  const title = id ? "Change the decision" : "Record the decision";
  return keptCurrent(read, () => write(send, title, "Record", boxes));
}

export const decideRound = ({ round_id }) =>
  decide(`/rounds/${round_id}`, (body) => room.api.post(`/rounds/${round_id}/decision`, body));

export const decideCouncil = ({ council_id }) =>
  decide(`/councils/${council_id}`, (body) => room.api.post(`/councils/${council_id}/decision`, body));

const drawDecision = (each) =>
  h(
    "li.card.stack",
    {},
    h(
      "div.row.small",
      {},
      h(
        "a",
        { href: `#entry=${each.entry_id}`, onclick: (event) => event.target.closest("dialog").close() },
        text(each.title),
      ),
      each.advice ? badge("advice, not decided", "warn") : each.superseded && badge("superseded"),
      h("span.end.muted", {}, text(each.author_title), " · ", time(each.created_at)),
    ),
    h("p.as-typed", {}, text(each.decision)),
    each.dissent && h("p.as-typed.muted", {}, "Dissent: ", text(each.dissent)),
  );

export function showDecisions() {
  const list = h("ul.plain.stack", { "aria-label": "Decisions" });
  const none = h("p.muted", {}, "No decisions yet.");
  let pages = 1;
  const older = action("Older decisions", () => read(++pages), "quiet");
  async function read(count = pages) {
    const found = [];
    let more = true;
    while (more && count--) {
      const page = await room.api.get("/decisions", { limit: PAGE, before: found.at(-1)?.entry_id });
      found.push(...page.entries);
      more = page.has_more;
    }
    list.replaceChildren(...found.map(drawDecision));
    [none.hidden, older.hidden] = [found.length > 0, !more];
  }
  return keptCurrent(
    () => read(),
    () => dialog({ title: "Decisions", body: [list, none, older] }),
  );
}
