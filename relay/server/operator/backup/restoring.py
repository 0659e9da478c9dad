"""Filling an empty database from a backup, all or nothing."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, cast
from zipfile import ZipFile

import orjson

from relay.server.access.audit.operations import Action, record
from relay.server.access.tenants.operations import SERVER
from relay.server.messages.entries import indexing
from relay.server.operator.backup import archive, destination, entry_ids, files
from relay.server.operator.backup.archive import Manifest
from relay.server.operator.backup.saving import COPY_SETTINGS
from relay.server.platform.db import catalog, forks
from relay.server.platform.db.migrate import schema_transaction, upgrade
from relay.server.platform.db.sql import Db
from relay.server.settings import Settings
from relay.shared.errors import CommandError

# Up to 100,000 entries. More would keep the relay down for minutes, and its jobs can do the rest.
_INDEXING_PIECES = 500


@dataclass(frozen=True)
class Restored:
    manifest: Manifest
    ids_above: int
    left_out: list[str]
    """Tables that shared the relay's schema, and that no migration makes."""
    clock_is_behind: bool


def restore(settings: Settings, name: str) -> Restored:
    with (
        files.reading(name) as file,
        archive.verified(file) as (zipped, manifest),
        destination.reach(settings, Path(name)) as url,
    ):
        return asyncio.run(_fill(url, zipped, manifest))


async def _fill(url: str, zipped: ZipFile, manifest: Manifest) -> Restored:
    async with schema_transaction(url) as connection:
        db = cast(Db, (await connection.get_raw_connection()).driver_connection)
        await db.execute(COPY_SETTINGS)
        await destination.require_unused(db, manifest.revision)
        # The rows go into the schema that they came from, and the migrations then carry them forward.
        await connection.run_sync(upgrade, manifest.revision)
        left_out = await _load_tables(db, zipped, manifest)
        await _restart_sequences(db, manifest)
        await connection.run_sync(upgrade)
        ids_above = await entry_ids.advance(db)
        await forks.adopt(db)
        await db.execute(f"ANALYZE {catalog.quoted(*await catalog.tables(db))}")
        await indexing.catch_up(db, _INDEXING_PIECES)
        await _record(db, manifest, ids_above)
        now = await db.fetchval("SELECT relay_now()")
    return Restored(manifest, ids_above, left_out, now / 1000 < manifest.created_at.timestamp())


async def _load_tables(db: Db, zipped: ZipFile, manifest: Manifest) -> list[str]:
    tables = await catalog.tables(db)
    saved = {table.name: table.columns for table in manifest.tables}
    for name, columns in tables.items():
        if set(saved.get(name, ())) != set(columns):
            raise CommandError(
                f"The backup's table {name} is not as revision {manifest.revision} makes it, so nothing was "
                "changed. Undo what was altered by hand in the old database, and back it up again."
            )
    await db.execute(f"TRUNCATE {catalog.quoted(*tables)}")  # The seeded tenant gives way to the backup's.
    for name in tables:
        with archive.open_table(zipped, name) as rows:
            await db.copy_to_table(name, columns=saved[name], source=cast(BinaryIO, rows))
    return [name for name in saved if name not in tables]


async def _restart_sequences(db: Db, manifest: Manifest) -> None:
    for name in await catalog.sequences(db):
        if name in manifest.sequences:
            # Unlike setval, this is undone if the restore fails.
            await db.execute(f"ALTER SEQUENCE {catalog.quoted(name)} RESTART {manifest.sequences[name] + 1}")


async def _record(db: Db, manifest: Manifest, ids_above: int) -> None:
    # Operations pass JSON as values, where SQLAlchemy's connection expects text.
    await db.set_type_codec(
        "json", schema="pg_catalog", encoder=orjson.dumps, decoder=orjson.loads, format="binary"
    )
    made = round(manifest.created_at.timestamp() * 1000)
    await record(
        db,
        SERVER,
        Action.RELAY_RESTORE,
        None,
        backup_at=made,
        revision=manifest.revision,
        ids_above=ids_above,
    )
