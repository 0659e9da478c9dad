"""Writing agents' settings files: all of them or none, each with its links, owner and mode."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from relay.agents.adapters import Change
from relay.agents.settings_text import check_folders
from relay.client.errors import RelayError

_BY_HAND = "Make it writable and repeat this, or make by hand the change that --dry-run shows."
# A mount point cannot be replaced, its folder may be closed to us, and only root can give a file away.
_ONLY_IN_PLACE = (errno.EBUSY, errno.EXDEV, errno.EACCES, errno.EPERM, errno.EROFS)


def rehearse(changes: Sequence[Change]) -> None:
    """Refuse now what could not be written later. It leaves nothing behind."""
    for change in changes:
        check_folders(change.path)
        with _explained(change.path):
            path = change.path.resolve()
            if exists := path.exists():
                # Root could write it all the same, but somebody meant it to stay as it is.
                if not path.stat().st_mode & 0o222:
                    raise OSError(errno.EACCES, "")
                path.open("r+b").close()
            folder = next(each for each in path.parents if each.exists())
            try:
                with tempfile.TemporaryFile(dir=folder) as trial:
                    trial.write((change.text or "").encode())
            except OSError as error:
                if not exists or error.errno not in _ONLY_IN_PLACE:
                    with _explained(folder):
                        raise


@contextmanager
def written(changes: Sequence[Change]) -> Iterator[None]:
    """If one of them fails, or the block does, every file is put back."""
    with ExitStack() as undo:
        for change in changes:
            with _explained(change.path):
                path = change.path.resolve()  # Settings are often links into a folder of dotfiles.
                for folder in reversed([each for each in path.parents if not each.exists()]):
                    folder.mkdir()
                    undo.callback(_remove_if_empty, folder)
                undo.callback(_put_back, path, _content(path))
                _write(path, None if change.text is None else change.text.encode())
        yield
        undo.pop_all()
    for change in changes:
        if change.text is None:
            _remove_if_empty(change.path.resolve().parent)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
            raise RelayError(f"Cannot write {path}: it is read-only. {_BY_HAND}") from None
        raise RelayError(f"Cannot write {path}: {error.strerror}. Mend that, and repeat this.") from None


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def _put_back(path: Path, content: bytes | None) -> None:
    with _explained(path):
        if _content(path) != content:
            _write(path, content)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _write(path: Path, content: bytes | None) -> None:
    try:
        if content is None:
            path.unlink()
            return
        # A new file would part from its other hard links.
        if not path.exists() or path.stat().st_nlink == 1:
            _replace(path, content)
            return
    except OSError as error:
        if error.errno not in _ONLY_IN_PLACE or not path.exists():
            raise
    with path.open("r+b") as file:
        file.write(b"{}\n" * (path.suffix == ".json") if content is None else content)
        file.truncate()


def _replace(path: Path, content: bytes) -> None:
    """A reader sees the old file or the new one, also after a crash."""
    draft, old = path.with_name(f".{path.name}.{os.getpid()}.draft"), path.exists() and path.stat()
    draft.touch(0o600 if old else 0o666)
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if old:
            if (old.st_uid, old.st_gid) != (draft.stat().st_uid, draft.stat().st_gid):
                os.chown(draft, old.st_uid, old.st_gid)
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
