// What a room's owner does: name moderators, remove members and revoke invitations.

import { everyItem } from "../lib/api.js";
import { action, confirmLoss, dialog } from "../lib/dialogs.js";
import { badge, h, sync, text } from "../lib/dom.js";
import { drawInvitation, revoke, usedBy } from "../lib/invitations.js";
import { room, toldApart } from "./context.js";

const REFRESH_MS = 3000;

const allInvitations = async () =>
  (await everyItem((page) => room.api.get("/invites", page)))
    .filter((each) => each.state === "open" || usedBy(each))
    .reverse();

export async function manageMembers() {
  const [memberList, invitationList] = [h("ul.plain.stack"), h("ul.plain.stack")];
  const none = h("p.muted", {}, "None is open or in use.");
  const problem = h("p.notice", { hidden: true }, "The relay is not answering, so this may be out of date.");
  const then = (run) => async () => (await run()) && load();

  function drawMember({ machine_id, name, role, moderates, present }) {
    const path = `/moderators/${machine_id}`;
    const remove = () =>
      confirmLoss(
        ["Remove ", text(name), "?"],
        "It loses the room at once, and needs a new invitation. Its messages stay.",
        "Remove",
        () => room.api.delete(`/members/${machine_id}`),
      );
    const rank = moderates ? "Dismiss as moderator" : "Make moderator";
    return h(
      "li.row",
      {},
      text(name),
      present && h("span.small.muted.clip", {}, text(present)),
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

  let loads = 0;
  async function load() {
    const number = ++loads;
    const [members, invitations, { moderators }] = await Promise.all([
      room.api.get("/members"),
      allInvitations(),
      room.api.get(""),
    ]);
    if (number < loads) return;
    const ranked = members.map((each) => ({
      ...each,
      name: toldApart(
        each.name,
        each.machine_id,
        members.filter(({ name }) => name === each.name).length > 1,
      ),
      present: room.sessions
        .filter(({ machine_id }) => machine_id === each.machine_id)
        .map(({ title }) => title)
        .join(", "),
      moderates: moderators.includes(each.machine_id),
    }));
    sync(memberList, ranked, (each) => each.machine_id, drawMember);
    sync(
      invitationList,
      invitations,
      (each) => each.invite_id,
      (each) =>
        drawInvitation(
          each,
          then(() => revoke(room.api.post, each)),
        ),
    );
    none.hidden = invitations.length > 0;
  }

  let open = true;
  // No event tells of an invitation that is made, used or expires, so the open dialog asks.
  async function keepFresh() {
    if (!open) return;
    problem.hidden = await load().then(
      () => true,
      () => false,
    );
    setTimeout(keepFresh, REFRESH_MS);
  }

  await load();
  setTimeout(keepFresh, REFRESH_MS);
  await dialog({
    title: "Members",
    body: [problem, memberList, h("h3", {}, "Invitations"), invitationList, none],
  });
  open = false;
}
