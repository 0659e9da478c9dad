"""What the responder can run. Each coding agent has a module `headless` that is a `Headless`."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, Protocol, cast

from relay.agents.adapters import ON_CALL_VARIABLE
from relay.agents.responder.adapter import Usage
from relay.agents.responder.mirror import Copy
from relay.shared.answer_marks import UNFINISHED
from relay.shared.errors import CommandError

FILES_VARIABLE = "COUNCIL_ATTACHMENTS"

_INSPECTION_SECONDS = 60
# The relay also takes its admin token from the second.
_WITHHELD = ("RELAY_", "ROOMS_ADMIN_TOKEN")


class Invocation(NamedTuple):
    command: list[str]
    # It runs in the folder that PWD names, which is ours unless it is set here.
    variables: Mapping[str, str] = {}


class Said(NamedTuple):
    text: str
    conversation: str | None = None
    # Some agents report an error and exit with 0.
    failed: bool = False
    usage: Usage = Usage()


class Headless(Protocol):
    """How to run a program, and to read what it prints. It may also have:

    - `check(model)`, which raises `CommandError` if it is plainly not ready.
    - `failure(stdout, stderr, ended)`: the `Failure` that the end of its output shows, or None. That is asked
      while it runs too, so that an agent which would retry for minutes is ended at once.
    - `was_replaced(model, stdout)`, if it can let another model answer in place of the one that was named.
    - `RETRIES_RATE_LIMIT = False`, if it gives up at the first 429.
    """

    def invocation(
        self,
        conversation: str | None,
        allow_writes: bool,
        files: Path | None,
        copy: Copy | None = None,
        model: str | None = None,
    ) -> Invocation:
        """One turn, with the prompt on stdin and leave to read the folder `files`.

        With `copy`, it is to run there, and can read nothing else but `files`. It raises `CommandError` if
        read-only would not hold.
        """

    def said(self, output: str) -> Said: ...


class NotReadOnly(CommandError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause} To run it without that protection, give --allow-writes.")


class Command:
    """The owner's own command, which is given the question's bare text."""

    def __init__(self, words: Sequence[str]) -> None:
        self._words = words

    def invocation(self, *_: object, **__: object) -> Invocation:
        return Invocation([located(self._words[0]), *self._words[1:]])

    def said(self, output: str) -> Said:
        return Said(output)


def headless_of(agent: str) -> Headless:
    return cast(Headless, import_module(f"relay.agents.{agent}.headless"))


def marked(text: str, is_cut: bool) -> str:
    """Half an answer can say the opposite of the whole."""
    return text.rstrip() + UNFINISHED if is_cut and text.strip() else text


def located(program: str) -> str:
    if (path := shutil.which(program)) is None:
        raise CommandError(f"{program} is not a program that can be run. Check its path, its mode and PATH.")
    return str(Path(path).absolute())


def environment(variables: Mapping[str, str]) -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if not name.upper().startswith(_WITHHELD)}
    kept.pop(FILES_VARIABLE, None)  # Those of a run that started us.
    return {**kept, ON_CALL_VARIABLE: "1", "PWD": str(Path.cwd()), **variables}


def inspected(
    command: list[str], variables: Mapping[str, str] | None = None, copy: Copy | None = None
) -> str:
    """What an agent prints about itself, in the folder where it will run."""
    folder = copy.project if copy else Path.cwd()
    with suppress(OSError, subprocess.SubprocessError):
        return subprocess.run(
            command,
            cwd=folder,
            env=environment({**(variables or {}), "PWD": str(folder)}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_INSPECTION_SECONDS,
            check=True,
        ).stdout.decode(errors="replace")
    shown = " ".join([Path(command[0]).name, *command[1:3]])
    raise NotReadOnly(f"`{shown}` failed, so read-only cannot be set up. Update it, or mend its settings.")


def events(output: str) -> Iterator[dict[str, Any]]:
    """The JSON objects among an agent's lines."""
    for line in output.split("\n"):
        if line.startswith("{"):
            with suppress(ValueError):
                yield json.loads(line)
