"""The small files under RELAY_HOME/agents, which the hooks of several windows share."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import get_ident
from typing import Any

_LOCK_SECONDS = 2


def folder(home: Path) -> Path:
    return home / "agents"


def read(path: Path) -> Any:
    """None if there is no such file."""
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        return None


def write(path: Path, value: object, *, keep_time: bool = False) -> None:
    """A reader sees the old file or the new one, so it needs no lock."""
    draft = path.with_name(f"{path.name}.{os.getpid()}.{get_ident()}.draft")
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
            json.dump(value, file, indent=1)
        if keep_time and path.exists():
            os.utime(draft, ns=(path.stat().st_mtime_ns,) * 2)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def locked(home: Path) -> Iterator[None]:
    """Around reading a file and writing it again. Call no relay inside."""
    from filelock import FileLock

    folder(home).mkdir(mode=0o700, exist_ok=True)
    with FileLock(folder(home) / "lock", timeout=_LOCK_SECONDS, mode=0o600):
        yield
