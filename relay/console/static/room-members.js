// What a room's owner does: name moderators, remove members and revoke invitations.

import { everyItem } from "./api.js";
import { action, confirmLoss, dialog } from "./dialogs.js";
import { badge, fill, h, text, time } from "./dom.js";
import { revoke, usedBy } from "./invitations.js";
import { room } from "./room-context.js";

const allInvitations = async () =>
  (await everyItem(room.api, "/invites")).filter((each) => each.state === "open" || usedBy(each)).reverse();

export async function manageMembers() {
  const body = h("div.stack");
  const then = (run) => async () => (await run()) && load();

  function drawMember({ machine_id, name, role }, moderators) {
    const path = `/moderators/${machine_id}`;
    const moderates = moderators.includes(machine_id);
    const remove = () =>
      confirmLoss(
        ["Remove ", text(name), "?"],
        "It loses the room at once, and needs a new invitation. Its messages stay.",
        "Remove",
        () => room.protocol.delete(`/members/${machine_id}`),
      );
    const rank = moderates ? "Dismiss as moderator" : "Make moderator";
    return h(
      "li.row",
      {},
      text(name),
      moderates && badge(role === "owner" ? role : "moderator", "accent"),
      role !== "owner" &&
        h(
          "span.row.end",
          {},
          action(
            rank,
            then(() => (moderates ? room.api.delete(path) : room.api.put(path))),
            "quiet",
            { "aria-label": `${rank}: ${name}` },
          ),
          action("Remove", then(remove), "quiet", { "aria-label": `Remove ${name}` }),
        ),
    );
  }

  function drawInvitation(invitation) {
    const { state, uses, max_uses, created_at } = invitation;
    return h(
      "li.row",
      {},
      time(created_at),
      badge(state, state === "open" && "good"),
      `${uses} of ${max_uses} used`,
      h("span.muted.clip", {}, text(usedBy(invitation))),
      action(
        "Revoke",
        then(() => revoke(room.api.post, invitation)),
        "quiet.end",
      ),
    );
  }

  async function load() {
    const [members, invitations, { moderators }] = await Promise.all([
      room.protocol.get("/members"),
      allInvitations(),
      room.api.get(""),
    ]);
    fill(
      body,
      h(
        "ul.plain.stack",
        {},
        members.map((member) => drawMember(member, moderators)),
      ),
      h("h3", {}, "Invitations"),
      invitations.length
        ? h("ul.plain.stack", {}, invitations.map(drawInvitation))
        : h("p.muted", {}, "None is open or in use."),
    );
  }

  await load();
  await dialog({ title: "Members", body });
}
