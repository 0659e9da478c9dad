"""What the private Postgres's disk still has room for.

Postgres stops when it cannot write its log, and then can neither delete nor start. So writes are refused in
stages, while there is room for both. The free space is the file system's own figure, so it counts the log,
every worker's writes and other programs' files.
"""

import asyncio
import math
import shutil
from collections.abc import Callable
from contextlib import suppress
from enum import Enum
from pathlib import Path
from time import monotonic

from relay.server.platform.db.sql import Db
from relay.shared.errors import Code, Refusal

MIB = 2**20
WAL_FILE_BYTES = 16 * MIB
# The log grows a file at a time, and deleting writes to it.
RESERVE_BYTES = 56 * MIB
_ENTRIES_BYTES = 96 * MIB
# Deleted entries leave room inside Postgres's files, and new ones that take it use no more of the disk.
_ENTRIES_IN_GAPS_BYTES = 80 * MIB
_FILES_BYTES = 128 * MIB
_FILES_BYTES_ON_A_LARGE_DISK = 512 * MIB
# A usual piece of a deletion is at most 2,000 entries of 64 KiB, with their words.
_SMALL_PIECES_BYTES = 384 * MIB
_FRESH_SECONDS = 0.02

_ASK = "Redact entries that have files, delete a room, or ask the relay's operator for more space."


class Use(Enum):
    """In the order in which they are refused."""

    FILES = "files"
    ENTRIES = "files and entries"
    # Owed replies, new sessions and the like.
    ESSENTIALS = "all that members would add, even owed replies"


class Disk:
    def __init__(self, data_dir: Path) -> None:
        self._data_dir = data_dir
        self.cluster = data_dir / "postgres"
        # An empty file, which is there while the entries' table has gaps.
        self.gaps_sign = data_dir / ".entries-have-gaps"
        self._free = self._total = 0
        self._measured_at = -math.inf

    @property
    def free(self) -> int:
        if (now := monotonic()) - self._measured_at > _FRESH_SECONDS:
            # The database's folder may be a link to another disk.
            folder = self.cluster if self.cluster.exists() else self._data_dir
            self._total, _, self._free = shutil.disk_usage(folder)
            self._measured_at = now
        return self._free

    def needed_for(self, use: Use) -> int:
        """How much must stay free."""
        if use is Use.FILES:
            return max(_FILES_BYTES, min(self._total // 20, _FILES_BYTES_ON_A_LARGE_DISK))
        return _ENTRIES_BYTES if use is Use.ENTRIES else RESERVE_BYTES

    def has_room(self, use: Use, size: int = 0) -> bool:
        left = self.free - size
        return left >= self.needed_for(use) or (
            use is Use.ENTRIES and left >= _ENTRIES_IN_GAPS_BYTES and self.gaps_sign.exists()
        )

    def refused(self) -> Use | None:
        """The last stage that has been reached."""
        return next((use for use in reversed(Use) if not self.has_room(use)), None)


_guarded: Disk | None = None


def guard(data_dir: Path) -> None:
    """From now on, this process's writes are held to that folder's disk."""
    global _guarded
    _guarded = Disk(data_dir)


async def pace_deletion(db: Db) -> bool:
    """Call it before a piece of a deletion takes a lock. True if that piece must be small.

    Deleting writes about as much to the log as it deletes, and faster than Postgres would trim the log.
    """
    if _guarded is None or _guarded.free >= _SMALL_PIECES_BYTES:
        return False
    await db.execute("CHECKPOINT")
    return True


async def let_go_of_old_logs(reconnect: Callable[[], None]) -> None:
    """A connection keeps open the last file of the log that it wrote, which takes room though removed."""
    before: list[Path] = []
    while _guarded is not None:
        await asyncio.sleep(1)
        with suppress(OSError):
            if not _guarded.has_room(Use.FILES, RESERVE_BYTES):
                files = sorted((_guarded.cluster / "pg_wal").iterdir())
                if files[:1] != before[:1]:
                    reconnect()
                before = files


def check_room(use: Use, size: int = 0) -> None:
    if _guarded is None or _guarded.has_room(use, size):
        return
    if use is Use.ESSENTIALS:
        # No quota refuses these. It is the outage that was about to come, so clients try again.
        raise Refusal(Code.ROOMS_UNAVAILABLE, f"The relay's disk is full. {_ASK}", retry_after=5)
    what = "this file" if use is Use.FILES else "new entries"
    raise Refusal(Code.CAPACITY, f"The relay's disk is too full for {what}. {_ASK}")
