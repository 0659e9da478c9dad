"""A file before an entry has it. Its whole size is counted at the start, so the quota is exact."""

from collections.abc import Sequence

from relay.server.access.rooms.access import lock_as_member, require_member
from relay.server.access.tenants.operations import check_quota
from relay.server.messages.attachments import claims, rules
from relay.server.messages.attachments.contents import FILE, file_of
from relay.server.messages.attachments.schemas import Upload
from relay.server.messages.attachments.tables import BY_MACHINE, UNCLAIMED
from relay.server.platform.db import disk
from relay.server.platform.db.sql import Db, Sql
from relay.server.settings import Settings
from relay.shared.errors import Code, Refusal

WAITING_PER_MACHINE = 100
# What any file takes of its machine's allowance, which so bounds their number too.
LEAST_COUNTED_BYTES = 16 * 1024
# How long an upload outlasts its latest chunk, and then how long it waits for an entry.
_SILENT_MS = 300_000
_UNCLAIMED_MS = 3_600_000

_LIVE = f"{UNCLAIMED} AND sweep_at > relay_now()"
_OWN = "room_id = :room_id AND machine_id = :machine_id"

_USAGE = Sql(f"""
    SELECT max_bytes,
        CASE WHEN max_bytes IS NOT NULL THEN (
            SELECT sum(stored_bytes)::bigint FROM rooms WHERE tenant_id = :tenant_id
        ) ELSE 0 END AS stored_bytes,
        (SELECT count(*) FROM attachments WHERE {_OWN} AND {_LIVE}) AS waiting
    FROM tenants WHERE tenant_id = :tenant_id
""")
# It protects the sum of a machine's files, which may be arriving in several rooms. No lock is taken after it.
_LOCK_ALLOWANCE = Sql("SELECT pg_advisory_xact_lock(hashtextextended(CAST(:machine_id AS text), 0))")
_UPLOADED = Sql(f"""
    SELECT coalesce(sum(greatest(size, {LEAST_COUNTED_BYTES})) FILTER (WHERE room_id IS NOT NULL), 0)::bigint
    FROM attachments WHERE machine_id = :machine_id AND {BY_MACHINE}
""")
_BEGIN = Sql(f"""
    WITH counted AS (UPDATE rooms SET stored_bytes = stored_bytes + :size WHERE room_id = :room_id)
    INSERT INTO attachments (attachment_id, room_id, machine_id, name, size, sweep_at)
    VALUES (gen_random_uuid(), :room_id, :machine_id, :name, :size, relay_now() + {_SILENT_MS})
    RETURNING attachment_id
""")
# The row's lock keeps a chunk from arriving after the sweep has passed.
_ADD = Sql(f"""
    WITH upload AS (
        UPDATE attachments SET sweep_at = relay_now() + {_SILENT_MS}
        WHERE attachment_id = :attachment_id AND {_LIVE} RETURNING attachment_id
    )
    INSERT INTO attachment_chunks (attachment_id, start, data) SELECT attachment_id, :start, :data FROM upload
""")
# A failover may have lost chunks that were committed.
_FINISH = Sql(f"""
    UPDATE attachments SET sha256 = :sha256, media_type = :media_type, is_text = :is_text,
        sweep_at = relay_now() + {_UNCLAIMED_MS}
    WHERE attachment_id = :attachment_id AND {_LIVE} AND size = (
        SELECT coalesce(sum(octet_length(data)), 0) FROM attachment_chunks
        WHERE attachment_id = :attachment_id
    )
    RETURNING {FILE}
""")
_UNCLAIMED = Sql(f"""
    SELECT attachment_id FROM (SELECT * FROM attachments WHERE attachment_id = :attachment_id OFFSET 0) upload
    WHERE {_OWN} AND {UNCLAIMED}
""")
_NAMED = Sql(f"""
    SELECT attachment_id, name, size, sha256, {_LIVE} AS is_free
    FROM unnest(CAST(:attachment_ids AS uuid[])) named,
        LATERAL (SELECT * FROM attachments WHERE attachment_id = named OFFSET 0) upload
    WHERE {_OWN} AND sha256 IS NOT NULL
""")


