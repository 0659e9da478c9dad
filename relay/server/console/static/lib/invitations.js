// Making and revoking invitations, as a room's owner or an admin. `post` calls a path under the room's.

import { newId, newSecret } from "./api.js";
import { action, check, copyable, dialog, field, toast } from "./dialogs.js";
import { badge, counted, fill, h, inputOf, text, time } from "./dom.js";
import {
  drawKey,
  drawMember,
  drawRight,
  drawRoom,
  drawSubscription,
  givenList,
  outcome,
} from "./given-access.js";

/** @typedef {Api.RoomClient["post"]} Post */

/** @param {Post} post */
export async function invite(post) {
  const body = [
    h(
      "div.row",
      {},
      field("Machines it admits", "uses", { type: "number", min: 1, max: 100, value: 1, required: true }),
      field("Hours it works", "hours", { type: "number", min: 1, max: 168, value: 24, required: true }),
    ),
    check("Those who join are moderators", "moderator"),
  ];
  /** @param {FormData} form */
  const submit = async (form) => ({
    moderator: form.has("moderator"),
    ...(await post("/invites", {
      invite_id: newId(),
      token: newSecret(),
      // A minute short, so that seven days are within the limit even if this clock is ahead of the relay's.
      expires_at: Date.now() + Number(form.get("hours")) * 3_600_000 - 60_000,
      max_uses: Number(form.get("uses")),
      moderator: form.has("moderator"),
    })),
  });
  const made = await dialog({ title: "Invite", body, confirm: "Make a link", submit });
  if (!made) return;
  const rights = made.moderator ? "becomes a moderator, and can read" : "can read";
  const warning = h("p", {}, `Whoever joins ${rights} the room's whole log. The link is shown only now.`);
  await dialog({ title: "Send this link", body: [warning, copyable("Invitation link", made.invite_url)] });
}

/** @param {Api.InviteItem} invitation */
export const usedBy = (invitation) =>
  invitation.used_by
    .filter((use) => use.still_member)
    .map((use) => use.name)
    .join(", ");

/**
 * All that would end beside the members, whom the box names.
 * @param {Api.GivenAccess} given
 */
const besides = ({ members, invites, rights, subscriptions, keys }) => [
  ...members.filter((member) => member.moderator).map(drawMember),
  ...(invites.length ? [`${counted(invites.length, "invitation")} that they made`] : []),
  ...rights.map(drawRight),
  ...subscriptions.map(drawSubscription),
  ...keys.map(drawKey),
];

/**
 * Only an admin can take a room from its owner.
 * @param {Post} post @param {string} id @param {boolean} asAdmin
 */
async function offers(post, id, asAdmin) {
  const given = await post(`/invites/${id}/preview`, {});
  const [owned] = given.rooms;
  const whole = owned && asAdmin && (await post(`/invites/${id}/preview`, { take_back: true }));
  const eviction = h("div.stack");
  /** @param {boolean} takingBack */
  function offer(takingBack) {
    const found = takingBack && whole ? whole : given;
    const names = found.members.map((member) => member.name).join(", ");
    const label = names ? ["Also remove ", text(names)] : "Also end what came of it";
    fill(
      eviction,
      (names || besides(found).length > 0) && [
        check(label, "evict", { checked: takingBack, disabled: takingBack }),
        givenList("What ends with that", besides(found)),
      ],
    );
  }
  offer(false);
  const stays = ", came of it. It stays, with all that it gave, unless an admin takes the room back.";
  return [
    eviction,
    owned && h("p", {}, "The room's owner, ", text(owned.name), stays),
    whole && [
      check("Also take the room back", "take_back", { onchange: (event) => offer(inputOf(event).checked) }),
      givenList("The room", whole.rooms.map(drawRoom)),
    ],
  ];
}

/**
 * The link can be revoked at once, without waiting to learn what came of it.
 * @param {Post} post @param {Api.InviteItem} invitation
 */
export async function revoke(post, invitation, asAdmin = false) {
  const id = invitation.invite_id;
  const more = h("div.stack", {}, h("p.muted", {}, "Looking for what came of it…"));
  offers(post, id, asAdmin).then(
    (found) => fill(more, found),
    (error) => fill(more, h("p.notice", { role: "alert" }, `What came of it is not known. ${error.message}`)),
  );
  const ended = await dialog({
    title: "Revoke this invitation?",
    body: [h("p", {}, "Its link will admit nobody."), more],
    confirm: "Revoke",
    danger: true,
    submit: (form) =>
      post(`/invites/${id}/revoke`, { evict: form.has("evict"), take_back: form.has("take_back") }),
  });
  if (outcome(ended)) toast(outcome(ended), "good");
  return ended;
}

/** @param {Api.InviteItem} invitation @param {() => unknown} onRevoke */
export function drawInvitation(invitation, onRevoke) {
  const { state, moderator, revoked, uses, max_uses, created_at, expires_at } = invitation;
  const users = usedBy(invitation);
  return h(
    "li",
    {},
    h(
      "div.row",
      {},
      badge(state, state === "open" && "good"),
      moderator && badge("makes moderators", "accent"),
      `${uses} of ${max_uses} used`,
      (!revoked || users) && action("Revoke", onRevoke, "quiet.end"),
    ),
    h(
      "p.muted.small",
      {},
      ["Made ", time(created_at)],
      state === "open" && [", works until ", time(expires_at)],
      users && [". Admitted ", text(users)],
    ),
  );
}
