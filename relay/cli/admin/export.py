"""Receiving a tenant's export, a line at a time."""

import json
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from relay.cli.confirmation import confirm
from relay.cli.output import counted, print_json, warn
from relay.shared.errors import CommandError
from relay.shared.signals import exit_on_stop_signal

_END = b'{"type":"end"}\n'


def whole(lines: Iterable[bytes]) -> Iterator[bytes]:
    """Pass on whole lines, and fail unless the last is the one that ends an export."""
    line = b""
    for line in lines:
        if line.endswith(b"\n"):
            yield line
    if line != _END:
        raise CommandError("The export was cut short. Check the relay's log and its proxy, and try again.")


def warn_of_omissions(tenant: Any) -> None:
    if count := tenant.get("sealed_answers"):
        warn(f"relay: The export lacks {_sealed(count)}. Export again when no round is open.")


def _sealed(count: int) -> str:
    return f"{counted(count, 'sealed answer')} of open rounds"


def also_lost(*tenants_or_rooms: Any) -> str:
    """For the warning before a deletion."""
    count = sum(each.get("sealed_answers", 0) for each in tenants_or_rooms)
    return f" It also deletes {_sealed(count)}, which no export has." if count else ""


def to_stdout(lines: Iterable[bytes]) -> None:
    on_terminal = sys.stdout.isatty()
    try:
        for line in lines:
            if on_terminal:
                print_json(json.loads(line), indent=None)
            else:
                sys.stdout.buffer.write(line)
        sys.stdout.flush()
    except BrokenPipeError:
        raise  # As under `| head`. Typer ends quietly.
    except OSError as error:
        raise CommandError(f"Cannot write the export: {error.strerror}.") from None


def to_file(lines: Iterable[bytes], file: Path, yes: bool) -> int:
    """Return how many lines there were. The file is whole and private from the moment it has its name."""
    try:
        if file.is_file():
            confirm(f"This replaces {file}.", yes)
        elif file.exists():
            raise CommandError(f"{file} is not a regular file. Name one, or leave out --output.")
        target = file.resolve()
        exit_on_stop_signal(1)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".export-") as folder:
            count, path = 0, Path(folder, "draft")
            path.touch(0o600)
            with path.open("wb") as draft:
                for line in lines:
                    draft.write(line)
                    count += 1
                draft.flush()
                os.fsync(draft.fileno())
            path.replace(target)
    except OSError as error:
        raise CommandError(f"Cannot write {file}: {error.strerror}. Choose another --output.") from None
    return count
