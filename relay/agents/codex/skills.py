"""Turning off Codex's skills. A question that names one, as `$deploy`, would be given its file."""

from pathlib import Path

from relay.agents.codex import app_server
from relay.agents.codex.sandbox import string
from relay.agents.responder.programs import NotReadOnly, environment
from relay.client.errors import RelayError

_SECONDS = 60


def turned_off(program: str, flags: list[str], folder: Path) -> str:
    """No setting turns off all of them, so they are listed before each run."""
    try:
        with app_server.started(program, folder, _SECONDS, flags, environment({})) as server:
            skills = server.call("skills/list", cwds=[str(folder)])["data"][0]["skills"]
        paths = [each["path"] for each in skills]
    except (BrokenPipeError, RelayError, LookupError, TypeError, ValueError):
        raise NotReadOnly("This Codex does not list its skills in a form that we know.") from None
    return f"skills.config=[{','.join(f'{{path={string(each)},enabled=false}}' for each in paths)}]"
