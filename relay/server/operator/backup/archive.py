"""The backup file: a zip of one text COPY for each table, and a manifest."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from pydantic import AwareDatetime, BaseModel

from relay.server.platform.db.migrate import known_revisions
from relay.shared.errors import CommandError

FORMAT = 1
_MANIFEST = "relay-backup.json"
_CHUNK_BYTES = 1 << 20
# What zipfile raises depends on which byte is wrong: a flipped flag reads as encryption, for one.
_DAMAGE = (BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, RuntimeError, OSError)


class Table(BaseModel):
    name: str
    columns: list[str]
    rows: int


class Manifest(BaseModel):
    format: int
    revision: str
    created_at: AwareDatetime
    tables: list[Table]
    """Each comes after those that it refers to."""
    sequences: dict[str, int]
    """The last value of each sequence that has given one."""

    @property
    def rows(self) -> int:
        return sum(table.rows for table in self.tables)


def create(file: IO[bytes]) -> ZipFile:
    # The snapshot stays open while we compress, so speed counts for more than size.
    return ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1)


def add_table(archive: ZipFile, name: str) -> IO[bytes]:
    return archive.open(_member(name), "w", force_zip64=True)


def finish(archive: ZipFile, manifest: Manifest) -> None:
    """The manifest goes last, so that a backup that failed half way has none."""
    archive.writestr(_MANIFEST, manifest.model_dump_json(indent=2))


def open_table(archive: ZipFile, name: str) -> IO[bytes]:
    return archive.open(_member(name))


def is_backup(file: IO[bytes]) -> bool:
    try:
        with ZipFile(file) as archive:
            return _MANIFEST in archive.namelist()
    except _DAMAGE:
        return False


@contextmanager
def verified(file: IO[bytes]) -> Iterator[tuple[ZipFile, Manifest]]:
    """Give the backup only after reading all of it, and only if this release can restore it."""
    try:
        archive = ZipFile(file)
        manifest = _read_manifest(archive)
        for table in manifest.tables:
            # Reading to the end checks the CRC. COPY escapes line breaks, so a line is a row.
            with open_table(archive, table.name) as rows:
                lines = sum(chunk.count(b"\n") for chunk in iter(lambda: rows.read(_CHUNK_BYTES), b""))
            if lines != table.rows:
                raise BadZipFile
    except _DAMAGE:
        raise CommandError(
            "The file is cut short, damaged or not made by `relay backup`, so nothing was changed. "
            "Copy it again, or use another backup."
        ) from None
    with archive:
        yield archive, manifest


def _read_manifest(archive: ZipFile) -> Manifest:
    fields = json.loads(archive.read(_MANIFEST))
    if fields["format"] > FORMAT or fields["revision"] not in known_revisions():
        raise CommandError(
            f"The backup is newer than this relay (format {fields['format']}, revision "
            f"{fields['revision']}), so nothing was changed. Upgrade the relay, then restore."
        )
    return Manifest.model_validate(fields)


def _member(table: str) -> str:
    return f"tables/{table}.copy"
