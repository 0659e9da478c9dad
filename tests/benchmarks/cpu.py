"""Processor time of whole trees of processes, such as a relay's or Postgres's."""

from contextlib import suppress

import psutil


def _own_and_reaped(process):
    times = process.cpu_times()
    return times.user + times.system + times.children_user + times.children_system


def seconds(*servers):
    """All that these processes and their descendants have used so far, living or not.

    The time of one that has ended passes to its parent. So parents are read first, and if a child has gone
    by its turn, all are read again.
    """
    while True:
        roots = [psutil.Process(server.pid) for server in servers]
        with suppress(psutil.NoSuchProcess):
            trees = [each for root in roots for each in (root, *root.children(recursive=True))]
            return sum(map(_own_and_reaped, trees))
