// The room's decisions, with the advice of councils that awaits one, and recording one on any thread.

import { newId } from "../lib/api.js";
import { action, dialog, field, typed } from "../lib/dialogs.js";
import { badge, h, text, time } from "../lib/dom.js";
import { room } from "./context.js";
import { keptCurrent } from "./redaction.js";

const PAGE = 20;

/** @param {string} label @param {string} name @param {boolean} required */
export const box = (label, name, required) => field(label, name, { rows: 3, required }, "textarea");

/**
 * A form whose text is stored once, however often `send` is tried.
 * @param {(form: FormData, sender: { session_id: string, idempotency_key: string }) => Promise<unknown>} send
 * @param {string} title @param {string} confirm @param {import("../lib/dom.js").Child} body
 */
export function write(send, title, confirm, body) {
  const idempotency_key = newId();
  /** @param {FormData} form */
  async function submit(form) {
    await room.renew();
    await send(form, { session_id: room.sessionId, idempotency_key });
  }
  return dialog({ title, body, confirm, submit });
}

/** @param {number} threadId A round's or a council's too. */
export function decide(threadId) {
  const boxes = { decision: box("Decision", "decision", true), dissent: box("Dissent", "dissent", false) };
  let isDecided = false;
  // A box shows its default only until someone types in it.
  async function read() {
    const [present] = (await room.api.get("/decisions", { thread_id: threadId, limit: 1 })).entries;
    isDecided = Boolean(present);
    for (const name of /** @type {const} */ (["decision", "dissent"]))
      boxes[name].querySelector("textarea")?.replaceChildren(present?.[name] ?? "");
  }
  /** @type {Parameters<typeof write>[0]} */
  const send = (form, sender) =>
    room.api.post(`/threads/${threadId}/decision`, {
      ...sender,
      decision: typed(form, "decision"),
      dissent: typed(form, "dissent").trim() ? typed(form, "dissent") : undefined,
    });
  return keptCurrent(read, () =>
    write(send, `${isDecided ? "Change" : "Record"} the decision`, "Record", Object.values(boxes)),
  );
}

/** @param {Api.Decision} each */
const drawDecision = (each) =>
  h(
    "li.card.stack",
    {},
    h(
      "div.row.small",
      {},
      h(
        "a",
        { href: `#entry=${each.entry_id}`, onclick: () => document.querySelector("dialog")?.close() },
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
    /** @type {Api.Decision[]} */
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
