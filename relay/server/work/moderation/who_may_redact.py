"""An entry is redacted by its author's machine or key, a moderator or an admin."""

from relay.server.access.machines.operations import Caller, Machine
from relay.server.access.rooms import operations as rooms
from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.entries.pages import no_such_entry
from relay.server.platform.db.sql import Row, Sql
from relay.shared.errors import Code, Refusal

_AUTHOR = Sql("""
    SELECT author_machine_id, author_session_id FROM entries WHERE room_id = :room_id AND entry_id = :entry_id
""")


def may_redact(caller: Caller, moderates: bool, entry: Row) -> bool:
    author = entry["author_machine_id"], entry["author_session_id"]
    return moderates or (isinstance(caller, Machine) and caller.speaks_for(*author))


async def check_may_redact(room: LockedRoom, caller: Caller, entry_id: int) -> None:
    if (found := await _AUTHOR.row(room.db, room_id=room.room_id, entry_id=entry_id)) is None:
        raise no_such_entry()
    if not may_redact(caller, await rooms.moderates(room.db, caller, room), found):
        raise Refusal(Code.FORBIDDEN, "Only the author's machine or key, a moderator or an admin may redact.")
