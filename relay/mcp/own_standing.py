"""A machine's standing participants, lapsed ones too. An MCP client keeps no ids, so they are looked up."""

from uuid import uuid4

from relay.actions import sessions
from relay.db.sql import Db, Sql
from relay.http.holding import LONGEST_WAIT_SECONDS
from relay.mcp import choosing
from relay.mcp.choosing import Own
from relay.presence.schemas import Standing
from relay.rooms.access import lock_as_member, require_member
from relay.shapes import parse

_RENEW_AFTER_MS = 3_600_000

_OWN = Sql(f"""
    SELECT session_id, title, standing_ms / 1000,
        expires_at - relay_now() >= greatest(standing_ms - {_RENEW_AFTER_MS}, {2000 * LONGEST_WAIT_SECONDS})
    FROM sessions WHERE room_id = :room_id AND machine_id = :machine_id AND standing_ms IS NOT NULL
    ORDER BY title
""")


async def find(
    db: Db, credential: bytes, room_id: str, name: str | None, default_session_id: str | None
) -> Own | None:
    machine_id = await require_member(db, credential, room_id)
    own = [Own(*row) for row in await _OWN.rows(db, room_id=room_id, machine_id=machine_id)]
    return choosing.participant(own, name, default_session_id)


async def keep(
    db: Db, credential: bytes, room_id: str, name: str | None, default_session_id: str | None
) -> str:
    """Renew or create it. The lock makes calls that race with one new name share one participant."""
    await lock_as_member(db, credential, room_id)
    if own := await find(db, credential, room_id, name, default_session_id):
        session_id, request = own.session_id, Standing(name=own.name, lease_seconds=own.lease_seconds)
    else:
        session_id, request = str(uuid4()), parse(Standing, {"name": name}, "argument")
    await sessions.keep_standing(db, credential, room_id, session_id, request)
    return session_id
