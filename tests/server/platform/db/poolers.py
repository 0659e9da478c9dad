"""Real PgBouncer on a Unix socket, with any settings."""

import subprocess
from contextlib import contextmanager

from relay.server.operator.postgres.account import postgres_account
from tests.deploy.shipped import program
from tests.support.scratch import scratch_folder


@contextmanager
def pgbouncer(database, pool_mode="transaction", **settings):
    """Yield the URL that reaches `database` through it."""
    account, sockets = postgres_account(), database.value("SHOW unix_socket_directories")
    with scratch_folder() as folder:
        account.own(folder)
        settings |= {"pool_mode": pool_mode, "unix_socket_dir": folder, "auth_type": "any"}
        # A pipe that nobody reads would fill.
        settings |= {"log_connections": 0, "log_disconnections": 0}
        (folder / "pgbouncer.ini").write_text(
            f"[databases]\npooled = host={sockets} dbname={database.name} user=relay\n[pgbouncer]\n"
            + "".join(f"{name} = {value}\n" for name, value in settings.items())
        )
        with account.start(program("pgbouncer"), folder / "pgbouncer.ini", output=subprocess.PIPE) as pooler:
            try:
                assert any(b"process up" in line for line in pooler.stdout)
                yield f"postgres://relay@/pooled?host={folder}&port=6432"
            finally:
                pooler.kill()
