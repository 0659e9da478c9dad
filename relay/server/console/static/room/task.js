// How a task stands: above its thread, and in the parts that its card on the board shares.

import { ApiError } from "../lib/api.js";
import { badge, byId, h, show, text } from "../lib/dom.js";
import { place } from "./address.js";
import { nameOf, room } from "./context.js";
import { loaded } from "./loaded.js";
import { drawNow, slice, view } from "./state.js";
import { drawTaskActions } from "./task-actions.js";

// A holder goes away and comes back with no event.
export const TASKS_STALE = /** @type {const} */ ({
  staleOn: { entry: true, redaction: true, presence: true, room: true },
  everyMs: 15_000,
  restMs: 700,
});

const threads = slice("task threads", { notATask: /** @type {number | null} */ (null) });

const open = loaded("task", {
  key: () => place.threadId !== threads.notATask && place.threadId,
  async read(taskId) {
    try {
      return await room.api.get(`/tasks/${taskId}`, { viewer: room.sessionId });
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 404)) throw error;
      threads.notATask = taskId;
    }
  },
  ...TASKS_STALE,
});

/** All that a task's drawing depends on. @param {Api.Task} task */
export function taskAsShown(task) {
  /** @param {string | undefined} id @param {string | null} name */
  const called = (id, name) =>
    id && room.sessions.some((each) => each.session_id === id) ? nameOf(id) : name;
  return {
    ...task,
    holder: called(task.holder_session_id, task.holder),
    requester: called(task.requester_session_id, task.requester) ?? "",
  };
}

/** @param {Api.Task} task */
export function drawStatus({ status, concern, state, waits_for }) {
  if (concern) return badge(status, concern === "review" ? "accent" : "warn");
  return badge(waits_for.length ? state : status, state === "done" ? "good" : undefined);
}

/** @param {Api.Task} task */
export function drawHolder({ state, holder, holder_attention }) {
  if (holder === null) return state === "open" && h("span.muted", {}, "Anybody may take it");
  const lead =
    { offered: "Offered to ", done: "Done by ", cancelled: "Was with " }[String(state)] ?? "Held by ";
  const isAway = holder_attention === "away" && holder !== "you" && ["offered", "working"].includes(state);
  return h("span.muted", {}, lead, h("span.name", {}, text(holder)), isAway && ", away");
}

/** @param {Api.Task} task */
export const drawWaits = ({ waits_for }) =>
  waits_for.length > 0 &&
  h(
    "span.muted",
    {},
    "Waits for ",
    waits_for.map((id, at) => [at > 0 && ", ", h("a", { href: `#thread=${id}` }, `#${id}`)]),
  );

/** The result, or why it has stopped. @param {Api.Task} task */
export const drawNote = ({ note }) => note && h("p.small.two-lines", {}, text(note));

async function changed() {
  await open.reload();
  drawNow();
  if (document.activeElement === document.body) byId("task").focus();
}

/** @param {Api.Task} task */
const drawBanner = (task) => [
  h(
    "div.row.small",
    {},
    h("strong", {}, `Task #${task.task_id}`),
    drawStatus(task),
    drawHolder(task),
    drawWaits(task),
    drawTaskActions(task, 2, changed),
  ),
  task.concern && drawNote(task),
];

view(() => {
  byId("task").hidden = !open.value;
  show(byId("task"), open.value && taskAsShown(open.value), (task) => task && drawBanner(task));
});
