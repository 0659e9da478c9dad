"""When a notice goes, and when it is tried again. Times are milliseconds. No I/O."""

from collections.abc import Sequence

DAY = 86_400_000
# Between two notices that a person reads, so that what follows the first of a burst is one more.
REST = 3000

_LONGEST_GATHERING = 10_000
_LONGEST_PAUSE = 3_600_000
_GONE = 410


def ready_at(times: Sequence[int], after: int) -> int:
    """Each happening is given `after` to be read. The first waits a little longer for those behind it."""
    return min(times[-1], times[0] + min(after, _LONGEST_GATHERING)) + after


def next_try(now: int, failing_since: int, failures: int, status: int | None, retry_after: int) -> int | None:
    """None turns the subscription off. `failures` counts the one that has just happened."""
    if status == _GONE or now - failing_since >= DAY:
        return None
    return now + max(min(1000 << min(failures, 20), _LONGEST_PAUSE), min(retry_after, DAY))
