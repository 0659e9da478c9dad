// Opening a round or a council.

import { newId } from "../lib/api.js";
import { check, dialog, field } from "../lib/dialogs.js";
import { counted, h } from "../lib/dom.js";
import { fullName, nameOf, namesOf, room } from "./context.js";
import { drawAttention } from "./people.js";

const AGENDAS = {
  council: "Council: proposals, a draft, a critic, a response",
  review: "Review: findings, merged by the chair",
  debate: "Debate: positions, a rebuttal, a summary",
  own: "Your own agenda",
};

function labelOf(session) {
  const { machine_name, title } = namesOf(session);
  return fullName(machine_name, title);
}

const questionAndMembers = (onchange) => [
  field("Question", "content", { rows: 3, required: true }, "textarea"),
  h(
    "fieldset",
    { onchange },
    h("legend", {}, `Members, of ${counted(room.others.length, "other")} present`),
    room.others.map((each) =>
      check([labelOf(each), " ", drawAttention(each)], "members", { value: each.session_id }),
    ),
  ),
];

const minutes = (label) =>
  field(label, "minutes", { type: "number", min: 1, max: 10080, value: 10, required: true });

/** @param {"round" | "council"} kind @param {(form: FormData) => object} terms */
function convene(kind, title, confirm, body, terms) {
  const idempotency_key = newId();
  async function submit(form) {
    await room.renew();
    const opened = await room.api.post(`${room.own}/${kind}s`, {
      idempotency_key,
      content: form.get("content"),
      to: form.getAll("members"),
      deadline_seconds: Number(form.get("minutes")) * 60,
      ...terms(form),
    });
    location.hash = `thread=${opened[`${kind}_id`]}`;
  }
  return dialog({ title, body, confirm, submit });
}

export function openRound() {
  const body = [
    questionAndMembers(),
    h(
      "div.row",
      {},
      minutes("Minutes to answer"),
      field("Word limit", "words", { type: "number", min: 1, max: 100000 }),
    ),
    check("Seal the answers until the round closes", "sealed", { checked: true }),
    check("A moderator must approve each revisit", "approval"),
  ];
  return convene("round", "Open a round", "Open the round", body, (form) => ({
    sealed: form.has("sealed"),
    revisit_needs_approval: form.has("approval"),
    max_words: Number(form.get("words")) || undefined,
    by_person: true,
  }));
}

export function openCouncil() {
  const option = (value, label) => h("option", { value }, label);
  const role = (label, name, usually) =>
    field(
      label,
      name,
      {},
      "select",
      option("none", usually),
      room.others.map((each) => option(each.session_id, labelOf(each).textContent)),
    );
  const critic = role("Critic", "critic", "The last member");
  const own = field("Agenda, in TOML", "toml", { rows: 6, spellcheck: "false" }, "textarea");
  own.hidden = true;
  function agendaChosen({ target: { value } }) {
    own.hidden = value !== "own";
    own.querySelector("textarea").required = !own.hidden;
    critic.hidden = own.hidden && value !== "council";
  }
  const lenses = new Map(
    room.others.map((each) => [
      each.session_id,
      field(`What ${nameOf(each.session_id)} should weigh`, each.session_id, {
        maxlength: 200,
      }),
    ]),
  );
  for (const lens of lenses.values()) lens.hidden = true;
  const body = [
    questionAndMembers(({ target }) => (lenses.get(target.value).hidden = !target.checked)),
    field(
      "Steps",
      "agenda",
      { onchange: agendaChosen },
      "select",
      Object.entries(AGENDAS).map(([name, label]) => option(name, label)),
    ),
    own,
    h("div.row", {}, role("Chair", "chair", "The first member"), critic),
    minutes("Minutes for each step"),
    h("details", {}, h("summary", {}, "Give members a lens"), h("div.stack", {}, [...lenses.values()])),
  ];
  return convene("council", "Hold a council", "Start the council", body, (form) => ({
    agenda: form.get(own.hidden ? "agenda" : "toml"),
    roles: (critic.hidden ? ["chair"] : ["chair", "critic"])
      .map((role) => ({ role, name: form.get(role) }))
      .filter(({ name }) => name !== "none"),
    lenses: form
      .getAll("members")
      .map((name) => ({ name, lens: String(form.get(String(name))).trim() }))
      .filter(({ lens }) => lens),
  }));
}
