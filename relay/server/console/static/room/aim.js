// What a draft would answer and whom it would ping. The relay decides, and this asks and shows.

import { byId, fill, h, sync, text } from "../lib/dom.js";
import { learnNames, nameOf, room, withNames } from "./context.js";
import { quote } from "./quote.js";

const MOST_NAMES = 8;
// A task's keyword, or any word before a colon, can change what a message does.
const TELLING = /^.{0,20}(take|block|finish|drop)[^]{0,40}|^[^:：\n]{1,20}[:：]/iu;

/** What the relay needs of a draft to foresee its effect. */
export const intentOf = (draft, threadId) => ({
  thread: threadId ?? undefined,
  ...(draft.reply ? { entry_id: draft.reply } : { to: draft.ping, reply_required: draft.required }),
  beginning: draft.content.trimStart().match(TELLING)?.[0],
  idempotency_key: draft.tried ? draft.key : undefined,
});

export async function fetchPreview(intent) {
  const preview = await room.api.post(`${room.own}/preview`, intent);
  learnNames(preview.owed);
  return preview;
}

export const mustChoose = (draft, preview) =>
  preview.owed.length > 0 && !(draft.reply || draft.comment || draft.required || draft.ping.length);

function whom(ping) {
  const names = ping.slice(0, MOST_NAMES).map(nameOf).sort().join(", ") || "nobody";
  return [text(names), ping.length > MOST_NAMES && ` and ${ping.length - MOST_NAMES} more`];
}

function describe(draft, { effect, owed, task_refusal }) {
  const { counts_as, answers, ping } = effect;
  const plain = draft.reply ? `Replies to #${draft.reply}.` : "Answers nothing.";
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
  const left = owed.filter((each) => each.entry_id !== answers).map((each) => `#${each.entry_id}`);
  return [
    task_refusal && [text(task_refusal), " "],
    `${what} Pings `,
    whom(ping),
    !draft.reply && draft.required ? ", who must reply." : ".",
    left.length > 0 && ` You will still owe a reply to ${left.join(", ")}.`,
  ];
}

function drawChoice({ value, label, name }) {
  const words = name ? [`Answer #${value} from `, text(name), ": ", text(label)] : label;
  return h(
    "label.check",
    {},
    h("input", { type: "radio", name: "answers", value }),
    h("span.clip", {}, words),
  );
}

/** @param {boolean} current Whether `preview` is of this very draft. If not, only its questions hold. */
export function drawAim(draft, preview, current) {
  const choices = preview.owed.map((each) => ({
    value: each.entry_id,
    label: each.summary,
    name: nameOf(each.author_session_id),
  }));
  if (draft.reply && !choices.some((each) => each.value === draft.reply))
    choices.push({ value: draft.reply, label: `Reply to #${draft.reply}` });
  byId("answers").hidden = !choices.length;
  if (choices.length) choices.push({ value: "none", label: "Comment, and answer nothing" });
  sync(byId("answers"), choices, (each) => each.value, drawChoice);
  const unclear = mustChoose(draft, preview);
  for (const radio of byId("answers").querySelectorAll("input"))
    radio.checked = !unclear && radio.value === String(draft.reply ?? "none");

  quote(draft.reply ?? ((current && !unclear && preview.effect?.answers) || null));

  const refused = current && !unclear && preview.refusal;
  /** @type {any} */
  let words = "Checking whom this pings…";
  if (unclear) words = "Choose what this message answers.";
  else if (current) words = refused ? text(withNames(refused)) : describe(draft, preview);
  const line = h(unclear || refused ? "span.owing" : "span.muted", {}, words);
  // A screen reader says it again whenever it is replaced.
  if (line.textContent !== byId("effect").textContent) fill(byId("effect"), line);
}
