"""The lock that Claude Code holds while it reads `.claude.json` and saves it again: a folder beside it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from relay.client.errors import RelayError

# Its holder touches it more often than this.
_STALE_SECONDS = 10
_WAIT_SECONDS = 20
_PAUSE_SECONDS = 0.02


@contextmanager
def held(state: Path) -> Iterator[None]:
    lock = state.with_name(f"{state.name}.lock")
    is_ours = _take(lock)
    try:
        yield
    finally:
        if is_ours:
            with suppress(OSError):
                lock.rmdir()


def _take(lock: Path) -> bool:
    """False where no lock can be made, as beside a mounted file. Claude Code then has none either."""
    deadline = time.monotonic() + _WAIT_SECONDS
    while time.monotonic() < deadline:
        try:
            lock.mkdir()
        except FileExistsError:
            with suppress(OSError):
                if time.time() - lock.stat().st_mtime > _STALE_SECONDS:
                    lock.rmdir()
            time.sleep(_PAUSE_SECONDS)
        except OSError:
            return False
        else:
            return True
    raise RelayError(f"Claude Code does not let go of {lock}. Close it or remove that, and repeat this.")
