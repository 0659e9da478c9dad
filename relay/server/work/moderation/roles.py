"""Who moderates a room, and which of its sessions are people."""

from collections.abc import Sequence
from typing import cast

from relay.server.access.key_credential import key_of, may_moderate
from relay.server.access.machines.operations import Caller
from relay.server.access.presence import operations as presence
from relay.server.access.rooms import operations as rooms
from relay.server.access.rooms.access import ACCESS, CALLER, MEMBERSHIP, MODERATORS, check_member
from relay.server.messages.entries import changes
from relay.server.messages.entries.store import Draft
from relay.server.platform.db.batches import judged
from relay.server.platform.db.sql import Db, Lookup, Row, Sql, without_nulls
from relay.server.work.moderation.schemas import ModeratedRoom
from relay.shared.errors import Code, Refusal

_DESCRIPTION = f"""
    room.room_id, room.name, owner_machine_id, room.created_at, mode, director, ping_budget,
    paused_after IS NOT NULL AS paused, paused_after, paused_by_thread, last_entry_id,
    ARRAY({MODERATORS} ORDER BY machine_id) AS moderators
"""
_DESCRIBE = Sql(f"SELECT {_DESCRIPTION} FROM rooms room WHERE room_id = :room_id")
_DESCRIBE_TO_MEMBER = Lookup(
    f"SELECT {ACCESS}, {_DESCRIPTION} FROM {MEMBERSHIP} WHERE {CALLER}", credential="bytea", room_id="uuid"
)
_IS_PERSON = Sql("SELECT person FROM sessions WHERE room_id = :room_id AND session_id = :session_id")


async def describe(db: Db, room_id: str) -> ModeratedRoom:
    row = await _DESCRIBE.row(db, room_id=room_id)
    if row is None:
        raise Refusal(Code.FORBIDDEN, "This room has just been deleted.")
    return _description(row)


def _description(row: Row) -> ModeratedRoom:
    fields = ModeratedRoom.__annotations__
    return cast(ModeratedRoom, {name: value for name, value in without_nulls(row).items() if name in fields})


async def moderates(draft: Draft, credential: bytes) -> bool:
    moderators = (await describe(draft.room.db, draft.room.room_id))["moderators"]
    return may_moderate(credential) and draft.author.machine_id in moderators


async def is_person_or_moderator(draft: Draft, credential: bytes) -> bool:
    """A program's key that writes under a person's name is no person."""
    key = key_of(credential)
    return (draft.author.person and (key is None or key.held_by_person)) or await moderates(draft, credential)


async def describe_to_members(db: Db, callers: Sequence[tuple[bytes, str]]) -> list[ModeratedRoom | Refusal]:
    """For each credential and room. An agent that listens asks this before every wait."""
    asked = [{"credential": credential, "room_id": room_id} for credential, room_id in callers]
    rows = await _DESCRIBE_TO_MEMBER.rows(db, asked)
    return [judged(lambda row: _description(check_member(row)), row) for row in rows]


async def describe_for(db: Db, caller: Caller, room_id: str) -> ModeratedRoom:
    await rooms.find_for(db, caller, room_id)
    return await describe(db, room_id)


async def set_moderator(
    db: Db, caller: Caller, room_id: str, machine_id: str, moderator: bool
) -> ModeratedRoom:
    room = await rooms.lock_as_owner(db, caller, room_id)
    if not await rooms.is_member(db, room_id, machine_id):
        raise Refusal(Code.NOT_FOUND, "That machine is not a member of this room.")
    if machine_id != room.owner_machine_id:
        await rooms.set_moderator(room, caller, machine_id, moderator)
        await changes.record(room, "room")
    elif not moderator:
        raise Refusal(Code.CONFLICT, "The owner always moderates its room.")
    return await describe(db, room_id)


async def set_person(db: Db, caller: Caller, room_id: str, session_id: str, person: bool) -> None:
    room = await rooms.lock_as_moderator(db, caller, room_id)
    before = await _IS_PERSON.value(db, room_id=room_id, session_id=session_id)
    if before is None:
        raise Refusal(Code.NOT_FOUND, "No such session in this room.")
    if before != person:
        await presence.mark_person(room, caller, session_id, person)
