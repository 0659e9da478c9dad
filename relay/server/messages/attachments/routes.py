from typing import Annotated

from fastapi import Query

from relay.server.access.machines.callers import AsMember
from relay.server.access.rooms.access import require_member
from relay.server.messages.attachments import contents, transfer, uploads
from relay.server.messages.attachments.schemas import (
    FILES_PER_ENTRY,
    AttachmentLimits,
    Number,
    TextPage,
    TextQuery,
    Upload,
    UploadQuery,
)
from relay.server.platform.http.answers import Download
from relay.server.platform.http.call import Call
from relay.server.platform.http.router import Router
from relay.server.platform.shapes import OK, Digits, EntryId, Id, Ok
from relay.shared.errors import Code, Refusal

route = Router("/relay/v1/rooms/{room_id}", "Attachments")


@route("GET", "/attachment-limits")
async def read_attachment_limits(call: Call, credential: AsMember, room_id: Id) -> AttachmentLimits:
    """How large a file may be, and how many an entry may have."""
    await call.read(require_member, credential, room_id)
    return {"max_bytes": call.worker.settings.max_attachment_bytes, "max_files": FILES_PER_ENTRY}


@route("POST", "/attachments", errors=[409], raw_body=True)
async def upload_file(
    call: Call, credential: AsMember, room_id: Id, query: Annotated[UploadQuery, Query()]
) -> Upload:
    """Store the body as a file. Within an hour, name it in the `attachments` of what you write."""
    if b"transfer-encoding" in call.raw_headers:
        raise Refusal(Code.INVALID_REQUEST, "Send the file with a Content-Length, and not in chunks.")
    size = call.number_header("Content-Length") or 0
    with call.worker.traffic.uploading(call.lane, credential):
        return await transfer.receive(call, room_id, query.name, size, call.long_body())


@route("DELETE", "/attachments/{attachment_id}")
async def withdraw_upload(call: Call, credential: AsMember, room_id: Id, attachment_id: Id) -> Ok:
    """Drop an upload of the caller's, unless an entry has taken it. Safe to repeat."""
    await call.write(uploads.withdraw, credential, room_id, attachment_id)
    return OK


@route("GET", "/entries/{entry_id}/attachments/{number}", errors=[404], response_class=Download)
async def download_file(
    call: Call, credential: AsMember, room_id: Id, entry_id: Digits[EntryId], number: Digits[Number]
) -> Download:
    """One of an entry's files, byte for byte, and always as a download."""
    stored = await call.read(contents.find, credential, room_id, entry_id, number)
    call.is_download = True
    return Download(transfer.send(call, room_id, stored)).named(stored.file["name"], stored.file["size"])


@route("GET", "/entries/{entry_id}/attachments/{number}/text", errors=[404])
async def read_file_text(
    call: Call,
    credential: AsMember,
    room_id: Id,
    entry_id: Digits[EntryId],
    number: Digits[Number],
    query: Annotated[TextQuery, Query()],
) -> TextPage:
    """Up to 32 KiB of a file that `is_text`, in whole lines where it has them."""
    stored = await call.read(contents.find, credential, room_id, entry_id, number)
    return await call.read(contents.text_page, credential, room_id, stored, query.start)
