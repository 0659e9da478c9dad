"""The entries that an entry quotes. Redacting it leaves their text, so whoever redacts is offered them."""

from typing import Annotated, NotRequired

from pydantic import Field

from relay.server.access.machines.operations import Caller, Machine
from relay.server.access.rooms import operations as rooms
from relay.server.messages.entries import quotations
from relay.server.messages.entries.pages import no_such_entry
from relay.server.messages.entries.text import title_from
from relay.server.platform.db.sql import Db, Sql
from relay.server.platform.shapes import Answer, EntryId
from relay.server.work.moderation.who_may_redact import may_redact

_DESCRIBE = Sql("""
    SELECT entry.* FROM unnest(CAST(:entry_ids AS bigint[])) chosen, LATERAL (
        SELECT entry_id, author_title, author_machine_id, author_session_id, redacted_at,
            left(content, 200) AS beginning
        FROM entries WHERE room_id = :room_id AND entry_id = chosen LIMIT 1
    ) entry
""")


class Source(Answer):
    entry_id: EntryId
    author_title: str
    may_redact: Annotated[bool, Field(description="Whether the caller may.")]
    summary: NotRequired[Annotated[str, Field(description="Its first line. An admin is not given it.")]]


class Sources(Answer):
    """Oldest first, without those that are redacted."""

    entries: list[Source]


async def of_entry(db: Db, caller: Caller, room_id: str, entry_id: int) -> Sources:
    moderates = await rooms.moderates(db, caller, await rooms.find_for(db, caller, room_id))
    if not await _DESCRIBE.rows(db, room_id=room_id, entry_ids=[entry_id]):
        raise no_such_entry()
    found = []
    for row in await _DESCRIBE.rows(
        db, room_id=room_id, entry_ids=await quotations.origins(db, room_id, entry_id)
    ):
        if row["redacted_at"] is None:
            source: Source = {
                "entry_id": row["entry_id"],
                "author_title": row["author_title"],
                "may_redact": may_redact(caller, moderates, row),
            }
            if isinstance(caller, Machine):
                source["summary"] = title_from(row["beginning"])
            found.append(source)
    return {"entries": found}
