import asyncio
import time

import pytest

from relay.server.operator.backup import archive
from relay.server.operator.backup.load import restore
from relay.server.operator.backup.save import back_up
from relay.server.platform.db import migrate as migrations
from tests.server.operator.backup.places import at
from tests.support.postgres import Database

pytestmark = [pytest.mark.slow, pytest.mark.unmigrated]

LIMIT_SECONDS = 1


def slow_once(monkeypatch, module, name):
    original = getattr(module, name)

    def slowly(*arguments):
        monkeypatch.setattr(module, name, original)
        time.sleep(LIMIT_SECONDS + 0.2)
        return original(*arguments)

    monkeypatch.setattr(module, name, slowly)


@pytest.mark.parametrize("limit", ["transaction_timeout", "idle_in_transaction_session_timeout"])
def test_the_servers_time_limits_end_no_migration_backup_or_restore(postgres, scratch, monkeypatch, limit):
    old, new = postgres.create_database(), postgres.create_database()
    if old.value("SELECT current_setting($1, true)", limit) is None:
        pytest.skip(f"this Postgres has no {limit}")
    hasty_old, hasty_new = (Database(f"{each.url}&{limit}={LIMIT_SECONDS}s") for each in (old, new))
    slow_once(monkeypatch, migrations, "upgrade")
    asyncio.run(migrations.migrate(hasty_old.url))
    slow_once(monkeypatch, archive, "add_table")
    back_up(at(hasty_old), str(scratch / "backup"))
    slow_once(monkeypatch, archive, "open_table")
    restore(at(hasty_new), str(scratch / "backup"))
    assert new.rows("TABLE tenants") == old.rows("TABLE tenants") != []
