import asyncio
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import pytest

from relay.server.operator.backup.entry_ids import advance_alone
from relay.server.operator.backup.load import restore
from relay.server.operator.backup.save import back_up
from relay.server.operator.doctor import failovers
from relay.server.operator.postgres.private import private_postgres
from relay.server.operator.postgres.programs import install_programs
from relay.server.platform.db import migrate as migrations
from relay.shared.errors import CommandError
from tests.cli.command import run
from tests.server.operator.backup.conftest import EVERY_BYTE
from tests.server.operator.backup.places import at, inside
from tests.support.attachments import download
from tests.support.builders import ids
from tests.support.clock import Clock
from tests.support.postgres import Database
from tests.support.server import RelayProcess, clean_environment

pytestmark = [pytest.mark.slow, pytest.mark.unmigrated]


def rows_from_before(database):
    rows = database.dump(but="timeline").split("\n")
    return "\n".join(row for row in rows if ",relay.restore," not in row)


def test_a_restore_brings_back_every_row_and_is_audited(original, database):
    restored = restore(at(database), str(original.file))
    assert rows_from_before(database) == original.rows
    assert (restored.left_out, restored.clock_is_behind) == ([], False)
    assert asyncio.run(failovers.examine(database.url))[0][0] == "ok"
    last = database.rows("SELECT actor, action FROM audit_events ORDER BY event_id")[-1]
    assert last == {"actor": "server", "action": "relay.restore"}
    assert original.file.stat().st_mode & 0o777 == 0o600


def test_a_gateway_carries_on_past_its_cursor_after_a_move_by_pipe_to_a_data_folder(original, scratch):
    def piped(command, stdin=None, **settings):
        arguments = [sys.executable, "-m", "relay", command, "-"]
        environment = clean_environment(**settings)
        done = subprocess.run(arguments, input=stdin, cwd=scratch, env=environment, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done

    saved = piped("backup", RELAY_DATABASE_URL=original.relay.database.url).stdout
    cursor = original.author.show().publish("This came after the backup.")["entry_id"]
    done = piped("restore", saved, RELAY_DATA_DIR=scratch / "data")
    assert b"access revoked since the backup is back" in done.stderr
    assert b"relay admin recover" in done.stdout

    original.relay.stop()
    try:
        with RelayProcess(scratch, port=original.relay.port):
            question = original.question
            assert original.room.entry(question["entry_id"])["content"] == question["content"]
            assert download(original.reviewer, original.with_file).content == EVERY_BYTE
            answer = original.reviewer.show().publish("Yes.", reply_to=question["entry_id"])
            assert ids(original.room.entries(after=cursor)) == [answer["entry_id"]]
            assert original.room.states(question) == {original.reviewer.id: "replied"}

            assert back_up(inside(scratch / "data"), str(scratch / "served")).rows > 0
            with pytest.raises(CommandError, match="Another relay is using"):
                restore(inside(scratch / "data"), str(original.file))
    finally:
        original.relay.start()


def test_a_backup_is_one_moment_of_a_busy_relay(original, database, scratch):
    enough = Event()
    original.author.show()
    original.reviewer.show()

    def publish():
        for _ in range(2000):
            original.author.publish(ping=[original.reviewer.id])
            if enough.is_set():
                return

    with ThreadPoolExecutor(2) as threads:
        writers = [threads.submit(publish) for _ in range(2)]
        original.author.publish()
        back_up(at(original.relay.database), str(scratch / "busy"))
        enough.set()
    for writer in writers:
        writer.result()
    restore(at(database), str(scratch / "busy"))
    count = database.value("SELECT count(*) FROM entries")
    assert database.value("SELECT sum(entry_count) FROM rooms") == count
    assert database.value("SELECT sum(entry_count) FROM threads") == count


def test_a_second_restore_is_above_the_ids_issued_after_the_first(original, postgres):
    first, second = postgres.create_database(), postgres.create_database()
    restore(at(first), str(original.file))
    issued = first.value("SELECT max(nextval('entry_ids')) FROM generate_series(1, 1000)")
    restore(at(second), str(original.file))
    assert second.value("SELECT nextval('entry_ids')") > issued


def test_advancing_ids_alone_jumps_but_never_downward(database, scratch):
    asyncio.run(migrations.migrate(database.url))
    done = run(scratch, "advance-ids", RELAY_DATABASE_URL=database.url)
    issued = database.value("SELECT nextval('entry_ids')")
    assert issued > 10**9
    assert done.stdout == f"New entries get ids above {issued - 1}.\n"
    with Clock(database) as clock:
        clock.advance(-3600)
        asyncio.run(advance_alone(database.url))
        assert database.value("SELECT nextval('entry_ids')") == issued + 1
        clock.advance(-clock.now() / 1000)
        with pytest.raises(CommandError, match="clock is before 2026"):
            asyncio.run(advance_alone(database.url))


LATER = '''
from alembic import op
revision, down_revision = "later", "{head}"
def upgrade():
    op.execute("""CREATE TABLE annotations (
        id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, parent bigint REFERENCES annotations,
        room_id uuid REFERENCES rooms, tags text[], body text, stems tsvector,
        words tsvector GENERATED ALWAYS AS (to_tsvector('simple', body)) STORED)""")
    op.execute("""INSERT INTO annotations (room_id, tags, body, stems)
        SELECT room_id, ARRAY['a,b', NULL], content, to_tsvector('simple', content) FROM entries""")
'''


def test_a_later_release_restores_this_backup_and_backs_up_its_own_new_tables(
    original, postgres, scratch, monkeypatch
):
    config = migrations._config()
    folder = Path(shutil.copytree(config.get_main_option("script_location"), scratch / "migrations"))
    (folder / "versions/later.py").write_text(LATER.format(head=migrations.known_revisions()[-1]))
    config.set_main_option("script_location", str(folder))
    monkeypatch.setattr(migrations, "_config", lambda: config)

    upgraded, copy, ahead = (postgres.create_database() for _ in range(3))
    restore(at(upgraded), str(original.file))
    assert upgraded.value("SELECT body FROM annotations") == original.question["content"]

    back_up(at(upgraded), str(scratch / "later"))
    restore(at(copy), str(scratch / "later"))
    assert rows_from_before(copy) == rows_from_before(upgraded)
    assert copy.value("INSERT INTO annotations DEFAULT VALUES RETURNING id") == 3

    asyncio.run(migrations.migrate(ahead.url))
    with pytest.raises(CommandError, match="migrated past"):
        restore(at(ahead), str(original.file))


def test_a_stray_table_and_a_slow_clock_are_reported_and_do_not_stop_a_restore(postgres, scratch):
    old, new = postgres.create_database(), postgres.create_database()
    asyncio.run(migrations.migrate(old.url))
    old.execute('CREATE TABLE "My notes" AS SELECT 1 AS note')
    Clock(old).advance(3600)
    back_up(at(old), str(scratch / "backup"))
    restored = restore(at(new), str(scratch / "backup"))
    assert (restored.left_out, restored.clock_is_behind) == (["My notes"], True)


@pytest.mark.timeout(600)
def test_a_backup_moves_to_another_major_version_and_back(original, database, scratch):
    major = 16 if database.value("SHOW server_version").startswith("17.") else 17
    with private_postgres(scratch / "data", install_programs(scratch / "cache", major)) as url:
        other = Database(url)
        assert other.value("SHOW server_version").startswith(f"{major}.")
        restore(at(other), str(original.file))
        back_up(at(other), str(scratch / "back"))
    restore(at(database), str(scratch / "back"))
    assert rows_from_before(database) == original.rows
