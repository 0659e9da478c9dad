// The room's tasks, in a column for each state. A column shows one page, however many it has.

import { action } from "../lib/dialogs.js";
import { byId, h, show, sync, text, time } from "../lib/dom.js";
import { place, route } from "./address.js";
import { room } from "./context.js";
import { loaded } from "./loaded.js";
import { drawNow, slice, view, watch } from "./state.js";
import { addTask, drawTaskActions } from "./task-actions.js";
import { drawHolder, drawNote, drawStatus, drawWaits, TASKS_STALE, taskAsShown } from "./task.js";

/** @typedef {Api.TaskColumn["name"]} Name */

/** @type {[Name, string][]} */
const COLUMNS = [
  ["open", "Open"],
  ["offered", "Offered"],
  ["working", "Working"],
  ["blocked", "Blocked"],
  ["review", "In review"],
  ["ended", "Finished"],
];

// For each column, the cursors that led to the page that it shows.
const board = slice("board", { trails: /** @type {Partial<Record<Name, number[]>>} */ ({}) });

route("board", "board");

const columns = loaded("task columns", {
  key: () =>
    place.pane === "board" && Object.fromEntries(COLUMNS.map(([name]) => [name, board.trails[name]?.at(-1)])),
  read: async (cursors) =>
    (await room.api.get("/task-columns", { ...cursors, viewer: room.sessionId })).columns,
  ...TASKS_STALE,
});

// The tasks of a later page may all have moved on.
watch(
  () => columns.value?.find(({ name, tasks }) => board.trails[name]?.length && !tasks.length)?.name,
  (name) => name && (board.trails = { ...board.trails, [name]: [] }),
);

/** A card that has changed is in another column, and the focus follows it. @param {number} taskId */
async function follow(taskId) {
  await columns.reload();
  drawNow();
  if (document.activeElement === document.body) document.getElementById(`task-${taskId}`)?.focus();
}

/** @param {Api.Task} task */
function drawCard(task) {
  const { task_id, concern, state } = task;
  const saysMore = concern ? concern !== state : state === "cancelled";
  return h(
    "li.card",
    {},
    h("a.two-lines", { id: `task-${task_id}`, href: `#thread=${task_id}` }, text(task.title)),
    saysMore && drawStatus(task),
    concern && drawNote(task),
    h("div.row.small", {}, drawHolder(task), drawWaits(task)),
    h(
      "div.row.small",
      {},
      h("span.muted", {}, `#${task_id} · `, time(task.changed_at)),
      drawTaskActions(task, 1, () => follow(task_id)),
    ),
  );
}

/** @param {Name} name @param {string} label */
function addColumn(name, label) {
  const count = h("span.muted");
  const heading = h("h3", { id: `column-${name}`, tabindex: "-1" }, `${label} `, count);
  const [cards, pages] = [h("ul.plain"), h("div.row")];
  const section = h("section.column", { "aria-labelledby": heading.id }, heading, cards, pages);
  // Where the columns are stacked, the last is far down.
  const jump = action(label, () => [section.scrollIntoView(), heading.focus()], "quiet");
  byId("board").append(section);
  byId("to-columns").append(jump);

  /** @param {string} word @param {number[]} trail */
  function turn(word, trail) {
    function run() {
      board.trails = { ...board.trails, [name]: trail };
      section.scrollIntoView();
      heading.focus();
    }
    return action(word, run, "quiet", { "aria-label": `${word}: ${label}` });
  }

  view(() => {
    // The page before stays while the next is read, so that nothing jumps.
    const column = columns.last?.find((each) => each.name === name);
    const trail = board.trails[name] ?? [];
    const isVacant = !column?.count;
    jump.hidden = isVacant;
    if (!column) return;
    const counted = `${column.count.toLocaleString("en")}${column.count_is_cut ? "+" : ""}`;
    section.classList.toggle("vacant", isVacant);
    show(count, counted, String);
    show(jump, `${label} ${counted}`, String);
    sync(cards, column.tasks.map(taskAsShown), (task) => task.task_id, drawCard);
    show(pages, { trail, next: column.next }, ({ next }) => [
      trail.length > 0 && turn("Newer", trail.slice(0, -1)),
      next && turn("Older", [...new Set([...trail, next])]),
    ]);
  });
}

for (const [name, label] of COLUMNS) addColumn(name, label);

async function add() {
  const task = await addTask();
  if (!task) return;
  board.trails = {};
  drawNow();
  // Not awaited, since the button ignores a press until this returns.
  follow(task.task_id);
}

byId("board-actions").append(action("New task", add, "primary"));
// It is an address, so that Back leads from a task's thread to the board.
byId("to-board").addEventListener("click", () => (location.hash = "board"));

view(() => {
  const hasTasks = columns.last?.some((column) => column.count > 0);
  byId("board").hidden = !hasTasks;
  byId("no-tasks").hidden = hasTasks !== false;
});
