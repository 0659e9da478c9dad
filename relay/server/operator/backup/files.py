"""Where a backup is written and read: a path, or `-` for stdout and stdin."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from relay.server.operator.backup.archive import is_backup
from relay.shared.errors import CommandError

STREAM = "-"


@contextmanager
def explain_write_failure() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CommandError(
            f"Cannot write the backup: {error.strerror}. Choose a folder that exists, "
            "that this user can write to, and that has room."
        ) from None


@contextmanager
def writing(name: str) -> Iterator[IO[bytes]]:
    """A file is private from the start, and takes its name only once it is whole and on the disk."""
    with explain_write_failure():
        if name == STREAM:
            if sys.stdout.isatty():
                raise CommandError("A backup is not for a terminal. Add `> FILE`, and -T under Docker.")
            with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
                yield stream
            return
        path = Path(name).resolve()
        _refuse_to_replace_other_files(path)
        descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".relay-backup-")
        try:
            with os.fdopen(descriptor, "wb") as file:
                yield file
                file.flush()
                os.fsync(descriptor)
            Path(draft).replace(path)
        finally:
            Path(draft).unlink(missing_ok=True)
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def _refuse_to_replace_other_files(path: Path) -> None:
    if not path.exists():
        return
    if path.is_file():
        with path.open("rb") as file:
            if path.stat().st_size == 0 or is_backup(file):
                return
    raise CommandError(f"{path} exists and is not a backup, so it was left alone. Choose another file name.")


@contextmanager
def reading(name: str) -> Iterator[IO[bytes]]:
    """A pipe is first copied to a nameless temporary file, because a backup is read twice."""
    if name == STREAM and sys.stdin.isatty():
        raise CommandError("A backup cannot come from a terminal. Add `< FILE`, and -T under Docker.")
    with ExitStack() as files:
        try:
            file: IO[bytes] = (
                sys.stdin.buffer if name == STREAM else files.enter_context(Path(name).open("rb"))
            )
        except OSError as error:
            raise CommandError(f"Cannot read {name}: {error.strerror}. Name a backup file.") from None
        if not file.seekable():
            try:
                copy = files.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(file, copy)
                copy.flush()
            except OSError as error:
                raise CommandError(
                    f"Cannot keep a temporary copy of the backup: {error.strerror}. "
                    "Set TMPDIR to a folder with room for it."
                ) from None
            file = copy
        yield file
