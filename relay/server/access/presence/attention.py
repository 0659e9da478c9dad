"""Whether a session would hear a ping now: it is listening, working or away. Gateways see none of this."""

from typing import Literal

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
    THEN greatest(session.attention_until, session.expires_at - session.standing_ms, session.active_at) END
"""
# "Working" is said to last a while, so it is counted from when it was said: a crash says nothing.
_SAID_AT = f"attention_until - CASE WHEN attention = 'working' THEN {WORKING_SECONDS * 1000} ELSE 0 END"
# Of a row of `sessions`. A lease is renewed whether or not anybody is there, and so is an idle session's.
LAST_SIGN = f"""
    greatest(active_at, CASE
        WHEN standing_ms IS NOT NULL THEN CASE WHEN NOT by_copy THEN {_SAID_AT} END
        WHEN state <> 'idle' THEN least(expires_at, relay_now())
    END)
"""

Declared = Literal[Attention, "copy"]

# These change one row and refuse nothing, so they need not wait for the room's lock.
_OWN = """
    room_id = :room_id AND session_id = :session_id AND standing_ms IS NOT NULL AND machine_id = (
        SELECT machine_id FROM machines WHERE credential_hash = :credential
    )
"""
_DECLARE = Sql(f"""
    WITH seen AS ({noting_seen("(SELECT machine_id FROM machines WHERE credential_hash = :credential)")})
    UPDATE sessions SET attention = :attention, attention_until = relay_now() + :lasts_ms,
        by_copy = coalesce(:by_copy, by_copy),
        active_at = CASE WHEN :by_copy AND {LAST_SIGN} IS NOT NULL THEN least({LAST_SIGN}, relay_now())
            ELSE active_at END
    WHERE {_OWN} AND (
        :may_spare AND attention = :attention AND by_copy = coalesce(:by_copy, by_copy)
        AND attention_until >= CASE WHEN attention = 'away' THEN 0
            ELSE relay_now() + :lasts_ms - :lasts_ms / 10 END
    ) IS NOT true
    RETURNING attention_until
""")
_CUT_SHORT = Sql(f"""
    UPDATE sessions SET attention_until = least(attention_until, relay_now() + {BETWEEN_WAITS_SECONDS * 1000})
    WHERE {_OWN} AND attention = 'listening' AND attention_until = :until
""")


async def declare(
    db: Db, credential: bytes, room_id: str, session_id: str, declared: Declared, seconds: int | None = None
) -> int | None:
    """Give the time until which it holds, or None if that was known well enough to spare the write.

    A wait, which gives `seconds`, always writes. Or the end of an earlier wait would cut its time short.
    """
    if not acts_as(credential, session_id):
        return None
    attention = "listening" if declared == "copy" else declared
    # Whoever was there is the one who goes away.
    by_copy = None if declared == "away" else declared == "copy"
    lasts = seconds or {"working": WORKING_SECONDS, "listening": LISTENING_SECONDS, "away": 0}[attention]
    own = {"credential": credential, "room_id": room_id, "session_id": session_id}
    until: int | None = await _DECLARE.value(
        db, **own, attention=attention, by_copy=by_copy, lasts_ms=lasts * 1000, may_spare=not seconds
    )
    return until


async def stop_listening(db: Db, credential: bytes, room_id: str, session_id: str, until: int) -> None:
    """Unless another client of the name has spoken since `until` was given."""
    await _CUT_SHORT.run(db, credential=credential, room_id=room_id, session_id=session_id, until=until)
