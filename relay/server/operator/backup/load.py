"""Filling an empty database from a backup, all or nothing, and only where that can destroy nothing."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, cast
from zipfile import ZipFile

import orjson

from relay.server.access.audit.operations import Action, record
from relay.server.access.tenants.operations import SERVER
from relay.server.messages.entries import search_index
from relay.server.operator.backup import archive, entry_ids, files
from relay.server.operator.backup.archive import Manifest
from relay.server.operator.backup.save import COPY_SETTINGS
from relay.server.operator.postgres.private import explain_folder_failure, private_postgres
from relay.server.platform.db import catalog, forks
from relay.server.platform.db.migrate import known_revisions, schema_transaction, upgrade
from relay.server.platform.db.sql import Db, Sql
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
        reach(settings, Path(name)) as url,
    ):
        return asyncio.run(_fill(url, zipped, manifest))


async def _fill(url: str, zipped: ZipFile, manifest: Manifest) -> Restored:
    async with schema_transaction(url) as connection:
        db = cast(Db, (await connection.get_raw_connection()).driver_connection)
        await db.execute(COPY_SETTINGS)
        await require_unused(db, manifest.revision)
        # The rows go into the schema that they came from, and the migrations then carry them forward.
        await connection.run_sync(upgrade, manifest.revision)
        left_out = await _load_tables(db, zipped, manifest)
        await _restart_sequences(db, manifest)
        await connection.run_sync(upgrade)
        ids_above = await entry_ids.advance(db)
        await forks.adopt(db)
        await db.execute(f"ANALYZE {catalog.quoted(*await catalog.tables(db))}")
        await search_index.catch_up(db, _INDEXING_PIECES)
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


_ELSEWHERE = "Nothing was changed. Restore into a new database or a new RELAY_DATA_DIR."
_HARMLESS = ("postgres", "postgres.log", "relay.lock", "admin-token*", "lost+found", ".*")

# A relay's housekeeping runs every second. A pooler's spare connections, and a forgotten psql, do not.
_IS_SERVED = Sql("""
    SELECT EXISTS (
        SELECT FROM pg_stat_activity
        WHERE datname = current_database() AND usename = session_user AND pid <> pg_backend_pid()
            AND backend_type = 'client backend' AND state_change > clock_timestamp() - interval '5 seconds'
    )
""")


@contextmanager
def reach(settings: Settings, backup: Path) -> Iterator[str]:
    """The database's URL. The lock of a data folder refuses one that a relay is serving."""
    if settings.database_url is not None:
        yield settings.database_url.get_secret_value()
        return
    folder = settings.data_dir
    with explain_folder_failure(folder):
        for file in sorted(folder.iterdir()) if folder.exists() else []:
            if not any(map(file.match, _HARMLESS)) and file.resolve() != backup.resolve():
                raise CommandError(f"{folder} is not empty: it holds {file.name}. {_ELSEWHERE}")
    with private_postgres(folder, settings.postgres_bin) as url:
        yield url


async def require_unused(db: Db, backup_revision: str) -> None:
    """Pass a database with no tables, or one that was only migrated. Its tables stay locked."""
    revision, tables = await catalog.revision(db), await catalog.tables(db)
    if revision is None and not tables:
        return
    revisions = known_revisions()
    if revision not in revisions:
        raise CommandError(f"The database is not empty: it has tables of something else. {_ELSEWHERE}")
    if await _IS_SERVED.value(db):
        raise CommandError(f"The database is in use, as it is while a relay serves it. {_ELSEWHERE}")
    # Nothing may be written between this look and the load.
    await db.execute(f"LOCK TABLE {catalog.quoted(*tables)} IN EXCLUSIVE MODE")
    for name in tables:
        seeded = 1 if name in ("tenants", "timeline") else 0
        if await db.fetchval(f"SELECT true FROM {catalog.quoted(name)} OFFSET {seeded} LIMIT 1"):
            raise CommandError(f"The database is not empty: it holds {name}. {_ELSEWHERE}")
    if revisions.index(revision) > revisions.index(backup_revision):
        raise CommandError(f"The database is already migrated past the backup's revision. {_ELSEWHERE}")
