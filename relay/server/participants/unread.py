"""Finding what a participant has not read, and what it owes. Nothing here writes."""

from typing import Any, cast

from relay.server.access.machines.operations import Machine
from relay.server.access.presence.access import HORIZON, check_own_session
from relay.server.access.rooms.access import CALLER
from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.entries.page_limit import fit
from relay.server.messages.entries.schemas import PAGE_ENTRIES, Entry
from relay.server.messages.entries.tables import OPEN_STATES
from relay.server.messages.history.operations import chosen
from relay.server.messages.history.schemas import NamedEntry
from relay.server.participants.read_marker import (
    ARRIVAL,
    MARKER,
    MOST_COUNTED,
    OPEN_DELIVERIES,
    READER,
    READER_ACCESS,
    ask_to_tidy,
    unread_entries,
    unread_pings,
    untidy,
)
from relay.server.participants.schemas import Scope, Unread, UnreadCount, UnreadQuery, UnreadThreads
from relay.server.platform.db import hints
from relay.server.platform.db.sql import Db, Lookup, Row, Sql
from relay.server.platform.shapes import MAX_INTEGER
from relay.server.work.pins import listing as pins
from relay.shared.errors import Cause, Code, Refusal

# Narrows a machine's sessions to its key's, with the values of `own_names`.
OF_KEY = """(
    CAST(:key_room_id AS uuid) IS NULL
    OR (session.room_id, session.session_id) = (:key_room_id, :key_session_id)
)"""

_OWED = f"{OPEN_DELIVERIES} AND reply_required"
_LAST_GIVEN = f"CASE WHEN :ignore_pause THEN {MAX_INTEGER} ELSE {HORIZON} END"
_UNTIL = f"entry_id <= {_LAST_GIVEN}"
# Deliveries from before a session was last dropped are out of its inbox.
_SINCE_ARRIVAL = f"entry_id > {ARRIVAL}"


def _onward(selection: str) -> str:
    return f"{selection} AND entry_id > :after AND {_UNTIL} ORDER BY entry_id LIMIT :rows"


def _next(*selections: str, has_pins: str = "false") -> Lookup:
    query = f"""
        SELECT {READER_ACCESS}, {" || ".join(f"ARRAY({each})" for each in selections)} AS found,
            ARRAY({_OWED} AND {_UNTIL} ORDER BY entry_id LIMIT {PAGE_ENTRIES}) AS owed,
            room.paused_after IS NOT NULL AS is_paused, {has_pins} AS has_pins
        FROM {READER} WHERE {CALLER}
    """
    return Lookup(
        query,
        credential="bytea",
        room_id="uuid",
        session_id="uuid",
        after="bigint",
        ignore_pause="boolean",
        rows="integer",
    )


_QUESTIONS = _onward(_OWED)
_PINGS = unread_pings(":rows", f":after, coalesce({ARRIVAL}, {MAX_INTEGER})", _LAST_GIVEN)
_PINGS_AGAIN = _onward(f"{OPEN_DELIVERIES} AND {_SINCE_ARRIVAL}")
_OF_OTHERS = """
    SELECT entry_id FROM entries WHERE room_id = session.room_id AND author_session_id <> session.session_id
"""
_BY_MARKER: dict[Scope, Lookup] = {
    "all": _next(unread_entries(":rows", after="CAST(:after AS bigint)", until=_LAST_GIVEN)),
    "addressed": _next(_PINGS, has_pins=pins.ANY),
    "owed": _next(_QUESTIONS),
    "inbox": _next(_PINGS, _QUESTIONS),
}
_BY_CURSOR: dict[Scope, Lookup] = _BY_MARKER | {
    "all": _next(_onward(_OF_OTHERS)),
    "addressed": _next(_PINGS_AGAIN),
    "inbox": _next(_PINGS_AGAIN, _QUESTIONS),
}

