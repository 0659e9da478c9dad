// Revoking a token, and ending what it made.

import { admin, few, withId } from "./context.js";
import { particulars } from "./machines.js";
import { check, dialog, field, toast } from "../lib/dialogs.js";
import { counted, fill, h, text, time } from "../lib/dom.js";
import {
  drawKey,
  drawMember,
  drawRight,
  drawRoom,
  drawSubscription,
  givenList,
  outcome,
} from "../lib/given-access.js";

const users = (invite) => invite.used_by.filter((use) => use.removable).map((use) => use.name);

const made = (item) => h("div.muted", {}, "Made ", time(item.created_at));

const drawToken = (token) => [
  withId(token.name, token.token_id),
  admin.operator && [" of ", text(token.tenant_name ?? "the operator")],
  made(token),
];

const drawMachine = (each) => [withId(each.name, each.machine_id), " ", particulars(each), made(each)];

const drawInvite = (invite) => [
  "To ",
  withId(invite.room_name, invite.room_id),
  users(invite).length > 0 && [", used by ", few(users(invite))],
  made(invite),
];

const soMany = (verb, items, noun) => (items.length ? [`${verb} ${counted(items.length, noun)}`] : []);

// For each box that can be ticked: what it does, and to what.
const KINDS = {
  tokens: ({ tokens }) => [soMany("revoke", tokens, "token"), tokens.map(drawToken)],
  machines: ({ machines }) => [soMany("suspend", machines, "machine"), machines.map(drawMachine)],
  rooms: ({ rooms }) => [soMany("take back", rooms, "room"), rooms.map(drawRoom)],
  invites: ({ invites, members }) => [
    [...soMany("revoke", invites, "invitation"), ...soMany("remove", members, "member")],
    [...invites.map(drawInvite), ...members.map(drawMember)],
  ],
  rights: ({ rights }) => [soMany("withdraw", rights, "right"), rights.map(drawRight)],
};

const lastWarning = (token) =>
  token.tenant_id
    ? "The tenant will have no token left. Only the operator can then issue one."
    : "No operator token will be left. Only “relay admin recover”, on the server, can then issue one. " +
      "To avoid that, first make a new operator token.";

export async function revoke(token) {
  const path = `/tokens/${token.token_id}`;
  const warning = h("p.notice", { role: "alert" }, lastWarning(token));
  const offers = h("div.stack");
  const ticked = new Set();
  let shown;
  let wanted;

  const warn = () => (warning.hidden = !shown.made[ticked.has("tokens") ? "last_with_tokens" : "last"]);
  function offer([kind, describe]) {
    const [acts, items] = describe(shown.made);
    function onchange({ target }) {
      ticked[target.checked ? "add" : "delete"](kind);
      warn();
    }
    return (
      items.length > 0 && [
        check(`Also ${acts.join(", and ")}`, kind, { checked: ticked.has(kind), onchange }),
        givenList(`Its ${kind}`, items),
      ]
    );
  }
  async function load(since) {
    wanted = since;
    const found = await admin.api.get(`${path}/made`, { since });
    if (since !== wanted) return;
    shown = { since, made: found };
    const sections = Object.entries(KINDS).map(offer).filter(Boolean);
    const subscriptions = found.subscriptions.length > 0 && [
      h("p", {}, "These subscriptions end with the access of their machines:"),
      givenList("Its subscriptions", found.subscriptions.map(drawSubscription)),
    ];
    const keys = found.keys.length > 0 && [
      h("p", {}, "These keys end with the access of their machines:"),
      givenList("Its keys", found.keys.map(drawKey)),
    ];
    const nothing = h("p.muted", {}, "Nothing that it made still gives access.");
    fill(offers, sections.length ? [sections, subscriptions, keys] : nothing);
    warn();
  }
  const moment = (typed) => Math.max(0, new Date(typed).getTime() || 0);
  async function submit(form) {
    const since = moment(form.get("since"));
    if (since !== shown.since) {
      await load(since);
      throw new Error("The list has changed with the time. Check it, and try again.");
    }
    const kinds = Object.keys(KINDS).map((kind) => [kind, form.has(kind)]);
    return admin.api.post(`${path}/revoke`, { ...Object.fromEntries(kinds), since });
  }

  await load(0);
  const onchange = ({ target }) => load(moment(target.value)).catch((error) => toast(error.message));
  const hasMade = Object.values(KINDS).some((describe) => describe(shown.made)[1].length);
  const ended = await dialog({
    title: [
      token.revoked_at ? "What " : "Revoke ",
      withId(token.name, token.token_id),
      token.revoked_at ? " made" : "?",
    ],
    body: [
      !token.revoked_at && h("p", {}, "It stops working at once, here too if you signed in with it."),
      hasMade && [
        h("p", {}, "These came of it, at any remove. They keep working unless you end them."),
        field("Only those made since, in your time zone", "since", { type: "datetime-local", onchange }),
      ],
      offers,
      warning,
    ],
    confirm: token.revoked_at ? "End these" : "Revoke",
    danger: true,
    submit: token.revoked_at && !hasMade ? undefined : submit,
  });
  if (outcome(ended)) toast(outcome(ended), "good");
  return ended;
}
