"""Turning off Codex's skills. A question that names one, as `$deploy`, would be given its file."""

import subprocess
from pathlib import Path
from threading import Timer

from relay.agents.codex.app_server import AppServer
from relay.agents.codex.sandbox import string
from relay.agents.responder.programs import NotReadOnly, environment
from relay.client.errors import RelayError

_SECONDS = 60


def turned_off(program: str, flags: list[str], folder: Path) -> str:
    """No setting turns off all of them, so they are listed before each run."""
    pipe, command = subprocess.PIPE, [program, "app-server", *flags]
    with subprocess.Popen(
        command,
        cwd=folder,
        env=environment({}),
        stdin=pipe,
        stdout=pipe,
        stderr=subprocess.DEVNULL,
        encoding="utf-8",
    ) as process:
        assert process.stdout
        deadline = Timer(_SECONDS, process.terminate)
        deadline.daemon = True
        deadline.start()
        try:
            server = AppServer(
                lambda line: print(line, file=process.stdin, flush=True), process.stdout.readline
            )
            paths = [
                each["path"] for each in server.call("skills/list", cwds=[str(folder)])["data"][0]["skills"]
            ]
        except (OSError, RelayError, LookupError, TypeError, ValueError):
            raise NotReadOnly("This Codex does not list its skills in a form that we know.") from None
        finally:
            deadline.cancel()
            process.terminate()
    return f"skills.config=[{','.join(f'{{path={string(each)},enabled=false}}' for each in paths)}]"