_OF_CLAIM = """
    FROM bonds session JOIN rooms room USING (room_id)
    WHERE session.room_id = :room_id AND session.session_id = :session_id AND NOT session.released
"""
_OWED_COUNT = Sql(f"SELECT (SELECT count(*) FROM ({_OWED} AND {_UNTIL}) owed) {_OF_CLAIM}")
_NEWEST_OWED = Sql(f"""
    SELECT ARRAY({_OWED} AND entry_id <= {HORIZON} ORDER BY entry_id DESC LIMIT {PAGE_ENTRIES}) {_OF_CLAIM}
""")


def _first_unread(selection: str) -> Sql:
    return Sql(f"""
        SELECT ARRAY({selection})
        FROM bonds session {MARKER}
        WHERE session.room_id = :room_id AND session.session_id = :session_id AND NOT session.released
    """)


_BOUNDS = Sql(f"""
    SELECT {READER_ACCESS}, coalesce(marker.began_after, 0) AS began_after,
        least(room.last_entry_id, {HORIZON}) AS latest
    FROM {READER} WHERE {CALLER}
""")
# What was said before a name joined is there to read, and holds back none of its posts.
_IN_ROOM = _first_unread(unread_entries(PAGE_ENTRIES + 1, after=ARRIVAL))
_IN_THREAD = _first_unread(
    unread_entries(
        PAGE_ENTRIES + 1,
        place="thread_id = :thread_id",
        after=f"greatest(CAST(:thread_id AS bigint) - 1, {ARRIVAL})",
    )
)
_NEWEST = Sql(f"""
    SELECT {READER_ACCESS}, (
        SELECT coalesce(json_agg(json_build_array(entry_id, (
            SELECT thread_id FROM entries WHERE room_id = :room_id AND entry_id = newest.entry_id LIMIT 1
        ))), '[]')
        FROM ({unread_entries(MOST_COUNTED + 1, newest=True)}) newest
    ) AS found
    FROM {READER} WHERE {CALLER}
""")
_NAMES = f"sessions session JOIN rooms room USING (room_id) JOIN tenants host USING (tenant_id) {MARKER}"
_ARE_OWN = f"""
    session.machine_id = :machine_id AND session.standing_ms IS NOT NULL AND {OF_KEY}
    AND room.deleted_at IS NULL AND host.suspended_at IS NULL
"""
_UNTIDY_OF_MACHINE = untidy(_NAMES, _ARE_OWN)
_UNTIDY_OF_READER = untidy(READER, f"{CALLER} AND session.session_id IS NOT NULL")
_OF_MACHINE = Sql(f"""
    SELECT room.room_id, room.name AS room_name, session.session_id, session.title AS name,
        cardinality(ARRAY({unread_entries(MOST_COUNTED + 1)})) AS unread,
        (SELECT count(*) FROM ({_OWED} AND entry_id <= {HORIZON}) owed) AS owed
    FROM {_NAMES} WHERE {_ARE_OWN}
    ORDER BY room.created_at, room.room_id, session.title
""")


def own_names(machine: Machine) -> dict[str, str | None]:
    key = machine.key
    return {
        "machine_id": machine.machine_id,
        "key_room_id": key.room_id if key else None,
        "key_session_id": key.session_id if key else None,
    }


def owes_reply(session_id: str, entry: Entry) -> bool:
    replies = entry.get("replies", ())
    return any(each["session_id"] == session_id and each["state"] in OPEN_STATES for each in replies)


async def bounds(db: Db, credential: bytes, room_id: str, session_id: str) -> tuple[int, int]:
    """The entry after which the marker began, and the last that the participant may be given now."""
    row = await _BOUNDS.row(db, credential=credential, room_id=room_id, session_id=session_id)
    row = check_own_session(row)
    return row["began_after"], row["latest"]


def topic(session_id: str, scope: Scope) -> str:
    """The hint on which there may be more."""
    return hints.LOG if scope == "all" else hints.inbox_of(session_id)


def look_for(
    credential: bytes, room_id: str, session_id: str, query: UnreadQuery, *, again: bool = False
) -> tuple[Lookup, dict[str, Any]]:
    """Finds the row for `page`. `again` gives what was read too, for a caller with its own cursor."""
    own = {"credential": credential, "room_id": room_id, "session_id": session_id}
    sought = {"after": query.after, "ignore_pause": query.pause == "ignore", "rows": query.limit + 1}
    return (_BY_CURSOR if again else _BY_MARKER)[query.scope], own | sought


