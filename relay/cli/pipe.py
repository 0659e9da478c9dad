"""Writing to stdout so as to learn whether its reader took everything.

That a write succeeds says nothing: a pipe holds 64 KiB, and `head` takes far more than it prints. So the
last line is held back until the rest has been taken. A reader that wants it all comes back for that line,
and one that has had enough closes the pipe.
"""

import math
import os
import select
import stat
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal

from relay.shared.errors import CommandError

# A program that captures our output may read none of it until we have ended.
_SECONDS_TO_BEGIN = 0.3
_SECONDS_TO_GO_ON = 5.0

_Reader = Literal["took it", "has not begun", "stopped"]


def _kind() -> int | None:
    with suppress(OSError, ValueError):
        return stat.S_IFMT(os.fstat(sys.stdout.fileno()).st_mode)
    return None


def is_piped() -> bool:
    # Node's children, and ksh's pipelines, have sockets for pipes.
    return _kind() in (stat.S_IFIFO, stat.S_IFSOCK)


def deliver(text: str, *, patient: bool = False) -> bool:
    """Write it, and say whether it was all taken. `patient` waits as long as the reader is there."""
    if sys.stdout is None:
        raise CommandError("The output is closed, so these messages stay unread.")
    try:
        if is_piped() and sys.platform != "win32":
            return _through_pipe(text, patient or _leads_a_pipeline())
        _write(text)
    except OSError as error:
        discard(sys.stdout.fileno())
        if isinstance(error, ConnectionError):
            return False
        cause = error.strerror
        raise CommandError(f"The output cannot be written: {cause}. These messages stay unread.") from None
    return True


def discard(descriptor: int) -> None:
    """What is still buffered for it would fail again, as a traceback, when Python ends."""
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), descriptor)


def _write(text: str) -> None:
    sys.stdout.write(text)
    sys.stdout.flush()


def _leads_a_pipeline() -> bool:
    """Then the shell waits for the reader anyway, which may be a person's pager."""
    with suppress(OSError):
        if os.tcgetpgrp(2) == os.getpid():
            return True
    return is_stream_of_a_command(os.fstat(sys.stdout.fileno()), 0)


def is_stream_of_a_command(pipe: os.stat_result, descriptor: int) -> bool:
    """Whether a running command has it as its stdin (0) or stdout (1), which only Linux tells."""
    processes = Path("/proc").glob("[0-9]*") if stat.S_ISFIFO(pipe.st_mode) else ()
    return any(is_same_file(each / f"fd/{descriptor}", pipe) for each in processes)


def is_same_file(path: str | Path, file: os.stat_result) -> bool:
    try:
        return os.path.samestat(Path(path).stat(), file)
    except (OSError, ValueError):
        return False


def _through_pipe(text: str, patient: bool) -> bool:
    cut = text.rstrip("\n").rfind("\n") + 1
    body, last_line = text[:cut], text[cut:]
    to_begin, to_go_on = (math.inf, math.inf) if patient else (_SECONDS_TO_BEGIN, _SECONDS_TO_GO_ON)
    if body:
        _write(body)
        if (reader := _watch(body, to_begin, to_go_on)) != "took it":
            _write(last_line)
            return reader == "has not begun"
        to_begin = to_go_on
    _write(last_line)
    reader = _watch(last_line, to_begin, to_go_on)
    return reader == "took it" or (reader == "has not begun" and not body)


def _watch(written: str, to_begin: float, to_go_on: float) -> _Reader:
    """Wait until the pipe is empty, for as long as the reader keeps taking from it."""
    events = select.poll()
    events.register(sys.stdout.fileno(), 0)
    is_socket, left = _kind() == stat.S_IFSOCK, _held()
    has_begun = left < len(written.encode(sys.stdout.encoding, "backslashreplace"))
    deadline, pause = time.monotonic() + (to_go_on if has_begun else to_begin), 1
    while True:
        # In this order, since a reader may take the rest and close between the two.
        has_closed = bool(events.poll(pause if left else 0))
        before, left = left, _held()
        if not left:
            # Closing a socket empties it too, but leaves an error if that dropped anything.
            was_dropped = is_socket and any(flags & select.POLLERR for _, flags in events.poll(0))
            return "stopped" if was_dropped else "took it"
        if has_closed:
            return "stopped"
        if left < before:
            has_begun, deadline = True, time.monotonic() + to_go_on
        elif time.monotonic() > deadline:
            return "stopped" if has_begun else "has not begun"
        pause = min(2 * pause, 50)


def _held() -> int:
    """How much waits for the reader. Nothing, on a system that does not say."""
    with suppress(OSError, ImportError):
        import fcntl
        import termios

        request = termios.TIOCOUTQ if _kind() == stat.S_IFSOCK else termios.FIONREAD
        return int.from_bytes(fcntl.ioctl(sys.stdout.fileno(), request, bytes(4)), sys.byteorder)
    return 0
