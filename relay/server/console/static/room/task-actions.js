// Adding a task and changing one. The relay says which changes this viewer may make.

import { newId } from "../lib/api.js";
import { action, dialog, field, toast, typed } from "../lib/dialogs.js";
import { h, show } from "../lib/dom.js";
import { menu } from "../lib/menu.js";
import { room } from "./context.js";
import { loaded } from "./loaded.js";
import { view } from "./state.js";
import { fileChooser } from "./uploads.js";

/** @typedef {Api.TaskChange["action"]} Action */

/** @type {Record<Action, { label: string, asks?: string, optional?: true, danger?: true }>} */
const ACTIONS = {
  take: { label: "Take" },
  accept: { label: "Accept" },
  finish: { label: "Finish", asks: "The result" },
  block: { label: "Block", asks: "What you need" },
  return: { label: "Return", asks: "What its holder should know or change" },
  drop: { label: "Drop", asks: "Why you give it up" },
  assign: { label: "Assign", asks: "A note (optional)", optional: true },
  cancel: { label: "Cancel task", asks: "Why (optional)", optional: true, danger: true },
};

/** @param {number[]} ids */
const numbered = (ids) => ids.map((id) => `#${id}`).join(", ");

/** @param {string} written */
function taskNumbers(written) {
  const words = written.split(/[\s,;#]+/).filter(Boolean);
  const wrong = words.find((word) => !/^[1-9]\d{0,14}$/.test(word));
  if (wrong) throw new Error(`"${wrong}" is no task's number. Under "Waits for", write them as #12, #14.`);
  return [...new Set(words.map(Number))];
}

/** @param {string} [holderId] A task that has a holder cannot be given back to anybody. */
function assigneeField(holderId) {
  const names = room.sessions.toSorted((a, b) => a.display_name.localeCompare(b.display_name));
  return field(
    "Assign to",
    "to",
    {},
    "select",
    !holderId && new Option("Anybody may take it", ""),
    names.map(({ session_id, display_name, about }) =>
      h(
        "option",
        { value: session_id, selected: session_id === holderId },
        display_name,
        session_id === room.sessionId && " (you)",
        about && ` · ${about.slice(0, 60)}`,
      ),
    ),
  );
}

/**
 * Any task's number can be typed, and the latest can be picked by title. Call `stop` when it is gone.
 * @param {Api.Task} [task]
 */
function waitsForField(task) {
  const input = h("input", {
    name: "after",
    value: numbered(task?.waits_for ?? []),
    placeholder: "#12, #14",
  });
  const picker = h("select", { "aria-label": "Pick a task to wait for" });
  picker.addEventListener("change", () => {
    input.value = [input.value.trim(), picker.value].filter(Boolean).join(", ");
    picker.value = "";
  });
  const latest = loaded("tasks to wait for", {
    read: () => room.api.get("/task-columns"),
    staleOn: { redaction: true },
  });
  const endView = view(() => {
    const others = (latest.value?.columns ?? [])
      .flatMap((column) => (column.name === "ended" ? [] : column.tasks))
      .filter((each) => each.task_id !== task?.task_id)
      .sort((a, b) => b.task_id - a.task_id);
    picker.disabled = !others.length;
    show(picker, others, () => [
      new Option("Pick a task…", ""),
      others.map(({ task_id, title }) => h("option", { value: `#${task_id}` }, `#${task_id} ${title}`)),
    ]);
  });
  const element = h("div.waits-for", {}, h("label", {}, "Waits for", input), picker);
  return { element, stop: () => [latest.stop(), endView()] };
}

/** Resolves to the task, unless the dialog is cancelled. */
export async function addTask() {
  const [files, after, idempotency_key] = [fileChooser(), waitsForField(), newId()];
  const added = await dialog({
    title: "New task",
    body: [
      field(
        "What to do",
        "content",
        { required: true, rows: 3, placeholder: "The first line is its title." },
        "textarea",
      ),
      assigneeField(),
      field("Done when", "done_when", { maxlength: 2000, placeholder: "Its tests pass" }),
      field(
        "Files that it will change, one pattern a line",
        "files",
        { rows: 2, placeholder: "src/cart/**", autocapitalize: "off", spellcheck: "false" },
        "textarea",
      ),
      after.element,
      files.element,
    ],
    confirm: "Add task",
    submit(form) {
      const task = {
        content: typed(form, "content"),
        to: typed(form, "to") || undefined,
        done_when: typed(form, "done_when").trim() || undefined,
        files: typed(form, "files")
          .split("\n")
          .map((line) => line.trim())
          .filter(Boolean),
        after: taskNumbers(typed(form, "after")),
        idempotency_key,
      };
      return files.send((attachments) => room.api.post(`${room.own}/tasks`, { ...task, attachments }));
    },
  });
  after.stop();
  if (added) toast(`Added task #${added.task_id}.`, "good");
  return added;
}

/** @param {Api.Task} task @param {FormData} form */
function assignment(task, form) {
  const [to, after] = [typed(form, "to") || undefined, taskNumbers(typed(form, "after"))];
  // Left out, it waits as before, but for nothing that was cancelled.
  return { to, after: to && numbered(after) === numbered(task.waits_for) ? undefined : after };
}

/** @param {Api.Task} task @param {Action} name */
async function change(task, name) {
  const { label, asks, optional, danger } = ACTIONS[name];
  const which = { action: name, task_id: task.task_id, idempotency_key: newId() };
  /** @param {Partial<Api.TaskChange>} more */
  const send = (more) => room.api.post(`${room.own}/tasks/change`, { ...which, ...more });
  if (!asks) return send({});
  const files = fileChooser();
  const after = name === "assign" ? waitsForField(task) : null;
  const changed = await dialog({
    title: `${label}${danger ? "" : " task"} #${task.task_id}`,
    body: [
      danger && h("p", {}, "It cannot be opened again. Its holder and the tasks that wait for it are told."),
      after && [assigneeField(task.holder_session_id), after.element],
      field(asks, "content", { required: !optional, rows: optional ? 2 : 4 }, "textarea"),
      files.element,
    ],
    confirm: label,
    cancel: danger && "Keep it",
    danger,
    submit(form) {
      const said = {
        content: typed(form, "content").trim() || undefined,
        ...(after && assignment(task, form)),
      };
      return files.send((attachments) => send({ ...said, attachments }));
    },
  });
  after?.stop();
  return changed;
}

/**
 * The next steps as buttons, and the rest in a menu.
 * @param {Api.Task} task
 * @param {number} most How many buttons there is room for.
 * @param {() => unknown} changed
 */
export function drawTaskActions(task, most, changed) {
  const actions = task.actions ?? [];
  const wantsHolder = task.concern || !task.holder;
  const next = actions
    .filter((each) => each !== "cancel" && each !== "drop" && (each !== "assign" || wantsHolder))
    .slice(0, most);
  /** @param {Action} name */
  function item(name) {
    const label = name === "take" && task.state === "blocked" ? "Resume" : ACTIONS[name].label;
    const run = async () => (await change(task, name)) && changed();
    return { label, name: `${label} #${task.task_id}`, danger: ACTIONS[name].danger, run };
  }
  return h(
    "span.row.end.task-actions",
    {},
    next.map(item).map(({ label, name, run }) => action(label, run, "small", { "aria-label": name })),
    menu(`More for task #${task.task_id}`, actions.filter((each) => !next.includes(each)).map(item)),
  );
}
