"""A responder as a user service, which systemd or launchd starts again after a reboot."""

import hashlib
import os
import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import NamedTuple, Protocol, cast

from relay.shared.errors import CommandError
from relay.shared.names import name_key

# A service starts with almost no variables. These reach the relay, or choose an agent's model and sign-in.
_CARRIED = re.compile(
    r"LANG|LC_ALL|RELAY_(KEY|DATA_DIR)|(?i:(https?|all|no)_proxy)|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS"
    r"|XDG_\w+_HOME|(ANTHROPIC|OPENAI|OLLAMA|GOOGLE|COPILOT_PROVIDER)_\w+|CLAUDE_(CONFIG_DIR|CODE_(OAUTH_TOKEN|USE_\w+))"
    r"|CODEX_(HOME|API_KEY)|GEMINI_(API_KEY|MODEL|CLI_HOME)|OPENCODE_CONFIG\w*|AWS_(PROFILE|REGION)"
    r"|COPILOT_(HOME|MODEL|OFFLINE|GITHUB_TOKEN)|COUNCIL_MODELS_\w+"
)
_SECONDS = 60


class Service(NamedTuple):
    name: str
    description: str
    command: Sequence[str]
    folder: Path
    home: Path
    path: str
    # They may hold secrets.
    variables: Mapping[str, str]


class Supervisor(Protocol):
    """It starts the service again after any exit but one with status 0."""

    def file(self, name: str) -> Path: ...

    def check(self) -> None:
        """It raises `CommandError` if this user has no such supervisor running."""

    def install(self, service: Service) -> list[str]:
        """Start it, and give what its owner should know."""

    def stop(self, name: str) -> None: ...

    def remove(self, name: str) -> None: ...


def supervisor() -> Supervisor:
    module = {"linux": "systemd", "darwin": "launchd"}.get(sys.platform)
    if module is None:
        raise CommandError("--service needs Linux or macOS. Have this system start `relay agent` itself.")
    return cast(Supervisor, import_module(f"relay.agents.responder.{module}"))


def name_of(name: str, room_id: str) -> str:
    """One for each name in a room, in characters that any supervisor takes."""
    words = re.findall("[a-z0-9]+", name_key(name))
    digest = hashlib.sha256(name_key(name).encode(errors="replace")).hexdigest()
    return "-".join(["council-relay", *words])[:60].rstrip("-") + f"-{digest[:6]}-{room_id[:8]}"


def carried_variables(key_variable: str | None) -> dict[str, str]:
    variables = sorted(os.environ.items())
    return {name: value for name, value in variables if name == key_variable or _CARRIED.fullmatch(name)}


def write_privately(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(content)
    except OSError as error:
        raise CommandError(f"Cannot write {path}: {error.strerror}.") from None


def control(*command: str) -> str:
    """Run one of the supervisor's commands, and give what it prints."""
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS)
    except OSError as error:
        raise CommandError(f"{command[0]} cannot be run: {error.strerror}.") from None
    except subprocess.TimeoutExpired:
        raise CommandError(f"`{' '.join(command)}` did not end in {_SECONDS} s.") from None
    if done.returncode:
        raise CommandError(f"`{' '.join(command)}` failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout.decode(errors="replace")
