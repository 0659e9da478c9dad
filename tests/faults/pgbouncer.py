"""Real PgBouncer in transaction mode, before one database."""

import socket
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlsplit

from relay.server.operator.postgres.account import postgres_account
from tests.deploy.shipped import program
from tests.support.scratch import scratch_folder
from tests.support.server import free_port
from tests.support.waiting import wait_until

# Round robin gives each transaction another backend, so that nothing can lean on a session by luck.
_CONFIG = """
[databases]
{name} = host={host} port={postgres_port} user={user}

[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
min_pool_size = 4
server_round_robin = 1
"""


@contextmanager
def pgbouncer(database):
    """Yield the URL that reaches `database` through it."""
    parts, port = urlsplit(database.url), free_port()
    query = dict(parse_qsl(parts.query))
    target = {"host": query["host"], "postgres_port": query["port"], "user": parts.username}
    with scratch_folder() as folder:
        config, log = folder / "pgbouncer.ini", folder / "pgbouncer.log"
        config.write_text(_CONFIG.format(name=database.name, port=port, **target))
        config.chmod(0o644)

        def listens():
            assert process.poll() is None, log.read_text()
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        # It refuses to run as root, and only Postgres's user can reach Postgres's socket.
        with log.open("wb") as output:
            process = postgres_account().start(program("pgbouncer"), config, output=output)
        try:
            wait_until(listens)
            yield f"postgresql://{parts.username}@127.0.0.1:{port}/{database.name}?sslmode=disable"
        finally:
            process.kill()
            process.wait()
