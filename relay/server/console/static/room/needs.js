// What waits for this browser's machine and keys, in all their rooms.

import { ApiError, client } from "../lib/api.js";
import { badge, byId, h, show, sync, text, time } from "../lib/dom.js";
import { addressAs, credentials, forgetKey } from "../lib/storage.js";
import { place } from "./address.js";
import { notifyOfNew } from "./browser-notices.js";
import { loaded } from "./loaded.js";
import { drawNow, slice, view, watch } from "./state.js";
import { setTitle } from "./title.js";

// Only the open room sends events, so the others are asked about. A hidden tab asks too, for its notices.
const EVERY_MS = 15_000;
const KINDS = /** @type {const} */ ({
  paused: ["Paused", "bad"],
  approval: ["Approval", "accent"],
  task: ["Task", "accent"],
  question: ["Question", "warn"],
});

// Each credential's latest answer, which stands while the relay is away.
const { answers } = slice("needs by credential", {
  answers: /** @type {Map<string, Api.Needs>} */ (new Map()),
});

/** @param {string} credential */
async function read(credential) {
  try {
    answers.set(credential, await client(credential).get("/relay/v1/needs"));
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    if (!error.passing) answers.delete(credential);
    if (error.status === 401) forgetKey(credential);
  }
}

const needs = loaded("needs", {
  async read() {
    await Promise.all(credentials().map(read));
    const all = credentials().flatMap((credential) => answers.get(credential) ?? []);
    const entries = all.flatMap((each) => each.entries);
    return { entries, count: `${entries.length}${all.some((each) => each.has_more) ? "+" : ""}` };
  },
  staleOn: { entry: true, reply: true, redaction: true, round: true, room: true },
  restMs: 500,
});

export const refreshNeeds = needs.reload;
setInterval(refreshNeeds, EVERY_MS);
document.addEventListener("visibilitychange", () => document.hidden || refreshNeeds());

/** @param {Api.Need} need */
const keyOf = (need) => `${need.kind} ${need.entry_id} ${need.session_id}`;
/** A task's actions are above its thread. @param {Api.Need} need */
const addressOf = (need) => `${addressAs(need.room_id, need.session_id)}#entry=${need.entry_id}`;
/** @param {Api.Need} need */
const verbOf = (need) => (need.returned ? "returns a task to" : need.task_id ? "offers a task to" : "asks");

/** @param {Api.Need} need */
function asNotice(need) {
  const isAsked = need.kind === "question";
  const what = isAsked ? `${need.author_title} ${verbOf(need)} ${need.name}` : KINDS[need.kind][0];
  return {
    key: keyOf(need),
    title: `${what} in ${need.room_name}`,
    body: need.summary,
    href: addressOf(need),
  };
}

/** A long title would hide what a task needs. @param {Api.Need} need */
function labelOf({ kind, task_id, concern }) {
  if (!concern) return KINDS[task_id ? "task" : kind];
  if (concern === "review") return /** @type {const} */ (["Task to review", "accent"]);
  return /** @type {const} */ ([concern === "blocked" ? "Task blocked" : "Task stalled", "warn"]);
}

/** @param {Api.Need} need */
function drawNeed(need) {
  const [label, tone] = labelOf(need);
  const author = need.kind === "question" && [text(need.author_title), ` ${verbOf(need)} `];
  return h(
    "li",
    {},
    h(
      "a.item",
      { href: addressOf(need) },
      h("span.row.small.muted", {}, badge(label, tone), h("span.end", {}, time(need.created_at))),
      h("strong.clip", {}, text(need.summary)),
      h("span.small.muted.clip", {}, author || "For ", text(need.name), " in ", text(need.room_name)),
    ),
  );
}

function inWords() {
  const { count = "0" } = needs.value ?? {};
  return count === "0" ? "" : `${count} ${count === "1" ? "needs" : "need"} you`;
}

watch(inWords, (words) => setTitle({ needs: words }));
watch(
  () => needs.value?.entries.map(asNotice),
  (notices) => notices && notifyOfNew(notices),
);

// A page that may hide the list has a button for it.
const button = document.getElementById("to-needs");
button?.addEventListener("click", () => {
  place.pane = "threads";
  drawNow();
  byId("needs").toggleAttribute("open", true);
  byId("needs-list").querySelector("a")?.focus();
});

view(() => {
  if (!needs.value || !byId("needs")) return;
  const { entries, count } = needs.value;
  byId("needs").hidden = !entries.length;
  show(byId("needs-title"), `Needs you · ${count}`, String);
  sync(byId("needs-list"), entries, keyOf, drawNeed);
  if (!button) return;
  button.hidden = !entries.length;
  show(button, inWords(), String);
});
