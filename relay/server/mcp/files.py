"""Reading an entry's files, and attaching text as one."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Self

from pydantic import model_validator

from relay.server.mcp import views
from relay.server.mcp.context import Context
from relay.server.mcp.results import Image, Paged, Result
from relay.server.mcp.tools import AsSession
from relay.server.messages.attachments import contents, transfer, uploads
from relay.server.participants.files import at_hand
from relay.server.platform.shapes import Omittable
from relay.shared.errors import Refusal

# As Base64 it is 5 MB. Models' APIs refuse more, and with it the whole conversation.
IMAGE_BYTES = 3_750_000


class Attaching(AsSession):
    attach_text: Omittable[str] = None
    attach_name: Omittable[str] = None

    @model_validator(mode="after")
    def _has_text(self) -> Self:
        if self.attach_name and self.attach_text is None:
            raise ValueError("attach_name needs attach_text, the file's text. No path is read")
        return self


@asynccontextmanager
async def attached(context: Context, arguments: Attaching) -> AsyncIterator[list[str]]:
    """Give the uploads for an entry to take. What it leaves, as after a refusal or on a retry, is dropped."""
    if arguments.attach_text is None:
        yield []
        return
    name, data = arguments.attach_name or "attachment.txt", arguments.attach_text.encode()

    async def body() -> AsyncIterator[bytes]:
        yield data

    upload = await transfer.receive(context.call, context.room.room_id, name, len(data), body())
    try:
        yield [upload["attachment_id"]]
    finally:
        with suppress(Refusal):  # Then it is swept.
            await context.write(uploads.withdraw, upload["attachment_id"])


async def shown(context: Context, entry_id: int, number: int, offset: int) -> Result | Paged:
    """A page of text, or an image. The numbers go on past the entry's own files, as `relay fetch` does."""
    listed = await context.read(at_hand, entry_id)
    if number > len(listed):
        raise contents.no_such_file()
    file = listed[number - 1]
    stored = await context.read(contents.find, file["entry_id"], file["number"])
    result = {"name": file["name"], "size": file["size"], "files": len(listed)}
    if file["is_text"]:
        page = await context.read(contents.text_page, stored, offset)
        text, end = page["text"], page.get("next", file["size"])

        def first(count: int) -> Result:
            rest = end - len(text[count:].encode())
            place = {"entry_id": entry_id, "file": number, "offset": rest}
            return result | {"text": text[:count]} | views.compact(next=rest < file["size"] and place)

        return Paged(len(text), first)
    if "media_type" in file and file["size"] <= IMAGE_BYTES:
        chunks = [each async for each in transfer.send(context.call, context.room.room_id, stored)]
        return result | {"image": Image(file["media_type"], b"".join(chunks))}
    cause = "too large an image" if "media_type" in file else "neither UTF-8 text nor an image"
    return result | {"not_shown": f"It is {cause}. In a shell, run: relay fetch {file['entry_id']}"}
