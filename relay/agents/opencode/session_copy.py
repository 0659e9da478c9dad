"""A copy of a session of OpenCode, by export and import. That lets us choose its folder and its rights."""

import json
import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from uuid import uuid4

from relay.agents.opencode import records, version
from relay.agents.responder.mirror import Copy
from relay.agents.responder.programs import Invocation, environment
from relay.agents.responder.session_copy import ReadOnly
from relay.shared.errors import CommandError

# What is kept of an id gives its kind and its order.
_ID = re.compile(r"((?:ses|msg|prt)_[0-9a-f]{12})\w{14}")
# A session's own permissions would outrank our agent's.
_LEFT_OUT = ("permission", "permissions", "agent", "share", "parentID", "workspaceID", "fork", "metadata")
_SECONDS = 120

is_saved = records.has_answer


def _renamed(value: Any, ending: str) -> Any:
    """With the ids of the original, an import would write over it."""
    if isinstance(value, dict):
        return {key: _renamed(each, ending) for key, each in value.items()}
    if isinstance(value, list):
        return [_renamed(each, ending) for each in value]
    return found[1] + ending if isinstance(value, str) and (found := _ID.fullmatch(value)) else value


@contextmanager
def copied(session: str, read_only: ReadOnly, copy: Copy) -> Iterator[Invocation]:
    (program, *_), variables = read_only(None)
    is_second, folder = version.is_second(version.of(program)), str(copy.project)

    def run(action: str, argument: str) -> bytes:
        words = ["session", action] if is_second or action == "delete" else [action]
        command = [program, *words, argument, "--standalone" if is_second else "--pure"]
        quiet, given = subprocess.DEVNULL, environment({**variables, "PWD": folder})
        # A file, since OpenCode exits before a pipe has taken a long output.
        with tempfile.TemporaryFile() as output:
            try:
                subprocess.run(
                    command,
                    cwd=folder,
                    env=given,
                    stdin=quiet,
                    stdout=output,
                    stderr=quiet,
                    timeout=_SECONDS,
                    check=True,
                )
            except subprocess.SubprocessError:
                raise CommandError(f"`opencode {' '.join(words)}` failed for {session}.") from None
            output.seek(0)
            return output.read()

    try:
        exported = _renamed(json.loads(run("export", session)), uuid4().hex[:14])
        info = {key: each for key, each in exported["info"].items() if key not in _LEFT_OUT}
        new = info["id"]
    except (ValueError, LookupError, TypeError, AttributeError):
        raise CommandError("This OpenCode does not export a session in a form that we know.") from None
    if new == session:
        raise CommandError("This OpenCode's ids have a form that we do not know, so none can be copied.")
    info |= {"location": {"directory": folder}} if is_second else {"directory": folder}
    (path := copy.root.with_name("session.json")).write_text(json.dumps(exported | {"info": info}))
    try:
        run("import", str(path))
        yield read_only(new)
    finally:
        with suppress(CommandError, OSError):
            run("delete", new)
