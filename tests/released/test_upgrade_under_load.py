"""The release just before carries traffic while its database is migrated, and then shares it with this one.

Nothing here names a migration, so each new one is held to the same.
"""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from relay.server.platform.db import migrate as migrations
from relay.shared.errors import CommandError
from tests.faults.checker import Counts, check
from tests.faults.gateway import PATIENCE_SECONDS
from tests.faults.traffic import Traffic
from tests.released.contents import answers, changed_answers, fill
from tests.support.builders import ids, make_room
from tests.support.clock import Clock
from tests.support.rounds import Round
from tests.support.server import RelayProcess
from tests.support.waiting import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.unmigrated, pytest.mark.timeout(1200)]

MILLION = 1_000_000
SOME = 200

# Copies of what the release itself wrote, as threads of five in which every entry pings.
_COPY_ENTRY = """
    SET session_replication_role = replica;
    INSERT INTO entries (
        room_id, entry_id, thread_id, created_at, author_session_id, author_machine_id, reply_required,
        author_title, kind, title, content, ping, shelf, words
    )
    SELECT room_id, entry_id + n, entry_id + n - n % 5, created_at, author_session_id, author_machine_id,
        false, author_title, kind, CASE WHEN n % 5 = 0 THEN title END, content, ping, n / 8192, words
    FROM entries, generate_series(1, {copies}) n;
    INSERT INTO deliveries (room_id, entry_id, session_id, machine_id, thread_id, reply_required, state)
    SELECT room_id, entry_id + n, session_id, machine_id, entry_id + n - n % 5, false, 'delivered'
    FROM deliveries, generate_series(1, {copies}) n;
    DELETE FROM threads;
    INSERT INTO threads (room_id, thread_id, last_entry_id, last_entry_at, entry_count)
    SELECT room_id, thread_id, max(entry_id), max(created_at), count(*) FROM entries GROUP BY 1, 2;
    UPDATE rooms SET (last_entry_id, indexed_through, entry_count, appended, stored_bytes) = (
        SELECT max(entry_id), max(entry_id), count(*), count(*), sum(octet_length(content)) FROM entries
    );
    SELECT setval('entry_ids', last_entry_id) FROM rooms;
    ANALYZE
"""
_TABLES = "SELECT string_agg(relname, ' ' ORDER BY relname) FROM pg_stat_user_tables"
_WAITING = """
    SELECT waiting.virtualtransaction FROM pg_locks waiting JOIN pg_locks held USING (pid)
    WHERE NOT waiting.granted AND held.locktype = 'advisory'
        AND (held.classid::int8 << 32) + held.objid::int8 = $1
"""


@pytest.fixture
def old(release, scratch, database):
    with release.server(scratch, database) as relay:
        yield relay


@pytest.fixture
def new(scratch, database, old):
    return RelayProcess(scratch, database, RELAY_ADMIN_TOKEN=old.admin_token)


def revision(database):
    return database.value("SELECT version_num FROM alembic_version")


def carry_more(traffic):
    traffic.wait_for(traffic.acknowledged + SOME)


def assert_unharmed(traffic):
    carry_more(traffic)
    traffic.finish()
    counts = check(*traffic.histories)
    print(counts, dict(traffic.retries), f"longest wait {traffic.longest_wait:.2f} s")
    assert counts == Counts(acknowledged=counts.acknowledged)
    assert set(traffic.retries) <= {"503"}
    assert traffic.longest_wait < PATIENCE_SECONDS


def test_a_million_entries_are_migrated_under_load_and_no_call_waits_five_seconds(
    release, database, old, new
):
    room = make_room(old.api)
    room.session().publish("Call getUserName.", ping=[room.session(room.admit())])
    database.execute(_COPY_ENTRY.format(copies=MILLION - 1))
    database.execute("CHECKPOINT")

    relays = [old]
    with Traffic(relays, seed=1) as traffic:
        carry_more(traffic)
        assert revision(database) == release.revision
        with new:
            assert revision(database) == migrations.known_revisions()[-1]
            relays.append(new)
            for _ in range(5):
                carry_more(traffic)
            assert_unharmed(traffic)
    assert database.value("SELECT count(*) FROM entries") == MILLION + traffic.acknowledged


def test_a_migration_that_waits_for_a_backup_lets_traffic_pass_and_then_finishes(release, database, old):
    attempts = set()

    def tried_twice():
        attempts.update(
            row["virtualtransaction"] for row in database.rows(_WAITING, migrations.MIGRATION_LOCK)
        )
        return len(attempts) >= 2

    with Traffic([old], seed=1) as traffic, ThreadPoolExecutor(1) as thread:
        carry_more(traffic)
        with database.transaction() as backup:
            backup(f"LOCK TABLE {', '.join(database.value(_TABLES).split())} IN ACCESS SHARE MODE")
            migrating = thread.submit(asyncio.run, migrations.migrate(database.url))
            wait_until(tried_twice)
        assert migrating.result() == release.revision
        assert_unharmed(traffic)


def test_a_migration_that_never_gets_its_tables_gives_up_and_changes_nothing(release, database, monkeypatch):
    release.python("-m", "relay", "migrate", cwd=release.folder, RELAY_DATABASE_URL=database.url)
    monkeypatch.setattr(migrations, "_PATIENCE_SECONDS", 2)
    tables = database.value(_TABLES)
    with database.transaction() as backup, pytest.raises(CommandError, match="End the long transaction"):
        backup(f"LOCK TABLE {', '.join(tables.split())} IN ACCESS SHARE MODE")
        asyncio.run(migrations.migrate(database.url))
    assert (revision(database), database.value(_TABLES)) == (release.revision, tables)


@pytest.mark.parametrize("backwards", [False, True])
def test_a_migration_that_takes_every_table_in_any_order_gets_through(
    release, database, old, monkeypatch, backwards
):
    tables, upgrade = sorted(database.value(_TABLES).split(), reverse=backwards), migrations.upgrade

    def alter_all_too(connection):
        upgrade(connection)
        for table in tables:
            connection.exec_driver_sql(f"ALTER TABLE {table} ADD COLUMN later int")

    monkeypatch.setattr(migrations, "upgrade", alter_all_too)
    with Traffic([old], seed=1) as traffic:
        carry_more(traffic)
        assert asyncio.run(migrations.migrate(database.url)) == release.revision
        assert_unharmed(traffic)


def test_what_the_release_writes_after_the_migration_is_the_same_to_both(release, database, old, new):
    with new:
        made = fill(old.api, release)
        room = make_room(old.api)
        convener, member = room.standing("convener"), room.standing("member", room.admit())
        round = Round(convener, member, room.standing("silent", room.admit()))
        round.answer(member, "Sealed by the release.")
        doomed = make_room(old.api)
        doomed.standing("author").publish()
        with Clock(database) as clock:
            clock.freeze()
            answered = answers(made)
            # The same callers now reach the new relay, which alone is left to finish what the release began.
            old.api.url = new.url
            (changed,) = changed_answers(answered, made, was_migrated=False)
        # The release stores no events, so the console shows a list of files as it was written.
        assert "/html was ['See', 'this'] and is ['See', 'this', 'Attached', '1', 'fix', 'patch'," in changed
        assert old.stop() == 0
        doomed.owner.delete(doomed.path)
        with Clock(database) as clock:
            clock.advance(601)
            wait_until(lambda: round.get()["state"] == "closed")
        found = room.owner.get(f"{room.relay_path}/search", q="sealed release")
        assert ids(found) == [round.seat(member)["reply_entry_id"]]
        wait_until(lambda: not database.value("SELECT count(*) FROM rooms WHERE room_id = $1", doomed.id))
