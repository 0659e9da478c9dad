"""The rule that a restore goes only where it can destroy nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from relay.server.operator.postgres.private import explain_folder_failure, private_postgres
from relay.server.platform.db import catalog
from relay.server.platform.db.migrate import known_revisions
from relay.server.platform.db.sql import Db, Sql
from relay.server.settings import Settings
from relay.shared.errors import CommandError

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
