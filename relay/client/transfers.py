"""Moving many files, without paying a far relay one round trip after another."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from relay.client.calls import Calls
from relay.client.errors import RelayError

T = TypeVar("T")

# Another connection costs two round trips before its first file, so it pays only beyond this many.
_FILES_A_CONNECTION = 3
_MOST_CONNECTIONS = 8


def move_all(calls: Calls, move: Callable[[T], object], files: Sequence[T], patience: float = 0) -> None:
    """`move` makes one try, in any thread. What fails beside others is tried again by itself, in order."""
    connections = min(_MOST_CONNECTIONS, -(-len(files) // _FILES_A_CONNECTION))
    if connections > 1:
        files = calls.again(partial(_left_by_threads, calls, move, files, connections))
    for file in files:
        with calls.patiently(patience):
            calls.again(partial(move, file))


def _left_by_threads(calls: Calls, move: Callable[[T], object], files: Sequence[T], count: int) -> list[T]:
    from concurrent.futures import ThreadPoolExecutor

    has_failed = False

    def is_moved(file: T) -> bool:
        nonlocal has_failed
        if has_failed:
            return False
        try:
            move(file)
        except RelayError:
            has_failed = True
            return False
        return True

    with ThreadPoolExecutor(count) as threads:
        try:
            return [
                file for file, moved in zip(files, threads.map(is_moved, files), strict=True) if not moved
            ]
        except BaseException:
            # As after Ctrl-C. Each thread is cut off and clears up, and the connection then serves again.
            has_failed, was_aborted = True, calls.connection.aborted
            calls.connection.abort()
            threads.shutdown()
            calls.connection.aborted = was_aborted
            raise
