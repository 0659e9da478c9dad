"""Making a notice of happenings, from the room as it is now."""

from collections.abc import Sequence
from typing import Any

from relay.server.messages.entries import events
from relay.server.messages.entries.text import CONTENT_BYTES
from relay.server.messages.history.operations import AUTHOR
from relay.server.notifications.formats import NEEDS_YOU, TEXT_CHARACTERS, Notice
from relay.server.participants import needs
from relay.server.platform.db.sql import Db, Row, Sql, without_nulls

# The log holds only a placeholder for a sealed answer, so none can be read here.
_ENTRIES = Sql(f"""
    SELECT entry.* FROM unnest(CAST(:entry_ids AS bigint[])) wanted, LATERAL (
        SELECT entry_id, thread_id, kind AS entry_kind, reply_to, created_at, {AUTHOR},
            {events.OF_ENTRY} AS event,
            CASE WHEN :with_text AND redacted_at IS NULL THEN left(content, :characters) END AS text
        FROM entries entry WHERE room_id = :room_id AND entry_id = wanted LIMIT 1
    ) entry
""")
_OUTCOMES = {
    "round.closed": Sql(
        "SELECT outcome FROM revisions WHERE round_id = :thread_id AND closing_entry_id = :entry_id"
    ),
    "council.ended": Sql("SELECT outcome FROM councils WHERE room_id = :room_id AND council_id = :thread_id"),
}


def link(origin: str, room_id: str, entry_id: int | None = None) -> str:
    return f"{origin}/rooms/{room_id}" + (f"#entry={entry_id}" if entry_id else "")


def notice(subscription: Row, id: str, type: str, at: int, items: Sequence[dict[str, Any]]) -> Notice:
    return Notice(
        id, type, at, subscription["room_id"], subscription["room_name"], subscription["name"], items
    )


def is_for_a_program(subscription: Row) -> bool:
    """It gets each event whole and by itself, as fast as it takes them."""
    return bool(subscription["events"] and subscription["format"] == "json")


def _characters(subscription: Row) -> int:
    if is_for_a_program(subscription):
        return CONTENT_BYTES
    # One more tells the formats that people read to end with an ellipsis.
    return TEXT_CHARACTERS + int(subscription["format"] != "json")


def _item(subscription: Row, row: Row) -> dict[str, Any]:
    item = without_nulls(row)
    event = events.read(item.pop("event", None))
    # A person's phone needs the files' names, and no command.
    if "text" in item and subscription["format"] != "json":
        item["text"] = events.marked(item["text"], event).substituted({"directions": ""})
    return item


async def compose(db: Db, subscription: Row, happenings: Sequence[Row], origin: str) -> Notice | None:
    """None if there is no longer anything to tell."""
    room_id, entry_ids = (
        subscription["room_id"],
        [each["entry_id"] for each in happenings if each["entry_id"]],
    )
    if subscription["events"]:
        type, kinds = happenings[0]["type"], [(each["type"], each["entry_id"]) for each in happenings]
    else:
        # Once a notice has been tried it is owed, read or not.
        even_if_read = subscription["through"] or not subscription["after_seconds"]
        waiting = await needs.among(db, room_id, subscription["session_id"], entry_ids)
        type, kinds = (
            NEEDS_YOU,
            [(each["kind"], each["entry_id"]) for each in waiting if even_if_read or each["unread"]],
        )
    rows = await _ENTRIES.rows(
        db,
        room_id=room_id,
        entry_ids=entry_ids,
        with_text=subscription["with_text"],
        characters=_characters(subscription),
    )
    entries = {row["entry_id"]: _item(subscription, row) for row in rows}
    items = []
    for kind, entry_id in kinds:
        if entry_id and entry_id not in entries:
            continue
        item = {"kind": kind, "link": link(origin, room_id, entry_id), **entries.get(entry_id, {})}
        if kind in _OUTCOMES:
            item["outcome"] = await _OUTCOMES[kind].value(db, room_id=room_id, **item)
        items.append(item)
    # With its time, since a standby that lagged may give a position out again.
    first = happenings[0]
    id = f"msg_{subscription['subscription_id'].replace('-', '')}_{first['created_at']}_{first['position']}"
    return notice(subscription, id, type, first["created_at"], items) if items else None
