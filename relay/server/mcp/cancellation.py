"""A call that its client gives up leaves nothing read. The word may reach any worker, and early.

A cancellation that follows the answer does nothing, since OpenCode cancels each call once it has the result.
Only one who knows that a result was lost withdraws the call, which makes its entries unread again.
"""

from time import monotonic
from typing import NamedTuple

import orjson

from relay.server.access.key_credential import key_of
from relay.server.access.rooms.access import lock_as_member
from relay.server.participants import read_marker
from relay.server.participants.mark_unread import mark_unread, unread_among
from relay.server.participants.schemas import Reading
from relay.server.platform.db import hints
from relay.server.platform.db.sql import Db, Row, Sql
from relay.server.platform.http.call import Call
from relay.server.platform.secret_hash import digest
from relay.server.work.councils.view import entries_in_brief
from relay.shared.errors import Code, Refusal

SESSION_HEADER = "mcp-session-id"

_KEPT_MS = 600_000
# How far a cancellation may overtake its call, where ids are reused.
_EARLY_MS = 5000

_OLD = f"SELECT ctid FROM mcp_calls WHERE touched_at < relay_now() - {_KEPT_MS} ORDER BY touched_at"
_FORGET = Sql(f"DELETE FROM mcp_calls WHERE ctid = ANY (ARRAY({_OLD} LIMIT 20 FOR UPDATE SKIP LOCKED))")
_STATE = "cancelled_at, relay_now() AS now"
_LOOK = Sql(f"SELECT {_STATE} FROM mcp_calls WHERE call_key = :key")
# The row's lock puts a call's marking and its cancellation in order. It comes after the room's.
_NOTE = Sql(f"""
    INSERT INTO mcp_calls (call_key, room_id, session_id, entry_ids)
    VALUES (:key, :room_id, :session_id, :entry_ids)
    ON CONFLICT (call_key) DO UPDATE SET room_id = excluded.room_id, session_id = excluded.session_id,
        entry_ids = excluded.entry_ids, touched_at = relay_now()
    RETURNING {_STATE}
""")
_CANCEL = Sql("""
    INSERT INTO mcp_calls (call_key, cancelled_at) VALUES (:key, relay_now())
    ON CONFLICT (call_key) DO UPDATE SET cancelled_at = relay_now(), touched_at = relay_now()
    RETURNING room_id
""")
_TAKE_BACK = Sql("""
    UPDATE mcp_calls SET room_id = NULL WHERE call_key = :key AND room_id = :room_id
    RETURNING session_id, entry_ids
""")


class CallId(NamedTuple):
    credential: bytes
    machine_id: str
    key: bytes
    # Within a session no id is used twice, so a cancellation may come any time before its call.
    is_unique: bool
    arrived: float

    @classmethod
    def of(cls, call: Call, machine_id: str, request_id: object) -> "CallId":
        session = call.raw_headers.get(SESSION_HEADER.encode(), b"").decode("latin-1")
        held = key_of(call.credential)
        key = digest(orjson.dumps([held.key_id if held else machine_id, session, request_id]).decode())
        return cls(call.credential, machine_id, key, bool(session), monotonic())

    @property
    def hint(self) -> tuple[str, str]:
        """A cancellation names no room, so the machine stands in for one."""
        return self.machine_id, self.key[:4].hex()

    def is_cancelled(self, row: Row | None) -> bool:
        if row is None or row["cancelled_at"] is None:
            return False
        arrived_at = row["now"] - (monotonic() - self.arrived) * 1000
        return self.is_unique or bool(row["cancelled_at"] >= arrived_at - _EARLY_MS)


async def is_cancelled(db: Db, called: CallId) -> bool:
    return called.is_cancelled(await _LOOK.row(db, key=called.key))


async def mark(db: Db, called: CallId, room_id: str, session_id: str, reading: Reading) -> None:
    """It is refused if the call is cancelled, which is asked last. What was unread is noted."""
    room = await lock_as_member(db, called.credential, room_id)
    in_brief = await entries_in_brief(db, room_id, reading.council_id) if reading.council_id else []
    news = await unread_among(room, session_id, [*reading.entry_ids, *in_brief])
    await read_marker.acknowledge(db, called.credential, room_id, session_id, reading)
    if news:
        marked = {"room_id": room_id, "session_id": session_id, "entry_ids": news}
        if called.is_cancelled(await _NOTE.one(db, key=called.key, **marked)):
            raise Refusal(Code.CONFLICT, "The call is cancelled.")
        await _FORGET.run(db)


async def cancel(db: Db, called: CallId) -> str | None:
    """Give the room in which it has already marked entries, if it has."""
    room_id: str | None = await _CANCEL.value(db, key=called.key)
    await _FORGET.run(db)
    hints.note(*called.hint)
    return room_id


async def _take_back(db: Db, called: CallId, room_id: str) -> None:
    room = await lock_as_member(db, called.credential, room_id)
    if marked := await _TAKE_BACK.row(db, key=called.key, room_id=room_id):
        await mark_unread(room, called.machine_id, marked["session_id"], marked["entry_ids"])


async def withdraw(call: Call, called: CallId) -> None:
    """Safe to repeat."""
    if room_id := await call.write(cancel, called):
        await call.write(_take_back, called, room_id)
