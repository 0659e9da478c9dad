// Making and revoking invitations, as a room's owner or an admin. `post` calls a path under the room's.

import { newId, newSecret } from "./api.js";
import { action, check, copyable, dialog, field } from "./dialogs.js";
import { badge, h, text, time } from "./dom.js";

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
  const submit = async (form) => ({
    moderator: form.has("moderator"),
    ...(await post("/invites", {
      invite_id: newId(),
      token: newSecret(),
      // A minute short, so that seven days are within the limit even if this clock is ahead of the relay's.
      expires_at: Date.now() + form.get("hours") * 3_600_000 - 60_000,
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

export const usedBy = (invitation) =>
  invitation.used_by
    .filter((use) => use.still_member)
    .map((use) => use.name)
    .join(", ");

export const revoke = (post, invitation) =>
  dialog({
    title: "Revoke this invitation?",
    body: [
      h("p", {}, "Its link will admit nobody."),
      usedBy(invitation) && check(["Also remove ", text(usedBy(invitation))], "evict"),
    ],
    confirm: "Revoke",
    danger: true,
    submit: (form) => post(`/invites/${invitation.invite_id}/revoke`, { evict: form.has("evict") }),
  });

/** @param {() => Promise<any>} onRevoke */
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
