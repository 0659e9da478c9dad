// What a draft would answer and whom it would ping. The relay decides, and this asks and shows.

import { ApiError, newId } from "../lib/api.js";
import { byId, control, h, show, sync, text } from "../lib/dom.js";
import { learnNames, nameOf, room } from "./context.js";
import { aimedAt, box, draftFor, isOpen, open, save } from "./drafts.js";
import { loaded } from "./loaded.js";
import { drawNow, view } from "./state.js";

/** @import { Draft } from "./drafts.js" */

const MOST_NAMES = 8;
// A task's keyword, or any word before a colon, can change what a message does.
const TELLING = /^.{0,20}(take|block|finish|drop)[^]{0,40}|^[^:：\n]{1,20}[:：]/iu;

/** The protocol lets no answer require one in turn, so such a reply is a question. @param {Draft} draft */
export const answered = (draft) => (draft.required ? null : draft.reply);

/**
 * What the relay needs of a draft to foresee its effect.
 * @param {Draft} draft @param {number | null | undefined} threadId
 * @returns {Api.Intent}
 */
export function intentOf(draft, threadId) {
  const entry_id = answered(draft);
  return {
    thread: threadId ?? undefined,
    ...(entry_id ? { entry_id } : { to: draft.ping, reply_required: draft.required }),
    beginning: draft.content.trimStart().match(TELLING)?.[0],
    idempotency_key: (draft.tried && draft.key) || undefined,
  };
}

/** @param {Api.Intent} intent */
export async function fetchPreview(intent) {
  const found = await room.api.post(`${room.own}/preview`, intent);
  learnNames(found.owed);
  return found;
}

/** @returns {{ intent: Api.Intent, era: number } | false} */
function asked() {
  // While it is being sent, nobody need ask whether it has arrived.
  const draft = { ...aimed(), tried: box.draft.tried && !box.sending };
  return box.threadId !== undefined && { intent: intentOf(draft, box.threadId), era: box.era };
}

export const preview = loaded("preview", {
  key: asked,
  /** @returns {Promise<Api.Preview & { era: number }>} */
  async read({ intent, era }) {
    try {
      return { ...(await fetchPreview(intent)), era };
    } catch (error) {
      if (!(error instanceof ApiError) || error.passing) throw error;
      // A name that was given up cannot write, and its machine may still watch the room.
      return { owed: [], refusal: error.message, era };
    }
  },
  staleOn: {
    entry: (entry) => entry.thread_id === box.threadId || entry.author_session_id === room.sessionId,
    reply: true,
    redaction: true,
    room: true,
    presence: true,
  },
});

/** What is owed in the thread, which holds for any draft. @returns {Pick<Api.Preview, "owed" | "obvious">} */
const questions = () => (preview.last?.era === box.era ? preview.last : { owed: [] });

/**
 * The first keystroke makes this the draft's own, so a question that comes later cannot take its answer.
 * @returns {Draft}
 */
export const aimed = () => (box.draft.key ? box.draft : { ...box.draft, reply: questions().obvious ?? null });

/** @param {Partial<Draft>} changes */
export function change(changes) {
  if (box.failure && isOpen(box.failure.slot)) box.failure = null;
  save(box.slot, { ...aimed(), key: box.draft.key ?? newId(), edited: box.draft.tried, ...changes });
}

/** @param {number | null} reply */
export function answer(reply) {
  const unasked = reply || box.draft.reply ? { ping: [], required: false } : {};
  change({ reply, comment: !reply, ...unasked });
}

/** @param {number} entryId */
export function replyTo(entryId) {
  const own = draftFor(entryId);
  // Text that answers nothing yet is taken along. Text for another message stays with that.
  if (own) open(own, box.draft);
  else if (box.draft.reply || box.draft.tried || box.sending) open(null, aimedAt(entryId));
  else answer(entryId);
  drawNow();
  control(byId("composer"), "content").focus();
}

/** @param {Draft} draft @param {Pick<Api.Preview, "owed">} found */
export const mustChoose = (draft, { owed } = questions()) =>
  owed.length > 0 && !(draft.reply || draft.comment || draft.required || draft.ping.length);

/** The entry that the open draft is in answer to. */
export const inAnswerTo = () =>
  aimed().reply ?? (mustChoose(aimed()) ? null : preview.value?.effect?.answers);

/** @param {Draft} draft @param {Api.Forecast} effect */
function describe(draft, { counts_as, answers, ping }) {
  const asksBack = `Asks about #${draft.reply}, and answers nothing.`;
  const plain = !draft.reply ? "Answers nothing." : draft.required ? asksBack : `Replies to #${draft.reply}.`;
  const what = {
    message: answers ? `Answers #${answers}.` : plain,
    answer: `Counts as your one answer to the round's question, #${answers}.`,
    sealed_answer: `Counts as your one sealed answer to #${answers}.`,
    late_answer: "Is an answer that comes too late to count.",
    correction: `${plain} Corrects the council, whose next steps will quote it.`,
    take: "Takes this task.",
    block: "Marks this task as blocked.",
    finish: "Finishes this task, for its requester to review.",
    drop: "Drops this task, so that it is open again.",
  }[counts_as];
  const left = questions().owed.flatMap((each) => (each.entry_id === answers ? [] : `#${each.entry_id}`));
  const rest = [
    ping.length > MOST_NAMES ? ` and ${ping.length - MOST_NAMES} more` : "",
    draft.required ? ", who must reply." : ".",
    left.length ? ` You will still owe a reply to ${left.join(", ")}.` : "",
  ];
  const names = ping.slice(0, MOST_NAMES).map(nameOf).sort().join(", ") || "nobody";
  return { before: `${what} Pings `, names, after: rest.join("") };
}

/** @returns {{ stops?: boolean, refusal?: string, before?: string, names?: string, after?: string }} */
function effectLine() {
  const [draft, found] = [aimed(), preview.value];
  if (mustChoose(draft)) return { stops: true, before: "Choose what this message answers." };
  if (!found) return { before: "Checking whom this pings…" };
  if (!found.effect) return { stops: true, refusal: found.refusal };
  return { refusal: found.task_refusal && `${found.task_refusal} `, ...describe(draft, found.effect) };
}

/** @param {{ value: number | string, label: string, name?: string }} choice */
function drawChoice({ value, label, name }) {
  const words = name ? [`Answer #${value} from `, text(name), ": ", text(label)] : label;
  return h("label.check", {}, h("input", { type: "radio", name: "answers", value }), h("span", {}, words));
}

view(() => {
  const draft = aimed();
  /** @type {Parameters<typeof drawChoice>[0][]} */
  const choices = questions().owed.map((each) => ({
    value: each.entry_id,
    label: each.summary,
    name: nameOf(each.author_session_id),
  }));
  if (draft.reply && !choices.some((each) => each.value === draft.reply))
    choices.push({ value: draft.reply, label: `Reply to #${draft.reply}` });
  byId("answers").hidden = !choices.length;
  if (choices.length) choices.push({ value: "none", label: "Comment, and answer nothing" });
  sync(byId("answers"), choices, (each) => each.value, drawChoice);
  for (const radio of byId("answers").querySelectorAll("input"))
    radio.checked = !mustChoose(draft) && radio.value === String(draft.reply ?? "none");
  show(byId("effect"), effectLine(), ({ stops, refusal, before, names, after }) =>
    h(stops ? "span.owing" : "span.muted", {}, refusal && text(refusal), before, names && text(names), after),
  );
});
