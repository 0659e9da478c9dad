"""Keeping the garbage collector's pauses out of polls."""

import gc


def calm_collector() -> None:
    """Call it after start-up. What that made is never looked at again, and collections become rare."""
    gc.freeze()
    gc.set_threshold(10_000)
