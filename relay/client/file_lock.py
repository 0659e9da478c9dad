"""The lock that everyday commands take. Loading filelock would cost them a start of the interpreter."""

from pathlib import Path

import locket  # type: ignore[import-untyped]

Timeout: type[Exception] = locket.LockError


class FileLock:
    """It is the system's own lock, as filelock's is, so it ends with its process."""

    def __init__(self, file: Path, *, mode: int, timeout: float | None = None) -> None:
        file.touch(mode)
        self._lock = locket.lock_file(file, timeout=timeout)

    def __enter__(self) -> None:
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        self._lock.release()
