// Revoking a token, and ending what it made.

import { admin, few, withId } from "./admin-context.js";
import { particulars } from "./admin-machines.js";
import { check, dialog, field, toast } from "./dialogs.js";
import { counted, fill, h, text, time } from "./dom.js";

const users = (invite) => invite.used_by.filter((use) => use.removable).map((use) => use.name);

const KINDS = {
  tokens: {
    offer: (count) => `Also revoke ${counted(count, "token")}`,
    done: (count) => `Revoked ${counted(count, "more token")}.`,
    draw: (token) => [
      withId(token.name, token.token_id),
      admin.operator && [" of ", text(token.tenant_name ?? "the operator")],
    ],
  },
  machines: {
    offer: (count) => `Also suspend ${counted(count, "machine")}`,
    done: (count) => `Suspended ${counted(count, "machine")}.`,
    draw: (machine) => [withId(machine.name, machine.machine_id), " ", particulars(machine)],
  },
  invites: {
    offer: (count) => `Also revoke ${counted(count, "invitation")}, and remove whoever joined by one`,
    done: (count) => `Revoked ${counted(count, "invitation")}.`,
    draw: (invite) => [
      "To ",
      withId(invite.room_name, invite.room_id),
      users(invite).length > 0 && [", used by ", few(users(invite))],
    ],
  },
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
  function offer([kind, { offer, draw }]) {
    const items = shown.made[kind];
    function onchange({ target }) {
      ticked[target.checked ? "add" : "delete"](kind);
      warn();
    }
    const item = (each) => h("li", {}, draw(each), h("div.muted", {}, "Made ", time(each.created_at)));
    return (
      items.length > 0 && [
        check(offer(items.length), kind, { checked: ticked.has(kind), onchange }),
        h("ul.made.small", { tabindex: 0, "aria-label": `Its ${kind}` }, items.map(item)),
      ]
    );
  }
  async function load(since) {
    wanted = since;
    const made = await admin.api.get(`${path}/made`, { since });
    if (since !== wanted) return;
    shown = { since, made };
    const sections = Object.entries(KINDS).map(offer).filter(Boolean);
    fill(offers, sections.length ? sections : h("p.muted", {}, "Nothing that it made still gives access."));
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
  const hasMade = Object.keys(KINDS).some((kind) => shown.made[kind].length);
  const ended = await dialog({
    title: [
      token.revoked_at ? "What " : "Revoke ",
      withId(token.name, token.token_id),
      token.revoked_at ? " made" : "?",
    ],
    body: [
      !token.revoked_at && h("p", {}, "It stops working at once, here too if you signed in with it."),
      hasMade && [
        h("p", {}, "It made these, itself or through its tokens. They keep working unless you end them."),
        field("Only those made since, in your time zone", "since", { type: "datetime-local", onchange }),
      ],
      offers,
      warning,
    ],
    confirm: token.revoked_at ? "End these" : "Revoke",
    danger: true,
    submit: token.revoked_at && !hasMade ? undefined : submit,
  });
  const outcome = Object.entries(KINDS).flatMap(([kind, { done }]) =>
    ended?.[kind].length ? done(ended[kind].length) : [],
  );
  if (outcome.length) toast(outcome.join(" "), "good");
  return ended;
}
