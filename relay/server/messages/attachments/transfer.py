"""Moving a file's bytes between a client and the database, a chunk at a time.

Each chunk is a visit of its own, so no connection to the database is held while a client is waited for.
"""

from collections.abc import AsyncIterable, AsyncIterator
from contextlib import suppress
from functools import partial

from relay.server.messages.attachments import contents, rules, uploads
from relay.server.messages.attachments.contents import Stored
from relay.server.messages.attachments.schemas import Upload
from relay.server.platform.requester import Requester
from relay.shared.errors import Refusal

CHUNK_BYTES = 256 * 1024


async def receive(
    requester: Requester, room_id: str, name: str, size: int, body: AsyncIterable[bytes]
) -> Upload:
    """`body` is not touched unless the file is admitted."""
    upload_id = await requester.write(
        uploads.begin, requester.credential, room_id, name, size, requester.worker.settings
    )
    found, start = rules.Examination(), 0
    try:
        async for chunk in _in_chunks(body):
            found.add(chunk)
            # It takes no lock on the room, so it does not queue with the room's writers.
            add = partial(uploads.add, attachment_id=upload_id, start=start, data=chunk)
            await requester.worker.database.write(add, lane=requester.lane)
            start += len(chunk)
        requester.restart_deadline()
        return await requester.write(uploads.finish, requester.credential, room_id, upload_id, found)
    except Exception:
        requester.restart_deadline()
        with suppress(Refusal):  # Then the sweep frees its share of the quota.
            await requester.write(uploads.withdraw, requester.credential, room_id, upload_id)
        raise


async def _in_chunks(body: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
    waiting = bytearray()
    async for part in body:
        waiting += part
        while len(waiting) >= CHUNK_BYTES:
            chunk = bytes(waiting[:CHUNK_BYTES])
            del waiting[:CHUNK_BYTES]
            yield chunk
    if waiting:
        yield bytes(waiting)


async def send(requester: Requester, room_id: str, stored: Stored) -> AsyncIterator[bytes]:
    start = 0
    while start < stored.file["size"]:
        requester.restart_deadline()
        chunk = await requester.read(
            contents.read, requester.credential, room_id, stored.attachment_id, start
        )
        start += len(chunk)
        yield chunk
