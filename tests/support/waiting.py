"""Waiting for what the relay does in the background."""

import time


def wait_until(condition, timeout=20, pause=0.1):
    """Return the first true value of `condition()`, or fail when `timeout` seconds have passed."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still false after {timeout} s"
        time.sleep(pause)
    return result