async def begin(db: Db, credential: bytes, room_id: str, name: str, size: int, settings: Settings) -> str:
    room = await lock_as_member(db, credential, room_id, to_store=True)
    own = {"room_id": room_id, "machine_id": await require_member(db, credential, room_id)}
    rules.check_name(name)
    rules.check_size(size, settings.max_attachment_bytes)
    usage = await _USAGE.one(db, **own, tenant_id=room.tenant_id)
    check_quota("stored bytes", usage["max_bytes"], usage["stored_bytes"] + size)
    if usage["waiting"] >= WAITING_PER_MACHINE:
        message = f"This machine has {WAITING_PER_MACHINE} uploads that no entry has taken."
        raise Refusal(Code.CAPACITY, f"{message} Post or delete them, or wait an hour.")
    if settings.upload_allowance_bytes:
        await _check_allowance(db, own["machine_id"], size, settings.upload_allowance_bytes)
    disk.check_room(disk.Use.FILES, size)
    return str(await _BEGIN.value(db, **own, name=name, size=size))


async def _check_allowance(db: Db, machine_id: str, size: int, allowance: int) -> None:
    await _LOCK_ALLOWANCE.value(db, machine_id=machine_id)
    if await _UPLOADED.value(db, machine_id=machine_id) + max(size, LEAST_COUNTED_BYTES) > allowance:
        raise Refusal(
            Code.CAPACITY,
            f"This machine's files would pass its allowance of {allowance:,} bytes. Redact its entries with "
            "old files, or ask the relay's operator to raise RELAY_UPLOAD_ALLOWANCE_BYTES.",
        )


async def add(db: Db, attachment_id: str, start: int, data: bytes) -> None:
    # Other uploads were admitted into the same room on the disk.
    disk.check_room(disk.Use.FILES, len(data))
    if not await _ADD.run(db, attachment_id=attachment_id, start=start, data=data):
        raise _broken_off()


async def finish(db: Db, credential: bytes, room_id: str, upload_id: str, found: rules.Examination) -> Upload:
    await require_member(db, credential, room_id)
    row = await _FINISH.row(
        db, attachment_id=upload_id, sha256=found.sha256, media_type=found.media_type, is_text=found.is_text
    )
    if row is None:
        raise _broken_off()
    return {"attachment_id": upload_id, **file_of(*row)}


async def withdraw(db: Db, credential: bytes, room_id: str, attachment_id: str) -> None:
    """One that an entry has taken stays, so a client that lost an answer may withdraw without asking."""
    room = await lock_as_member(db, credential, room_id)
    machine_id = await require_member(db, credential, room_id)
    if await _UNCLAIMED.value(db, room_id=room_id, machine_id=machine_id, attachment_id=attachment_id):
        await claims.release(room, [attachment_id])


class Named:
    """The uploads that a request names, found under the room's lock."""

    def __init__(self) -> None:
        # What a retry must repeat. It may have uploaded the same files again, under new ids.
        self.contents: list[tuple[str, str] | None] = []
        self._free: list[rules.Held] = []

    async def find(self, db: Db, credential: bytes, room_id: str, attachment_ids: Sequence[str]) -> None:
        machine_id = await require_member(db, credential, room_id)
        rows = await _NAMED.rows(db, room_id=room_id, machine_id=machine_id, attachment_ids=attachment_ids)
        found = {row["attachment_id"]: row for row in rows}
        for attachment_id in attachment_ids:
            row = found.pop(attachment_id, None)
            self.contents.append((row["name"], row["sha256"].hex()) if row else None)
            if row and row["is_free"]:
                self._free.append(rules.Held(attachment_id, row["name"], row["size"]))

    def take(self) -> list[rules.Held]:
        """For a request that is no retry."""
        if len(self._free) < len(self.contents):
            raise Refusal(
                Code.INVALID_REQUEST,
                "An attachment is named twice, is in another entry, waited over an hour, or is not this "
                "machine's upload to this room. Upload it again.",
            )
        return self._free


def _broken_off() -> Refusal:
    return Refusal(Code.CONFLICT, "The upload was broken off. Send the file again.")
