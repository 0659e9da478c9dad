"""A moderator ends one standing participant. Its session claim remembers, so that it does not slip back."""

from relay.actions import sessions
from relay.audit.operations import Action, record
from relay.db.sql import Db, Sql
from relay.entries.appending import announce
from relay.entries.text import quoted_title
from relay.errors import Code, Refusal
from relay.machines.operations import Caller, Machine
from relay.participants import marker
from relay.participants.directory import directory
from relay.presence import roster, standing
from relay.presence.schemas import Participant
from relay.rooms import operations as rooms
from relay.rooms.access import require_member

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
    await marker.advance(room, session_id)  # So that it has one, for `of_machine`.
    await standing.dismiss(room, session_id, found["title"])
    by = f"A moderator on {quoted_title(caller.name)}" if isinstance(caller, Machine) else "An admin"
    await announce(room, f"{by} dismissed {title} of {quoted_title(found['machine_name'])}.")
    await sessions.sessions_left(room, [session_id])
    whom = {"session_id": session_id, "machine_id": found["machine_id"]}
    await record(db, caller, Action.SESSION_DISMISS, room.tenant_id, room_id=room_id, **whom)
    return found


async def of_machine(db: Db, credential: bytes, room_id: str) -> dict[str, str]:
    """The names of its dismissed participants, by session id."""
    machine_id = await require_member(db, credential, room_id)
    rows = await _OF_MACHINE.rows(db, machine_id=machine_id, room_id=room_id)
    return {row["session_id"]: row["dismissed_as"] for row in rows}
