// What a room's owner does: invite, revoke, name moderators and remove.

import { newInvitation } from "./api.js";
import { action, check, confirmLoss, copyable, dialog, field } from "./dialogs.js";
import { badge, fill, h, text, time } from "./dom.js";
import { room } from "./room-context.js";

export async function invite() {
  const body = [
    h("div.row", {},
      field("Machines it admits", "uses", { type: "number", min: 1, max: 100, value: 1, required: true }),
      field("Hours it works", "hours", { type: "number", min: 1, max: 168, value: 24, required: true }),
    ),
    check("Those who join are moderators", "moderator"),
  ];
  const submit = (form) =>
    room.api.post("/invites", { ...newInvitation(Number(form.get("uses")), Number(form.get("hours"))), moderator: form.has("moderator") });
  const made = await dialog({ title: "Invite", body, confirm: "Make a link", submit });
  if (!made) return;
  const warning = h("p", {}, "Whoever joins can read the room's whole log. The link is shown only now.");
  await dialog({ title: "Send this link", body: [warning, copyable("Invitation link", made.invite_url)] });
}

async function allInvitations() {
  const found = [];
  let cursor;
  do {
    const page = await room.api.get("/invites", { limit: 200, cursor });
    found.push(...page.items);
    cursor = page.next;
  } while (cursor);
  return found.filter((each) => each.state === "open" || each.used_by.some((use) => use.still_member)).reverse();
}

export async function manageMembers() {
  const body = h("div.stack");
  const then = (run) => async () => (await run()) && load();

  function drawMember({ machine_id, name, role }, moderators) {
    const path = `/moderators/${machine_id}`;
    const moderates = moderators.includes(machine_id);
    const remove = () =>
      confirmLoss(["Remove ", text(name), "?"], "It loses the room at once, and needs a new invitation. Its messages stay.", "Remove", () =>
        room.protocol.delete(`/members/${machine_id}`),
      );
    const rank = moderates ? "Dismiss as moderator" : "Make moderator";
    return h("li.row", {}, text(name), moderates && badge(role === "owner" ? role : "moderator", "accent"),
      role !== "owner" && h("span.row.end", {},
        action(rank, then(() => (moderates ? room.api.delete(path) : room.api.put(path))), "quiet", { "aria-label": `${rank}: ${name}` }),
        action("Remove", then(remove), "quiet", { "aria-label": `Remove ${name}` }),
      ),
    );
  }

  function drawInvitation({ invite_id, state, uses, max_uses, created_at, used_by }) {
    const names = used_by.filter((use) => use.still_member).map((use) => use.name).join(", ");
    const revoke = () =>
      dialog({
        title: "Revoke this invitation?",
        body: [h("p", {}, "Its link will admit nobody."), names && check(["Also remove ", text(names)], "evict")],
        confirm: "Revoke",
        danger: true,
        submit: (form) => room.api.post(`/invites/${invite_id}/revoke`, { evict: form.has("evict") }),
      });
    return h("li.row", {}, time(created_at), badge(state, state === "open" && "good"), `${uses} of ${max_uses} used`,
      names && h("span.muted.clip", {}, text(names)), action("Revoke", then(revoke), "quiet.end"),
    );
  }

  async function load() {
    const [members, invitations, { moderators }] = await Promise.all([room.protocol.get("/members"), allInvitations(), room.api.get("")]);
    fill(body,
      h("ul.plain.stack", {}, members.map((member) => drawMember(member, moderators))),
      h("h3", {}, "Invitations"),
      invitations.length ? h("ul.plain.stack", {}, invitations.map(drawInvitation)) : h("p.muted", {}, "None is open or in use."),
    );
  }

  await load();
  await dialog({ title: "Members", body });
}