async def fetch(db: Db, credential: bytes, room_id: str, session_id: str, query: UnreadQuery) -> Unread:
    lookup, values = look_for(credential, room_id, session_id, query)
    [row] = await lookup.rows(db, [values])
    return await page(db, room_id, session_id, check_own_session(row), query)


async def page(db: Db, room_id: str, session_id: str, row: Row, query: UnreadQuery) -> Unread:
    found: list[int] = sorted(set(row["found"]))
    wanted = found[: query.limit]
    entries = await chosen(db, room_id, wanted, "oldest") if wanted else []
    count = len(row["owed"])
    if count == PAGE_ENTRIES:
        own = {"room_id": room_id, "session_id": session_id}
        count = await _OWED_COUNT.value(db, **own, ignore_pause=query.pause == "ignore") or 0

    def wrap(shown: list[NamedEntry], cut: bool) -> Unread:
        return _answer(shown, cut or len(entries) < len(found), row["owed"], count)

    return wrap(*fit(entries, query.limit, wrap))


def _answer(entries: list[NamedEntry], has_more: bool, owed: list[int], owed_count: int) -> Unread:
    answer: Unread = {"entries": entries, "has_more": has_more, "owed": owed}
    if owed_count > len(owed):
        answer["more_owed"] = owed_count - len(owed)
    return answer


async def with_newest_owed(db: Db, room_id: str, session_id: str, found: Unread) -> Unread:
    """Name the newest questions and those given, so that old ones left open hide none of these."""
    newest = await _NEWEST_OWED.value(db, room_id=room_id, session_id=session_id) or []
    given = [each["entry_id"] for each in found["entries"] if owes_reply(session_id, each)]
    count = len(found["owed"]) + found.get("more_owed", 0)
    return _answer(found["entries"], found["has_more"], sorted({*newest, *given}), count)


async def check_all_read(room: LockedRoom, session_id: str, thread_id: int | None) -> None:
    statement, place = (_IN_THREAD, "thread") if thread_id else (_IN_ROOM, "room")
    found = await statement.value(room.db, room_id=room.room_id, session_id=session_id, thread_id=thread_id)
    if count := len(found):
        amount = f"over {PAGE_ENTRIES}" if count > PAGE_ENTRIES else count
        backlog = f"this {place} has {amount} unread message{'s' * (count > 1)}"
        message = f"Entry {found[0]} is newer than your reading: {backlog}."
        raise Refusal(Code.CONFLICT, message, cause=Cause.UNREAD)


async def keep_tidy(db: Db, credential: bytes, room_id: str, session_id: str) -> None:
    await ask_to_tidy(db, _UNTIDY_OF_READER, credential=credential, room_id=room_id, session_id=session_id)


async def by_thread(db: Db, credential: bytes, room_id: str, session_id: str) -> UnreadThreads:
    await keep_tidy(db, credential, room_id, session_id)
    row = await _NEWEST.row(db, credential=credential, room_id=room_id, session_id=session_id)
    found = sorted(check_own_session(row)["found"])
    threads: dict[int, list[int]] = {}
    for entry_id, thread_id in found[-MOST_COUNTED:]:
        threads.setdefault(thread_id, []).append(entry_id)
    return {
        "threads": [{"thread_id": thread_id, "entry_ids": ids} for thread_id, ids in threads.items()],
        "has_more": len(found) > MOST_COUNTED,
    }


async def counts(db: Db, machine: Machine) -> list[UnreadCount]:
    await ask_to_tidy(db, _UNTIDY_OF_MACHINE, **own_names(machine))
    return [
        cast(
            UnreadCount,
            dict(row)
            | {"unread": min(row["unread"], MOST_COUNTED), "more_unread": row["unread"] > MOST_COUNTED},
        )
        for row in await _OF_MACHINE.rows(db, **own_names(machine))
    ]
