"""Standing participants: named sessions that last for days without heartbeats."""

from relay.server.access.key_credential import IN_FORCE, ITS_KEYS
from relay.server.access.machines.operations import ByMachine, noting_seen
from relay.server.access.presence import operations as presence
from relay.server.access.presence.access import LIVE, dismissed
from relay.server.access.presence.lookalikes import refuse_lookalike
from relay.server.access.presence.operations import RELAY_TITLE, Replaced, Shown
from relay.server.access.presence.schemas import Standing
from relay.server.access.rooms.access import require_member
from relay.server.access.rooms.lock import LockedRoom
from relay.server.platform.db.sql import NOW, Sql
from relay.shared.errors import Code, Refusal
from relay.shared.names import name_key

STANDING_PER_ROOM = 64

_RENEW_AFTER_MS = 3_600_000
# Twice the longest wait.
_LEAST_LEFT_MS = 120_000
# `session` was renewed lately, so using it need not renew it.
FRESH = f"session.expires_at - relay_now() >= greatest(standing_ms - {_RENEW_AFTER_MS}, {_LEAST_LEFT_MS})"

# The relay's own name, and what addresses a group.
_RESERVED = (RELAY_TITLE, "all", "@human")

# A key holds its name, unless another key opened that. Only one that will expire also holds its place in a
# full room, or agents that are long gone would fill it.
_HOLDING = f"SELECT FROM {ITS_KEYS} AND {IN_FORCE} AND stem IS NULL"
_ALL = Sql(f"""
    SELECT session_id, machine_id, title, {LIVE} AS live, EXISTS ({_HOLDING}) AS held,
        {LIVE} OR EXISTS ({_HOLDING} AND key.expires_at IS NOT NULL) AS stays
    FROM sessions session WHERE room_id = :room_id AND standing_ms IS NOT NULL
    ORDER BY stays, held, expires_at
""")
_RENEW = Sql(f"""
    WITH renewed AS (
        UPDATE sessions SET expires_at = relay_now() + standing_ms,
            active_at = CASE WHEN :by_post AND NOT by_copy THEN relay_now() ELSE active_at END
        WHERE room_id = :room_id AND session_id = :session_id RETURNING machine_id
    )
    {noting_seen("(SELECT machine_id FROM renewed)")}
""")
_SET_ABOUT = Sql("UPDATE sessions SET about = :about WHERE room_id = :room_id AND session_id = :session_id")
_HELD_CLAIM = "room_id = :room_id AND session_id = :session_id AND NOT released"
_DISMISS = Sql(f"UPDATE bonds SET dismissed_as = :name WHERE {_HELD_CLAIM}")
_DISMISSED_AS = Sql(f"SELECT dismissed_as FROM bonds WHERE {_HELD_CLAIM} AND machine_id = :machine_id")


async def in_the_way(room: LockedRoom, machine_id: str, session_id: str, request: Standing) -> list[str]:
    """Check that it may be kept. Return the lapsed ones whose name or place it needs."""
    if not request.rejoin and (name := await dismissed_as(room, machine_id, session_id)):
        raise dismissed(name)
    key = name_key(request.name)
    if not key:
        raise Refusal(Code.INVALID_REQUEST, "The name is blank.")
    if key in map(name_key, _RESERVED):
        raise Refusal(Code.CONFLICT, f"The names {', '.join(_RESERVED)} are reserved. Choose another.")
    others = [
        row for row in await _ALL.rows(room.db, room_id=room.room_id) if row["session_id"] != session_id
    ]
    namesakes = [row for row in others if name_key(row["title"]) == key]
    for row in namesakes:
        if row["live"]:
            raise Refusal(Code.CONFLICT, "Another participant in this room has that name. Choose another.")
        if row["held"]:
            advice = "Choose another, or have a moderator revoke that key."
            raise Refusal(Code.CONFLICT, f"An absent participant's key holds that name. {advice}")
    await refuse_lookalike(room, session_id, request.name, _RESERVED)
    giving_way = namesakes or others[: max(0, len(others) + 1 - STANDING_PER_ROOM)]
    if any(row["stays"] for row in giving_way):
        raise Refusal(Code.CAPACITY, f"A room can have {STANDING_PER_ROOM} standing participants.")
    return [row["session_id"] for row in giving_way]


async def keep(
    room: LockedRoom, machine_id: str, session_id: str, request: Standing, gone: list[str]
) -> Replaced:
    """Create, rename or renew one, in place of those that `in_the_way` gave."""
    await presence.drop(room, gone)
    await presence.SEEN.run(room.db, machine_id=machine_id)
    lease_ms = request.lease_seconds * 1000
    expires_at = await NOW.value(room.db) + lease_ms
    shown = [Shown(session_id, " ".join(request.name.split()), "running", False)]
    kept = await presence.show(room, machine_id, shown, expires_at, lease_ms, dropped=gone)
    # Later, only a moderator says who is a person.
    if request.person and kept.new_claims:
        await presence.mark_person(room, ByMachine(machine_id), session_id, True)
    return kept


async def renew(room: LockedRoom, session_id: str, *, by_post: bool = False) -> None:
    await _RENEW.run(room.db, room_id=room.room_id, session_id=session_id, by_post=by_post)


async def set_about(room: LockedRoom, session_id: str, about: str | None) -> None:
    await _SET_ABOUT.run(room.db, room_id=room.room_id, session_id=session_id, about=about)


async def dismiss(room: LockedRoom, session_id: str, name: str) -> None:
    """End it until `keep` is asked to let it rejoin."""
    await _DISMISS.run(room.db, room_id=room.room_id, session_id=session_id, name=name)
    await presence.drop(room, [session_id])


async def dismissed_as(room: LockedRoom, machine_id: str, session_id: str) -> str | None:
    """The name that it had, if it was dismissed and has not rejoined."""
    claim = {"room_id": room.room_id, "machine_id": machine_id, "session_id": session_id}
    name: str | None = await _DISMISSED_AS.value(room.db, **claim)
    return name


async def end(room: LockedRoom, credential: bytes, session_id: str) -> list[str]:
    """Return the session, unless it was already gone."""
    machine_id = await require_member(room.db, credential, room.room_id)
    found = [row for row in await _ALL.rows(room.db, room_id=room.room_id) if row["session_id"] == session_id]
    if any(row["machine_id"] != machine_id for row in found):
        raise Refusal(Code.FORBIDDEN, "That participant is another machine's.")
    gone = [row["session_id"] for row in found]
    await presence.drop(room, gone)
    return gone
