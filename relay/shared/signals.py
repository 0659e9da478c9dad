"""The signals that ask a command to stop."""

import signal
import sys
from collections.abc import Callable


def on_stop_signal(stop: Callable[[], None]) -> None:
    signal.signal(signal.SIGTERM, lambda *_: stop())
    signal.signal(signal.SIGINT, lambda *_: stop())
    # Windows has no hangup, and nohup asks us to ignore it.
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, lambda *_: stop())


def exit_on_stop_signal(status: int) -> None:
    """Unwind on the first signal, so that the private Postgres is stopped, and let no second one cut in."""

    def leave() -> None:
        on_stop_signal(lambda: None)
        raise SystemExit(status)

    on_stop_signal(leave)
