"""What a member does with pins."""

from dataclasses import replace

from relay.server.access.rooms.access import lock_as_member, require_member
from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.entries import quotations, rules, validate
from relay.server.messages.entries.pages import no_such_entry
from relay.server.messages.entries.quotations import Span
from relay.server.messages.entries.schemas import Entry, EntryEvent, Publication
from relay.server.messages.entries.store import Draft, append, sessions_of
from relay.server.platform.db import disk, hints
from relay.server.platform.db.sql import Db, Row, Sql
from relay.server.work.moderation.roles import is_person_or_moderator
from relay.server.work.pins import gateways
from relay.server.work.pins.listing import ANY, ENTRY, of_room, text_of
from relay.server.work.pins.schemas import PINS_PER_ROOM, Pin, Pins
from relay.shared.errors import Code, Refusal

_ADD = Sql("""
    INSERT INTO pins (room_id, entry_id, thread_id, pin_id, pinned_by_session_id, pinned_by)
    VALUES (:room_id, :entry_id, :thread_id, nextval('entry_ids'), :session_id, :title)
""")
_KEEP_ONLY = Sql("DELETE FROM pins WHERE room_id = :room_id AND entry_id <> ALL (:entry_ids)")
_HAS_ANY = Sql(f"SELECT {ANY} FROM rooms room WHERE room_id = :room_id")


async def listed(db: Db, credential: bytes, room_id: str) -> Pins:
    await require_member(db, credential, room_id)
    return {"entries": await of_room(db, room_id)}


async def _begin(
    db: Db, credential: bytes, room_id: str, session_id: str, entry_id: int
) -> tuple[Draft, Row]:
    """The draft of the announcement, and the entry, if this session may pin and unpin it."""
    room = await lock_as_member(db, credential, room_id, to_store=True)
    publication = Publication.model_construct(None, kind="informational", content="Pin")
    draft = await validate.prepare(room, credential, session_id, publication)
    assert isinstance(draft, Draft)
    if (entry := await ENTRY.row(db, room_id=room_id, entry_id=entry_id)) is None:
        raise no_such_entry()
    if entry["author_session_id"] != session_id and not await is_person_or_moderator(draft, credential):
        raise Refusal(Code.FORBIDDEN, "Only the entry's author, a person or a moderator may pin or unpin it.")
    return draft, entry


async def _announce(draft: Draft, text: str, event: EntryEvent) -> Entry:
    """In a new thread. A later ping in the entry's would change what a gateway's post there answers."""
    room, sessions = draft.room, await sessions_of(draft.room)
    told = [each for each in await gateways.take_those_behind(room) if each != draft.author.session_id]
    placement = rules.Placement(None, [rules.patient_delivery(each, sessions) for each in told])
    # It only repeats the entry, so it is given no words to be found by.
    post = replace(draft.post, indexed_later=True).worded(text, event)
    limits = draft.limits._replace(ping_budget=None)
    hints.note(room.room_id, hints.EVERY)
    return await append(replace(draft, post=post, placement=placement, limits=limits))


async def _keep_only(room: LockedRoom, pins: list[Pin]) -> None:
    await _KEEP_ONLY.run(room.db, room_id=room.room_id, entry_ids=[each["entry_id"] for each in pins])


async def pin(db: Db, credential: bytes, room_id: str, session_id: str, entry_id: int) -> Pins:
    draft, entry = await _begin(db, credential, room_id, session_id, entry_id)
    pins = await of_room(db, room_id)
    if any(each["entry_id"] == entry_id for each in pins):
        return {"entries": pins}
    if entry["redacted_at"] is not None:
        raise Refusal(Code.CONFLICT, f"#{entry_id} is redacted, so there is nothing to pin.")
    if len(pins) >= PINS_PER_ROOM:
        oldest = pins[-1]["entry_id"]
        message = f"A room can have {PINS_PER_ROOM} pins. Unpin one first. The oldest is #{oldest}."
        raise Refusal(Code.CONFLICT, message)
    lead, (quoted, is_cut) = f"Pinned #{entry_id}.\n\n", text_of(entry)
    text = lead + quoted + "…" * is_cut
    place = {"room_id": room_id, "entry_id": entry_id, "thread_id": entry["thread_id"]}
    await _ADD.run(db, **place, session_id=session_id, title=draft.author.title)
    told = await _announce(draft, text, {"type": "entry.pinned", "entry_id": entry_id})
    await quotations.record(draft.room, told, [Span(entry_id, len(lead), len(quoted))])
    return {"entries": await of_room(db, room_id)}


async def unpin(db: Db, credential: bytes, room_id: str, session_id: str, entry_id: int) -> Pins:
    draft, _ = await _begin(db, credential, room_id, session_id, entry_id)
    pins = await of_room(db, room_id)
    kept = [each for each in pins if each["entry_id"] != entry_id]
    if kept != pins:
        await _keep_only(draft.room, kept)
        # No quota keeps up a pin that has stopped being true.
        draft = replace(draft, limits=draft.limits._replace(max_bytes=None, disk_use=disk.Use.ESSENTIALS))
        await _announce(draft, f"Unpinned #{entry_id}.", {"type": "entry.unpinned", "entry_id": entry_id})
    return {"entries": kept}


async def follow_redaction(room: LockedRoom) -> None:
    """A redacted entry is unpinned. Listeners look again in any case, since a pinned entry may quote it."""
    if await _HAS_ANY.value(room.db, room_id=room.room_id):
        await _keep_only(room, await of_room(room.db, room.room_id))
        hints.note(room.room_id, hints.EVERY)
