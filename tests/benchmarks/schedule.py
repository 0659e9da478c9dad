"""Calls made at fixed times whatever became of the ones before, with a count of those that fail."""

import asyncio
import heapq
import random
import time
from collections import Counter

GIVES_UP_SECONDS = 5


def milliseconds_since(due):
    return (time.monotonic() - due) * 1000


class Schedule:
    def __init__(self):
        self.requests, self.errors = 0, Counter()
        self._repeated, self._phases = [], random.Random(1)

    def every(self, period, step, *arguments, phase=None):
        """`step` is given the time when it was due, then the arguments."""
        first = period * (self._phases.random() if phase is None else phase)
        self._repeated.append((first, period, step, arguments))

    async def run(self, seconds):
        """Return when the time is up and every step has ended."""
        coming = [(first, index) for index, (first, *_) in enumerate(self._repeated)]
        heapq.heapify(coming)
        self.requests, began = 0, time.monotonic()
        async with asyncio.TaskGroup() as tasks:
            while coming[0][0] < seconds:
                at, index = coming[0]
                if (early := began + at - time.monotonic()) > 0:
                    # The loop's timers count whole milliseconds, and it would spin through a shorter wait.
                    await asyncio.sleep(max(early, 0.001))
                    continue
                _, period, step, arguments = self._repeated[index]
                tasks.create_task(step(began + at, *arguments))
                heapq.heapreplace(coming, (at + period, index))
            await asyncio.sleep(began + seconds - time.monotonic())

    async def call(self, line, request, *, held_seconds=0):
        """The body of a success, or None."""
        self.requests += 1
        try:
            status, _, body = await line.send(request, held_seconds + GIVES_UP_SECONDS)
        except (OSError, EOFError) as error:
            status = type(error).__name__
        if status == 200:
            return body
        self.errors[status] += 1
        return None
