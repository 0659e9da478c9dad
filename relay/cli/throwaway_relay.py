"""A relay that lasts for one block and leaves nothing behind."""

import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from relay.client.connection import Connection
from relay.shared.errors import CommandError
from relay.shared.signals import exit_on_stop_signal

# Not RELAY_DATA_DIR, which may be a folder that matters to someone who runs this module by hand.
_FOLDER_VARIABLE = "THROWAWAY_RELAY_FOLDER"


@contextmanager
def throwaway_relay(meanwhile: Callable[[], object] = lambda: None) -> Iterator[tuple[Connection, Path]]:
    """Give the operator's client, and the folder, of a relay with none of the user's data or settings.

    `meanwhile` is called while it starts.
    """
    from relay.server.operator.postgres.account import postgres_account

    token = secrets.token_urlsafe(32)
    environment = {
        name: value for name, value in os.environ.items() if not name.upper().startswith(("RELAY_", "ROOMS_"))
    }
    if programs := os.environ.get("RELAY_POSTGRES_BIN"):
        environment["RELAY_POSTGRES_BIN"] = str(Path(programs).expanduser().absolute())
    # Under root, Postgres runs as another user, who may be shut out of TMPDIR.
    shared = None if postgres_account().uid is None else "/tmp"
    with tempfile.TemporaryDirectory(prefix="relay-demo-", dir=shared) as folder:
        environment |= {"RELAY_ADMIN_TOKEN": token, "RELAY_DATA_DIR": folder, "RELAY_LOG_LEVEL": "error"}
        environment[_FOLDER_VARIABLE] = folder
        with subprocess.Popen(
            [sys.executable, "-m", __name__],
            cwd=folder,  # It has no .env for the relay to read.
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            # Out of reach of the terminal's Ctrl-C, after which the block may still need it.
            start_new_session=True,
        ) as relay:
            try:
                meanwhile()
                announcement = relay.stdout.readline() if relay.stdout else ""
                if not announcement:
                    raise CommandError("The throwaway relay did not start.")
                origin = next(word for word in announcement.split() if "://" in word)
                yield Connection(origin, token), Path(folder)
            finally:
                relay.terminate()


def _serve_while_wanted() -> None:
    """Its stdin closes however its starter ends, and a starter that was killed cannot tidy up."""
    exit_on_stop_signal(0)

    def stop_at_end_of_input() -> None:
        os.read(0, 1)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=stop_at_end_of_input, daemon=True).start()
    try:
        from relay.server.operator.serve import run
        from relay.server.settings import load_settings

        run.serve(load_settings(), host=None, port=0, workers=1, durable=False)
    except CommandError as error:
        sys.exit(f"relay: {error}")
    finally:
        shutil.rmtree(os.environ[_FOLDER_VARIABLE], ignore_errors=True)


if __name__ == "__main__":
    _serve_while_wanted()
