"""Input that was piped to a command which was not told to read it. None of it is consumed here."""

import os
import stat
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from relay.cli.output import warn
from relay.cli.pipe import is_same_file, is_stream_of_a_command
from relay.shared.errors import CommandError

# How long a question waits for the first byte from the command before it in a pipeline.
_PIPELINE_SECONDS = 2


def check_unread(named: Iterable[str | Path | None], *, is_question: bool, can_attach: bool) -> None:
    """Refuse a question that would go without its input, and warn of any other message.

    `named` is what the command reads: paths, and - for stdin. The input may be that of a `while read` loop
    around the command, so it is never sent unasked.
    """
    try:
        given = os.fstat(sys.stdin.fileno())
    except (AttributeError, OSError, ValueError):
        return
    if any(each == "-" or is_same_file(each, given) for each in named if each is not None):
        return
    waiting = _holds_input(given)
    # A pipe that is merely open, as in an agent's shell, is no command's output.
    coming = not waiting and is_stream_of_a_command(given, 1)
    until = time.monotonic() + _PIPELINE_SECONDS * is_question
    while coming and not waiting and time.monotonic() < until:
        time.sleep(0.02)
        coming, waiting = is_stream_of_a_command(given, 1), _holds_input(given)
    sending = "add `--attach -`" if can_attach else "give - as the text"
    advice = f"To send it, {sending}. To leave it, add `</dev/null`."
    if waiting and is_question:
        raise CommandError(f"Nothing was asked, because standard input holds unread data. {advice}")
    if waiting or coming:
        warn(f"relay: Standard input is left unread, and is not sent. {advice}")


def _holds_input(given: os.stat_result) -> bool:
    descriptor = sys.stdin.fileno()
    if stat.S_ISREG(given.st_mode):
        return os.lseek(descriptor, 0, os.SEEK_CUR) < os.fstat(descriptor).st_size
    if stat.S_ISFIFO(given.st_mode) or stat.S_ISSOCK(given.st_mode):
        with suppress(OSError, ImportError):
            return _queued(descriptor) > 0
    return False


def _queued(descriptor: int) -> int:
    if sys.platform == "win32":
        import _winapi
        import msvcrt

        return _winapi.PeekNamedPipe(msvcrt.get_osfhandle(descriptor))[0]
    import fcntl
    import termios

    return int.from_bytes(fcntl.ioctl(descriptor, termios.FIONREAD, bytes(4)), sys.byteorder)
