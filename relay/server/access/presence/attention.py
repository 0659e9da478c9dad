"""Whether a session would hear a ping now: it is listening, working or away. Gateways see none of this."""

from relay.server.access.key_credential import acts_as
from relay.server.access.machines.operations import noting_seen
from relay.server.access.presence.schemas import Attention
from relay.server.platform.db.sql import Db, Sql

# Longer than most tool calls, after each of which a hook says it again.
WORKING_SECONDS = 600
LISTENING_SECONDS = 90
# Time for a listener to come back with its next wait.
BETWEEN_WAITS_SECONDS = 5

ATTENTION = """
    CASE WHEN session.standing_ms IS NOT NULL THEN
        CASE WHEN session.attention_until > relay_now() THEN session.attention ELSE 'away' END
    WHEN session.expires_at <= relay_now() THEN 'away'
    WHEN session.state <> 'idle' THEN 'working'
    WHEN session.wake_allowed THEN 'listening'
    WHEN session.state = 'idle' THEN 'away' END
"""
# Publishing renews the lease, so its start is a sign of life too.
AWAY_SINCE = f"""
    CASE WHEN session.standing_ms IS NOT NULL AND {ATTENTION} = 'away'
    THEN greatest(session.attention_until, session.expires_at - session.standing_ms) END
"""

# These change one row and no rule reads them, so they need not wait for the room's lock.
_OWN = """
    room_id = :room_id AND session_id = :session_id AND standing_ms IS NOT NULL AND machine_id = (
        SELECT machine_id FROM machines WHERE credential_hash = :credential
    )
"""
_DECLARE = Sql(f"""
    WITH seen AS ({noting_seen("(SELECT machine_id FROM machines WHERE credential_hash = :credential)")})
    UPDATE sessions SET attention = :attention, attention_until = relay_now() + :lasts_ms
    WHERE {_OWN} AND (
        :may_spare AND attention = :attention AND attention_until >= CASE WHEN attention = 'away' THEN 0
            ELSE relay_now() + :lasts_ms - :lasts_ms / 10 END
    ) IS NOT true
    RETURNING attention_until
""")
_CUT_SHORT = Sql(f"""
    UPDATE sessions SET attention_until = least(attention_until, relay_now() + {BETWEEN_WAITS_SECONDS * 1000})
    WHERE {_OWN} AND attention = 'listening' AND attention_until = :until
""")


async def declare(
    db: Db, credential: bytes, room_id: str, session_id: str, attention: Attention, seconds: int | None = None
) -> int | None:
    """Give the time until which it holds, or None if that was known well enough to spare the write.

    A wait, which gives `seconds`, always writes. Or the end of an earlier wait would cut its time short.
    """
    if not acts_as(credential, session_id):
        return None
    lasts = seconds or {"working": WORKING_SECONDS, "listening": LISTENING_SECONDS, "away": 0}[attention]
    own = {"credential": credential, "room_id": room_id, "session_id": session_id}
    until: int | None = await _DECLARE.value(
        db, **own, attention=attention, lasts_ms=lasts * 1000, may_spare=not seconds
    )
    return until


async def stop_listening(db: Db, credential: bytes, room_id: str, session_id: str, until: int) -> None:
    """Unless another client of the name has spoken since `until` was given."""
    await _CUT_SHORT.run(db, credential=credential, room_id=room_id, session_id=session_id, until=until)
