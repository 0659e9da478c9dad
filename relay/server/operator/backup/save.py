"""Making a backup from one snapshot, while the relay serves."""

import asyncio
from datetime import UTC, datetime
from zipfile import ZipFile

from relay.server.operator.backup import archive, files
from relay.server.operator.backup.archive import Manifest, Table
from relay.server.operator.postgres.find_existing import reach_existing_database
from relay.server.platform.db import catalog, time_limits
from relay.server.platform.db.address import connect, explain_failure
from relay.server.platform.db.sql import Db
from relay.server.settings import Settings
from relay.shared.errors import CommandError

# The server's own settings must not change how a value is written.
COPY_SETTINGS = (
    "SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = 3"
)


def back_up(settings: Settings, name: str) -> Manifest:
    with (
        files.writing(name) as file,
        reach_existing_database(settings) as url,
        archive.create(file) as zipped,
    ):
        manifest = asyncio.run(_copy_database(url, zipped))
        archive.finish(zipped, manifest)
    return manifest


async def _copy_database(url: str, zipped: ZipFile) -> Manifest:
    with explain_failure(url):
        db = await connect(url, statement_cache_size=0)
        try:
            revision, tables = await _take_snapshot(db)
            now = await db.fetchval("SELECT relay_now()")
            copied = [await _copy_table(db, zipped, name, columns) for name, columns in tables.items()]
            # Sequences ignore the snapshot, so read now they are past every id in it.
            sequences = await catalog.sequences(db)
            await db.execute("COMMIT")
        finally:
            db.terminate()
    return Manifest(
        format=archive.FORMAT,
        revision=revision,
        created_at=datetime.fromtimestamp(now / 1000, UTC),
        tables=copied,
        sequences={name: value for name, value in sequences.items() if value is not None},
    )


async def _take_snapshot(db: Db) -> tuple[str, dict[str, list[str]]]:
    unhurried = "; ".join(time_limits.lifted(db.get_server_version().major))
    await db.execute(f"BEGIN; {unhurried}")  # A pooler keeps one backend only for a transaction.
    revision, tables = await catalog.revision(db), await catalog.tables(db)
    await db.execute("COMMIT")
    if revision is None or not tables:
        raise CommandError(
            "The database holds no relay, so there is nothing to back up. "
            "Set RELAY_DATA_DIR or RELAY_DATABASE_URL as the relay has it."
        )
    await db.execute(f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {unhurried}; {COPY_SETTINGS}")
    # This keeps out migrations alone. It comes before the first query fixes the snapshot, to which a
    # table that was rewritten later would look empty.
    await db.execute(f"LOCK TABLE {catalog.quoted(*tables)} IN ACCESS SHARE MODE")
    if (revision, tables) != (await catalog.revision(db), await catalog.tables(db)):
        raise CommandError("The database was migrated as the backup began. Run the backup again.")
    return revision, tables


async def _copy_table(db: Db, zipped: ZipFile, name: str, columns: list[str]) -> Table:
    async def write(chunk: bytes) -> None:
        # Or a full disk would be blamed on the database.
        with files.explain_write_failure():
            member.write(chunk)

    with files.explain_write_failure():
        member = archive.add_table(zipped, name)
    try:
        status = await db.copy_from_table(name, columns=columns, output=write)
    finally:
        with files.explain_write_failure():
            member.close()
    return Table(name=name, columns=columns, rows=int(status.removeprefix("COPY ")))
