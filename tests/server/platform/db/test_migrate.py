import asyncio

import pytest
from sqlalchemy import Engine, event

from relay.server.platform.db.migrate import (
    current_revision,
    known_revisions,
    migrate,
    schema_transaction,
    upgrade,
)
from relay.shared.errors import CommandError
from tests.server.platform.db.poolers import pgbouncer
from tests.support.postgres import Database

pytestmark = pytest.mark.unmigrated


def tables(database):
    return database.value("SELECT count(*) FROM pg_stat_user_tables")


def race(url):
    async def run():
        return await asyncio.gather(*(migrate(url) for _ in range(3)))

    return sorted(asyncio.run(run()), key=bool)


def test_of_racing_migrations_exactly_one_does_the_work(database):
    database.execute(f"ALTER DATABASE {database.name} SET default_transaction_isolation = 'repeatable read'")
    head = known_revisions()[-1]
    assert race(database.url) == [None, head, head]


def test_a_newer_database_is_refused_and_left_alone(database):
    asyncio.run(migrate(database.url))
    database.execute("UPDATE alembic_version SET version_num = 'future'")
    before = database.dump()
    with pytest.raises(CommandError, match="newer than this relay"):
        asyncio.run(migrate(database.url))
    assert database.dump() == before


def test_a_migration_that_fails_changes_nothing(database):
    database.execute("CREATE TABLE entries (mine int)")
    with pytest.raises(CommandError, match="already exists"):
        asyncio.run(migrate(database.url))
    assert tables(database) == 1


def test_an_upgrade_belongs_to_the_callers_transaction(database):
    first = known_revisions()[0]

    async def upgrade_and_give_up():
        async with schema_transaction(database.url) as connection:
            await connection.run_sync(upgrade, first)
            raise LookupError(await connection.run_sync(current_revision))

    with pytest.raises(LookupError, match=first):
        asyncio.run(upgrade_and_give_up())
    assert tables(database) == 0


def test_another_encoding_is_refused(postgres):
    Database(postgres.url).execute("CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0")
    with pytest.raises(CommandError, match="LATIN1"):
        asyncio.run(migrate(postgres.url.replace("/postgres?", "/latin?")))


def test_a_server_that_reports_an_old_version_is_refused(database):
    database.execute("CREATE FUNCTION current_setting(text) RETURNS text RETURN '140012'")
    with pytest.raises(CommandError, match="Postgres 14"):
        asyncio.run(migrate(f"{database.url}&search_path=public,pg_catalog"))


def test_migrations_pass_through_pgbouncer_in_transaction_mode(database):
    with pgbouncer(database, default_pool_size=2) as url:
        head = known_revisions()[-1]
        assert race(url) == [None, head, head]
        assert race(url) == [head, head, head]


def test_old_entries_get_their_events_before_any_table_is_kept_from_requests(database):
    taken = []

    def note_locks(connection, cursor, statement, *_):
        if "INSERT INTO entry_events" in statement:
            cursor.execute("""
                SELECT relname FROM pg_locks JOIN pg_class ON oid = relation
                WHERE pid = pg_backend_pid() AND relkind = 'r' AND mode <> 'AccessShareLock' GROUP BY 1
            """)
            taken.append([name for (name,) in cursor.fetchall()])

    async def as_released():
        async with schema_transaction(database.url) as connection:
            await connection.run_sync(upgrade, "0012")

    asyncio.run(as_released())
    event.listen(Engine, "after_cursor_execute", note_locks)
    try:
        asyncio.run(migrate(database.url))
    finally:
        event.remove(Engine, "after_cursor_execute", note_locks)
    assert taken == [["entry_events"]]
