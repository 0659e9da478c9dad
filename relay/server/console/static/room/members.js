// What a room's owner does: name moderators, remove members and revoke invitations.

import { ApiError, everyItem } from "../lib/api.js";
import { confirmLoss, dialog } from "../lib/dialogs.js";
import { badge, h, sync, text } from "../lib/dom.js";
import { drawInvitation, revoke, usedBy } from "../lib/invitations.js";
import { menu } from "../lib/menu.js";
import { room, toldApart } from "./context.js";
import { loaded } from "./loaded.js";
import { view } from "./state.js";

// No event tells of an invitation that is made, used or expires, so the open dialog asks.
const EVERY_MS = 3000;

async function readAll() {
  const [members, invitations, { moderators }] = await Promise.all([
    room.api.get("/members"),
    everyItem((page) => room.api.get("/invites", page)),
    room.api.get(""),
  ]);
  return {
    members: members.map(({ machine_id, name, role }) => ({
      machine_id,
      role,
      name: toldApart(name, machine_id, members.filter((each) => each.name === name).length > 1),
      present: room.sessions
        .filter((each) => each.machine_id === machine_id)
        .map(({ title }) => title)
        .join(", "),
      moderates: moderators.includes(machine_id),
    })),
    invitations: invitations.filter((each) => each.state === "open" || usedBy(each)).reverse(),
    isStale: false,
  };
}

/** @typedef {Awaited<ReturnType<typeof readAll>>} Lists */
/** @typedef {(run: () => Promise<unknown>) => () => Promise<unknown>} Then */

/** @param {Lists["members"][number]} member @param {Then} then */
function drawMember({ machine_id, name, role, moderates, present }, then) {
  const remove = () =>
    confirmLoss(
      ["Remove ", text(name), "?"],
      "It loses the room at once, and needs a new invitation. Its messages stay.",
      "Remove",
      () => room.api.delete(`/members/${machine_id}`),
    );
  const rank = moderates ? "Dismiss as moderator" : "Make moderator";
  const setRank = () =>
    moderates ? room.api.delete(`/moderators/${machine_id}`) : room.api.put(`/moderators/${machine_id}`);
  const actions = [
    { label: rank, name: `${rank}: ${name}`, run: then(setRank) },
    { label: "Remove", name: `Remove ${name}`, run: then(remove), danger: true },
  ];
  return h(
    "li.row",
    {},
    text(name),
    present && h("span.small.muted.clip", {}, text(present)),
    moderates && badge(role === "owner" ? role : "moderator", "accent"),
    role !== "owner" && h("span.actions", {}, menu(`Actions for ${name}`, actions)),
  );
}

export async function manageMembers() {
  const [memberList, invitationList] = [h("ul.plain.stack"), h("ul.plain.stack")];
  const none = h("p.muted", {}, "None is open or in use.");
  const problem = h("p.notice", {}, "The relay is not answering, so this may be out of date.");
  let latest = await readAll();
  const lists = loaded("members", {
    async read() {
      try {
        return (latest = await readAll());
      } catch (error) {
        if (!(error instanceof ApiError)) throw error;
        return { ...latest, isStale: true };
      }
    },
    everyMs: EVERY_MS,
  });
  /** @type {Then} */
  const then = (run) => async () => (await run()) && lists.reload();
  const endView = view(() => {
    const { members, invitations, isStale } = lists.value ?? latest;
    sync(
      memberList,
      members,
      (each) => each.machine_id,
      (each) => drawMember(each, then),
    );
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
    problem.hidden = !isStale;
  });
  await dialog({
    title: "Members",
    body: [problem, memberList, h("h3", {}, "Invitations"), invitationList, none],
  });
  lists.stop();
  endView();
}
