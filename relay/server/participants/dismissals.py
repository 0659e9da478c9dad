"""A moderator ends one standing participant. Its session claim remembers, so that it does not slip back."""

from relay.server.access.audit.operations import Action, record
from relay.server.access.machines.operations import Caller, Machine
from relay.server.access.presence import roster, standing
from relay.server.access.presence.schemas import Participant
from relay.server.access.rooms import operations as rooms
from relay.server.access.rooms.access import require_member
from relay.server.messages.entries.store import announce
from relay.server.messages.entries.text import quoted_title
from relay.server.participants import end_keys, presence, read_marker
from relay.server.participants.directory import directory
from relay.server.platform.db.sql import Db, Sql
from relay.shared.errors import Code, Refusal

# By way of the markers, because a gateway may have millions of claims, and those have none.
_OF_MACHINE = Sql("""
    SELECT marker.session_id, claim.dismissed_as FROM markers marker, LATERAL (
        SELECT dismissed_as FROM bonds
        WHERE machine_id = marker.machine_id AND room_id = marker.room_id AND session_id = marker.session_id
            AND dismissed_as IS NOT NULL AND NOT released
        LIMIT 1
    ) claim
    WHERE marker.machine_id = :machine_id AND marker.room_id = :room_id
""")


async def dismiss(db: Db, caller: Caller, room_id: str, name: str) -> Participant:
    """Give the participant as it last was."""
    room = await rooms.lock_as_moderator(db, caller, room_id)
    session_id = (await directory(room)).one(name).session_id
    found = await roster.participant(room, session_id)
    title = quoted_title(found["title"])
    if not found["standing"]:
        advice = "Close it on its machine, or have the room's owner remove that machine in the console."
        raise Refusal(Code.CONFLICT, f"{title} is a gateway's session, so it would come back. {advice}")
    await read_marker.advance(room, session_id)  # So that it has one, for `of_machine`.
    opened = await end_keys.of_machine(room, caller, found["machine_id"], session_id)
    await standing.dismiss(room, session_id, found["title"])
    by = f"A moderator on {quoted_title(caller.name)}" if isinstance(caller, Machine) else "An admin"
    text = f"{by} dismissed {title} of {quoted_title(found['machine_name'])}."
    await announce(room, text, {"type": "participant.dismissed", "session_id": session_id})
    await presence.sessions_left(room, {session_id, *opened})
    whom = {"session_id": session_id, "machine_id": found["machine_id"]}
    await record(db, caller, Action.SESSION_DISMISS, room.tenant_id, room_id=room_id, **whom)
    return found


async def of_machine(db: Db, credential: bytes, room_id: str) -> dict[str, str]:
    """The names of its dismissed participants, by session id."""
    machine_id = await require_member(db, credential, room_id)
    rows = await _OF_MACHINE.rows(db, machine_id=machine_id, room_id=room_id)
    return {row["session_id"]: row["dismissed_as"] for row in rows}
