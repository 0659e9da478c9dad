from relay.server.access.invitations import operations as invitations
from relay.server.access.invitations.schemas import InviteCreated
from relay.server.access.machines.callers import AsAdminOrMember, AsAnyone
from relay.server.platform.http.call import Call
from relay.server.platform.http.router import Router
from relay.server.platform.shapes import OK, Digits, EntryId, Id, Ok
from relay.server.work.moderation import pause, policy, quoted_entries, roles
from relay.server.work.moderation.schemas import ModeratedRoom, PolicyChange, RankedInviteCreation
from relay.shared import fingerprints

route = Router("/relay/v1/rooms/{room_id}", "Moderation")


@route("GET", "", errors=[404])
async def describe_room(call: Call, caller: AsAdminOrMember, room_id: Id) -> ModeratedRoom:
    """A room, with its policy, whether it is paused, and its moderators."""
    if isinstance(caller, bytes):
        return await call.read_together(roles.describe_to_members, (caller, room_id))
    return await call.read(roles.describe_for, caller, room_id)


@route("PUT", "/policy", errors=[404])
async def set_policy(call: Call, caller: AsAnyone, room_id: Id, body: PolicyChange) -> ModeratedRoom:
    """Replace the room's policy and ping budget, and announce the change. For moderators."""
    return await call.write(policy.change, caller, room_id, body)


@route("POST", "/pause", errors=[404])
async def pause_room(call: Call, caller: AsAnyone, room_id: Id) -> ModeratedRoom:
    """Hold back new pings from agents. Entries are still stored and readable. For moderators."""
    return await call.write(pause.pause, caller, room_id)


@route("POST", "/resume", errors=[404])
async def resume_room(call: Call, caller: AsAnyone, room_id: Id) -> ModeratedRoom:
    """Give agents the pings that they missed, in order. For moderators."""
    return await call.write(pause.resume, caller, room_id)


@route("PUT", "/people/{session_id}", errors=[404])
async def mark_person(call: Call, caller: AsAnyone, room_id: Id, session_id: Id) -> Ok:
    """Mark a session as a person. For moderators."""
    await call.write(roles.set_person, caller, room_id, session_id, True)
    return OK


@route("DELETE", "/people/{session_id}", errors=[404])
async def unmark_person(call: Call, caller: AsAnyone, room_id: Id, session_id: Id) -> Ok:
    """Make a session an agent again. For moderators."""
    await call.write(roles.set_person, caller, room_id, session_id, False)
    return OK


@route("PUT", "/moderators/{machine_id}", errors=[404])
async def name_moderator(call: Call, caller: AsAnyone, room_id: Id, machine_id: Id) -> ModeratedRoom:
    """Let a member moderate. For the owner or an admin."""
    return await call.write(roles.set_moderator, caller, room_id, machine_id, True)


@route("DELETE", "/moderators/{machine_id}", errors=[404, 409])
async def dismiss_moderator(call: Call, caller: AsAnyone, room_id: Id, machine_id: Id) -> ModeratedRoom:
    """Make a moderator a plain member. For the owner or an admin."""
    return await call.write(roles.set_moderator, caller, room_id, machine_id, False)


@route("GET", "/entries/{entry_id}/sources", errors=[404])
async def list_sources(
    call: Call, caller: AsAnyone, room_id: Id, entry_id: Digits[EntryId]
) -> quoted_entries.Sources:
    """The entries that the relay quoted in this one. Redacting it leaves them, so redact the source too."""
    return await call.read(quoted_entries.of_entry, caller, room_id, entry_id)


@route("POST", "/invites", errors=[404, 409])
async def create_ranked_invite(
    call: Call, caller: AsAnyone, room_id: Id, body: RankedInviteCreation
) -> InviteCreated:
    """Create an invitation as the protocol does, which may admit moderators. For the owner or an admin."""
    invite = await call.write(invitations.create, caller, room_id, body, body.moderator)
    link = invitations.link(call.worker.settings.url, body.token)
    return {"invite": invite, "invite_url": fingerprints.attach(link, call.worker.settings.fingerprint)}
