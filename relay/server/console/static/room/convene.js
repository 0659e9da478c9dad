// Opening a round or a council.

import { ApiError, newId } from "../lib/api.js";
import { check, dialog, field, typed } from "../lib/dialogs.js";
import { counted, h, show, sync, text } from "../lib/dom.js";
import { fullName, nameOf, namesOf, room } from "./context.js";
import { loaded } from "./loaded.js";
import { drawAttention } from "./people.js";
import { slice, view } from "./state.js";
import { fileChooser } from "./uploads.js";

/**
 * @import { Child } from "../lib/dom.js"
 * @typedef {typeof room.others[number]} Member
 */

const AGENDAS = {
  council: "Council: proposals, a draft, a critic, a response",
  review: "Review: findings, merged by the chair",
  debate: "Debate: positions, a rebuttal, a summary",
  own: "Your own agenda",
};

const byName = new Intl.Collator(undefined, { numeric: true }).compare;
/** @returns {Member[]} */
const inOrder = () =>
  room.others.toSorted((a, b) => byName(a.title, b.title) || byName(a.machine_name, b.machine_name));

/** @param {Member} session */
function labelOf(session) {
  const { machine_name, title } = namesOf(session);
  return fullName(machine_name, title);
}

/** @param {string} value @param {string | null} label */
const option = (value, label) => Object.assign(h("option", {}, label), { value });

/** @param {string} label */
const minutes = (label) =>
  field(label, "minutes", { type: "number", min: 1, max: 10080, value: 10, required: true });

/**
 * @typedef {{ idempotency_key: string, content: string, to: string[], deadline_seconds: number,
 *   attachments: string[] }} Question
 * @param {string} title @param {string} confirm @param {Child} terms
 * @param {(question: Question, form: FormData) => Promise<number>} open Gives the new thread's id.
 * @param {(form: FormData) => unknown} [edited]
 */
function convene(title, confirm, terms, open, edited) {
  const idempotency_key = newId();
  const files = fileChooser();
  /** @param {FormData} form */
  async function submit(form) {
    await room.renew();
    const question = {
      idempotency_key,
      content: typed(form, "content"),
      to: form.getAll("members").map(String),
      deadline_seconds: Number(form.get("minutes")) * 60,
    };
    location.hash = `thread=${await files.send((attachments) => open({ ...question, attachments }, form))}`;
  }
  function oninput() {
    const form = body.closest("form");
    if (form) edited?.(new FormData(form));
  }
  const body = h(
    "div.stack",
    { oninput },
    field("Question", "content", { rows: 3, required: true }, "textarea"),
    files.element,
    h(
      "fieldset",
      {},
      h("legend", {}, `Members, of ${counted(room.others.length, "other")} present`),
      inOrder().map((each) =>
        check([labelOf(each), " ", drawAttention(each)], "members", { value: each.session_id }),
      ),
    ),
    terms,
  );
  return dialog({ title, body, confirm, submit });
}

export function openRound() {
  const terms = [
    h(
      "div.row",
      {},
      minutes("Minutes to answer"),
      field("Word limit", "words", { type: "number", min: 1, max: 100000 }),
    ),
    check("Seal the answers until the round closes", "sealed", { checked: true }),
    check("A moderator must approve each revisit", "approval"),
  ];
  return convene("Open a round", "Open the round", terms, async (question, form) => {
    const round = await room.api.post(`${room.own}/rounds`, {
      ...question,
      sealed: form.has("sealed"),
      revisit_needs_approval: form.has("approval"),
      max_words: Number(form.get("words")) || undefined,
      by_person: true,
    });
    return round.round_id;
  });
}

const ROLE = "role ";

/** @param {FormData} form */
const lineUpIn = (form) => ({
  to: form.getAll("members").map(String),
  agenda: typed(form, form.get("agenda") === "own" ? "toml" : "agenda"),
  roles: [...form.keys()]
    .filter((name) => name.startsWith(ROLE) && form.get(name))
    .map((name) => ({ role: name.slice(ROLE.length), name: typed(form, name) })),
});

/** @param {Api.RoleHolders} held */
function sayWhoHolds({ role, session_ids }) {
  if (!session_ids.length) return ["There is no ", text(role), " yet. "];
  const names = text(session_ids.map(nameOf).join(", "));
  return [names, role === "chair" ? " will chair. " : [" will be the ", text(role), ". "]];
}

export async function openCouncil() {
  const members = inOrder();
  const draft = slice("new council", {
    own: false,
    /** @type {ReturnType<typeof lineUpIn>} */
    lineUp: { to: [], agenda: "council", roles: [] },
  });
  /** @param {ReturnType<typeof lineUpIn>} intent @returns {Promise<Api.LineUp & { problem?: string }>} */
  const preview = (intent) =>
    room.api.post(`${room.own}/councils/preview`, intent).catch((error) => {
      if (!(error instanceof ApiError) || error.passing) throw error;
      // Half an agenda must not take away the roles that were chosen.
      return { roles: cast.last?.roles ?? [], problem: error.message };
    });
  const cast = loaded("line-up", {
    key: () => (draft.lineUp.agenda.trim() ? draft.lineUp : null),
    read: preview,
  });

  const toml = h("textarea", { name: "toml", rows: 6, spellcheck: "false" });
  const own = h("label", {}, "Agenda, in TOML", toml);
  const [roles, who] = [h("div.row"), h("p.small.muted", { role: "status", "aria-label": "Roles" })];
  const lenses = new Map(
    members.map(({ session_id }) => [
      session_id,
      field(`What ${nameOf(session_id)} should weigh`, session_id, { maxlength: 200 }),
    ]),
  );
  /** @param {string} role */
  const drawRole = (role) =>
    field(
      role.charAt(0).toUpperCase() + role.slice(1),
      ROLE + role,
      {},
      "select",
      option("", "Not chosen"),
      members.map((each) => option(each.session_id, labelOf(each).textContent)),
    );
  const stop = view(() => {
    const { to } = draft.lineUp;
    [own.hidden, toml.required] = [!draft.own, draft.own];
    for (const [id, lens] of lenses) lens.hidden = !to.includes(id);
    sync(roles, cast.last?.roles.map((each) => each.role) ?? [], String, drawRole);
    show(who, [cast.value, to.length], () => {
      if (cast.value?.problem) return cast.value.problem;
      return to.length ? cast.value?.roles.map(sayWhoHolds) : "Choose members to see who will chair.";
    });
  });

  const terms = [
    field(
      "Steps",
      "agenda",
      {},
      "select",
      Object.entries(AGENDAS).map(([name, label]) => option(name, label)),
    ),
    own,
    roles,
    who,
    minutes("Minutes for each step"),
    h("details", {}, h("summary", {}, "Give members a lens"), h("div.stack", {}, [...lenses.values()])),
  ];
  /** @param {Question} question @param {FormData} form */
  async function open(question, form) {
    // The agenda may have changed too lately for the form to lose a role that it does not ask.
    const lineUp = lineUpIn(form);
    const asked = new Set((await preview(lineUp)).roles.map((each) => each.role));
    const council = await room.api.post(`${room.own}/councils`, {
      ...question,
      agenda: lineUp.agenda,
      roles: lineUp.roles.filter((each) => asked.has(each.role)),
      lenses: question.to
        .map((name) => ({ name, lens: typed(form, name).trim() }))
        .filter(({ lens }) => lens),
    });
    return council.council_id;
  }
  await convene("Hold a council", "Start the council", terms, open, (form) =>
    Object.assign(draft, { own: form.get("agenda") === "own", lineUp: lineUpIn(form) }),
  );
  stop();
  cast.stop();
}
