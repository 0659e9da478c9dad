import asyncio
import re
import shutil
import subprocess

import pytest

from relay.server.operator.postgres.account import postgres_account
from relay.server.operator.postgres.programs import find_programs
from relay.server.platform.db import schema_script
from relay.server.platform.db.migrate import migrate
from relay.server.platform.db.schema_script import fill_if_new
from tests.server.platform.db.test_migrate import tables

pytestmark = pytest.mark.unmigrated


def dumped(database):
    program = find_programs(postgres_account()) / "pg_dump"
    dump = subprocess.check_output([program, "--exclude-table-data=timeline", database.url], text=True)
    # Each dump has a random key, and the first tenant's row has the time.
    return re.sub(r"\\(un)?restrict .*|\b\d{13}\b", "", dump)


def test_the_script_makes_the_database_that_the_migrations_make_and_only_once(database, postgres):
    migrated = postgres.create_database()
    asyncio.run(migrate(migrated.url))
    assert asyncio.run(fill_if_new(database.url)), "Run `uv run python -m tools.generate`."
    assert not asyncio.run(fill_if_new(database.url))
    assert dumped(database) == dumped(migrated)
    assert database.value("SELECT count(*) FROM timeline") == 1


def test_a_script_that_lacks_a_migration_is_not_used(database, tmp_path, monkeypatch):
    folder = shutil.copytree(schema_script.MIGRATIONS, tmp_path / "migrations")
    (folder / "versions/9999_later.py").touch()
    monkeypatch.setattr(schema_script, "MIGRATIONS", folder)
    assert not asyncio.run(fill_if_new(database.url))
    assert tables(database) == 0
