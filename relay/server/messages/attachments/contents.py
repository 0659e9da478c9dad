"""Which files an entry has, and their bytes."""

from typing import Any, NamedTuple

from relay.server.access.rooms.access import require_member
from relay.server.messages.attachments import rules
from relay.server.messages.attachments.schemas import Attachment, File, MediaType, TextPage
from relay.server.platform.db.sql import Db, Sql
from relay.shared.errors import Code, Refusal

FILE = "name, size, encode(sha256, 'hex'), media_type, is_text"
# A database may hold the files of an entry that was redacted during an upgrade.
_SHOWN = "room_id = entry.room_id AND entry_id = entry.entry_id AND NOT sealed AND entry.redacted_at IS NULL"
# An expression for the files of `entry`, which `attachments_of` reads.
OF_ENTRY = f"(SELECT json_agg(json_build_array({FILE}) ORDER BY position) FROM attachments WHERE {_SHOWN})"

_FIND = Sql(f"""
    SELECT file.* FROM entries entry, LATERAL (
        SELECT attachment_id, {FILE} FROM attachments WHERE {_SHOWN} AND position = :number LIMIT 1
    ) file
    WHERE entry.room_id = :room_id AND entry.entry_id = :entry_id
""")
_CHUNK = Sql("""
    SELECT substring(data FROM CAST(CAST(:start AS bigint) - start + 1 AS integer)) FROM attachment_chunks
    WHERE attachment_id = :attachment_id AND start <= :start
        AND (SELECT entry_id IS NOT NULL FROM attachments WHERE attachment_id = :attachment_id)
    ORDER BY start DESC LIMIT 1
""")


class Stored(NamedTuple):
    attachment_id: str
    file: File


def file_of(name: str, size: int, sha256: str, media_type: MediaType | None, is_text: bool) -> File:
    file: File = {"name": name, "size": size, "sha256": sha256, "is_text": is_text}
    if media_type:
        file["media_type"] = media_type
    return file


def attachments_of(entry_id: int, listed: list[Any] | None) -> list[Attachment]:
    return [
        {"entry_id": entry_id, "number": number, **file_of(*row)}
        for number, row in enumerate(listed or (), 1)
    ]


async def find(db: Db, credential: bytes, room_id: str, entry_id: int, number: int) -> Stored:
    await require_member(db, credential, room_id)
    if (found := await stored(db, room_id, entry_id, number)) is None:
        raise no_such_file()
    return found


async def read(db: Db, credential: bytes, room_id: str, attachment_id: str, start: int) -> bytes:
    """Removal from the room, or a redaction, ends a download that is under way."""
    await require_member(db, credential, room_id)
    if not (data := await chunk(db, attachment_id, start)):
        raise no_such_file()
    return data


async def text_page(db: Db, credential: bytes, room_id: str, found: Stored, start: int) -> TextPage:
    """The pages, joined, are the file. A `start` inside a character skips the rest of it."""
    size, data = found.file["size"], b""
    if not found.file["is_text"]:
        raise Refusal(Code.INVALID_REQUEST, "That file is not UTF-8 text. Save it with `relay fetch`.")
    while len(data) <= rules.PAGE_BYTES and start + len(data) < size:
        data += await read(db, credential, room_id, found.attachment_id, start + len(data))
    end = rules.page_end(data)
    page: TextPage = {"text": data[:end].decode(errors="ignore")}
    if start + end < size:
        page["next"] = start + end
    return page


def no_such_file() -> Refusal:
    return Refusal(Code.NOT_FOUND, "That entry has no such file, or no longer has it.")


# What follows is for callers that are already authorised.


async def stored(db: Db, room_id: str, entry_id: int, number: int) -> Stored | None:
    row = await _FIND.row(db, room_id=room_id, entry_id=entry_id, number=number)
    return Stored(row[0], file_of(*row[1:])) if row else None


async def chunk(db: Db, attachment_id: str, start: int) -> bytes:
    """From `start` to the end of the chunk that holds it. Empty at the end, and once the file is gone."""
    return await _CHUNK.value(db, attachment_id=attachment_id, start=start) or b""
