"""A relay that lasts for one block and leaves nothing behind."""

import os
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from relay.client.connection import Connection
from relay.errors import CommandError


@contextmanager
def throwaway_relay() -> Iterator[Connection]:
    """Give the operator's client of a relay that knows none of the user's data or settings."""
    token = secrets.token_urlsafe(32)
    environment = {
        name: value for name, value in os.environ.items() if not name.upper().startswith(("RELAY_", "ROOMS_"))
    }
    if programs := os.environ.get("RELAY_POSTGRES_BIN"):
        environment["RELAY_POSTGRES_BIN"] = str(Path(programs).expanduser().absolute())
    # Under root, Postgres runs as another user, who may be shut out of TMPDIR.
    with tempfile.TemporaryDirectory(
        prefix="relay-demo-", dir="/tmp" if os.geteuid() == 0 else None
    ) as folder:
        environment |= {"RELAY_ADMIN_TOKEN": token, "RELAY_DATA_DIR": folder, "RELAY_LOG_LEVEL": "error"}
        command = [sys.executable, "-m", "relay", "serve", "--port", "0"]
        # The empty folder has no .env for it to read.
        with subprocess.Popen(
            command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True
        ) as relay:
            try:
                announcement = relay.stdout.readline() if relay.stdout else ""
                if not announcement:
                    raise CommandError("The throwaway relay did not start.")
                yield Connection(announcement.split()[-1], token)
            finally:
                relay.terminate()
