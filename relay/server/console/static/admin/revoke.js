// Revoking a token, and ending what it made.

import { few, withId } from "./context.js";
import { particulars } from "./machines.js";
import { admin } from "./state.js";
import { check, dialog, field, toast, typed } from "../lib/dialogs.js";
import { counted, fill, h, inputOf, text, time } from "../lib/dom.js";
import {
  drawKey,
  drawMember,
  drawRight,
  drawRoom,
  drawSubscription,
  givenList,
  outcome,
} from "../lib/given-access.js";

/** @import { Child } from "../lib/dom.js" */

/** @param {Api.InviteItem} invite */
const users = (invite) => invite.used_by.filter((use) => use.removable).map((use) => use.name);

/** @param {{ created_at: number }} item */
const made = (item) => h("div.muted", {}, "Made ", time(item.created_at));

/** @param {Api.TokenItem} token */
const whose = (token) => [
  withId(token.name, token.token_id),
  admin.operator && [" of ", text(token.tenant_name ?? "the operator")],
];

/** @param {Api.TokenItem} token */
const drawToken = (token) => [whose(token), made(token)];

/** @param {Api.MachineItem} each */
const drawMachine = (each) => [withId(each.name, each.machine_id), " ", particulars(each), made(each)];

/** @param {Api.InviteItem} invite */
const drawInvite = (invite) => [
  "To ",
  withId(invite.room_name, invite.room_id),
  users(invite).length > 0 && [", used by ", few(users(invite))],
  made(invite),
];

/** @param {string} verb @param {unknown[]} items @param {string} noun */
const soMany = (verb, items, noun) => (items.length ? [`${verb} ${counted(items.length, noun)}`] : []);

/**
 * For each box that can be ticked: what it does, and to what.
 * @type {Record<string, (made: Api.Made) => [string[], Child[]]>}
 */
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

/** @param {Api.TokenItem} token */
const lastWarning = (token) =>
  token.tenant_id
    ? "The tenant will have no token left. Only the operator can then issue one."
    : "No operator token will be left. Only “relay admin recover”, on the server, can then issue one. " +
      "To avoid that, first make a new operator token.";

/** @param {Api.TokenItem} token */
export async function revoke(token) {
  const warning = h("p.notice", { role: "alert" }, lastWarning(token));
  const offers = h("div.stack");
  /** @type {Set<string>} */
  const ticked = new Set();
  /** @type {{ since: number, made: Api.Made }} */
  let shown;
  let wanted = 0;

  const warn = () => (warning.hidden = !shown.made[ticked.has("tokens") ? "last_with_tokens" : "last"]);
  /** @param {[string, (typeof KINDS)[string]]} kind */
  function offer([kind, describe]) {
    const [acts, items] = describe(shown.made);
    /** @param {Event} event */
    function onchange(event) {
      ticked[inputOf(event).checked ? "add" : "delete"](kind);
      warn();
    }
    return (
      items.length > 0 && [
        check(`Also ${acts.join(", and ")}`, kind, { checked: ticked.has(kind), onchange }),
        givenList(`Its ${kind}`, items),
      ]
    );
  }
  /** @param {number} since */
  async function load(since) {
    wanted = since;
    const found = await admin.api.get(`/tokens/${token.token_id}/made`, { since });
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
  /** @param {string} date */
  const moment = (date) => Math.max(0, new Date(date).getTime() || 0);
  /** @param {FormData} form */
  async function submit(form) {
    const since = moment(typed(form, "since"));
    if (since !== shown.since) {
      await load(since);
      throw new Error("The list has changed with the time. Check it, and try again.");
    }
    const kinds = Object.keys(KINDS).map((kind) => [kind, form.has(kind)]);
    return admin.api.post(`/tokens/${token.token_id}/revoke`, { ...Object.fromEntries(kinds), since });
  }

  await load(0);
  /** @param {Event} event */
  const onchange = (event) => load(moment(inputOf(event).value)).catch((error) => toast(error.message));
  const hasMade = Object.values(KINDS).some((describe) => describe(shown.made)[1].length);
  const ended = await dialog({
    title: [token.revoked_at ? "What " : "Revoke ", whose(token), token.revoked_at ? " made" : "?"],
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
