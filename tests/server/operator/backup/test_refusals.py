import asyncio
import io
import json
import random
from zipfile import ZipFile

import pytest

from relay.server.operator.backup import archive
from relay.server.operator.backup.load import restore
from relay.server.operator.backup.save import back_up
from relay.server.platform.db.migrate import migrate
from relay.shared.errors import CommandError
from tests.server.operator.backup.places import at, inside

pytestmark = [pytest.mark.slow, pytest.mark.unmigrated]


def contents(file):
    with ZipFile(file) as zipped:
        return {name: zipped.read(name) for name in zipped.namelist()}


def edited(original, scratch, manifest=None, tables=None):
    members = contents(original.file)
    members["relay-backup.json"] = json.dumps(json.loads(members["relay-backup.json"]) | (manifest or {}))
    members |= {f"tables/{name}.copy": rows for name, rows in (tables or {}).items()}
    with ZipFile(scratch / "edited", "w") as zipped:
        for name, content in members.items():
            zipped.writestr(name, content)
    return str(scratch / "edited")


def test_a_truncated_file_does_not_even_make_the_data_folder(original, scratch):
    whole = original.file.read_bytes()
    for length in (0, 1, len(whole) // 2, len(whole) - 22, len(whole) - 1):
        (scratch / "cut").write_bytes(whole[:length])
        with pytest.raises(CommandError, match="cut short"):
            restore(inside(scratch / "data"), str(scratch / "cut"))
    assert not (scratch / "data").exists()


def test_a_flipped_bit_is_refused_or_touches_no_data(original):
    whole, expected, chance, refused = (
        original.file.read_bytes(),
        contents(original.file),
        random.Random(1),
        0,
    )
    for _ in range(150):
        damaged = bytearray(whole)
        damaged[chance.randrange(len(whole))] ^= 1 << chance.randrange(8)
        try:
            with archive.verified(io.BytesIO(damaged)):
                assert contents(io.BytesIO(damaged)) == expected
        except CommandError:
            refused += 1
    assert refused > 50


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"manifest": {"format": 2, "tables": "of another shape"}}, "newer than this relay"),
        ({"manifest": {"revision": "future"}}, "newer than this relay"),
        ({"tables": {"entries": b""}}, "damaged"),
    ],
)
def test_a_newer_or_incomplete_backup_is_refused(original, scratch, change, reason):
    with pytest.raises(CommandError, match=reason):
        restore(inside(scratch / "data"), edited(original, scratch, **change))
    assert not (scratch / "data").exists()


def test_a_restore_that_fails_late_leaves_no_table_and_quotes_no_row(original, database, scratch):
    with pytest.raises(CommandError) as refusal:
        restore(at(database), edited(original, scratch, tables={"deliveries": b"private\n"}))
    assert "private" not in str(refusal.value)
    assert database.value("SELECT count(*) FROM pg_stat_user_tables") == 0


def test_a_database_that_was_only_migrated_is_filled_once(original, database):
    asyncio.run(migrate(database.url))
    restore(at(database), str(original.file))
    before = database.dump()
    with pytest.raises(CommandError, match="not empty"):
        restore(at(database), str(original.file))
    assert database.dump() == before


def test_a_database_that_a_relay_serves_is_refused(original):
    original.room.entries()
    with pytest.raises(CommandError, match="while a relay serves it"):
        restore(at(original.relay.database), str(original.file))


def test_a_database_or_folder_of_something_else_is_refused(original, database, scratch):
    database.execute("CREATE TABLE orders (id int)")
    with pytest.raises(CommandError, match="tables of something else"):
        restore(at(database), str(original.file))
    (scratch / "notes.txt").touch()
    with pytest.raises(CommandError, match=r"holds notes\.txt"):
        restore(inside(scratch), str(original.file))
    assert [file.name for file in scratch.iterdir()] == ["notes.txt"]


def test_a_backup_of_nothing_says_so_and_makes_nothing(database, scratch):
    with pytest.raises(CommandError, match="There is no database in"):
        back_up(inside(scratch / "data"), str(scratch / "backup"))
    with pytest.raises(CommandError, match="holds no relay"):
        back_up(at(database), str(scratch / "backup"))
    assert list(scratch.iterdir()) == []


def test_a_backup_replaces_only_a_backup_and_only_when_it_succeeds(original, database, scratch):
    source, file = at(original.relay.database), scratch / "file"
    file.write_text("notes")
    for taken in (file, scratch):
        with pytest.raises(CommandError, match="is not a backup"):
            back_up(source, str(taken))
    assert file.read_text() == "notes"

    file.write_bytes(older := original.file.read_bytes())
    with pytest.raises(CommandError, match="holds no relay"):
        back_up(at(database), str(file))
    assert file.read_bytes() == older
    back_up(source, str(file))
    assert file.read_bytes() != older


def test_a_missing_file_or_folder_is_explained(original, scratch):
    with pytest.raises(CommandError, match="Cannot write the backup: No such file"):
        back_up(at(original.relay.database), str(scratch / "missing/backup"))
    with pytest.raises(CommandError, match=r"Cannot read .*: No such file"):
        restore(inside(scratch / "data"), str(scratch / "missing"))
