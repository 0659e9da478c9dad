"""Calls made at fixed times whatever became of the ones before, with a count of those that fail."""

import asyncio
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
        self.requests, began = 0, time.monotonic()

        async def repeat(at, period, step, arguments):
            while at < seconds:
                await asyncio.sleep(began + at - time.monotonic())
                tasks.create_task(step(began + at, *arguments))
                at += period

        async with asyncio.TaskGroup() as tasks:
            for each in self._repeated:
                tasks.create_task(repeat(*each))
                # Starting thousands at once would make the first ones late.
                await asyncio.sleep(0)
            await asyncio.sleep(began + seconds - time.monotonic())

    async def call(self, line, request, *, held_seconds=0):
        """The body of a success, or None."""
        self.requests += 1
        try:
            async with asyncio.timeout(held_seconds + GIVES_UP_SECONDS):
                status, _, body = await line.send(request)
        except (OSError, EOFError) as error:
            status = type(error).__name__
        if status == 200:
            return body
        self.errors[status] += 1
        return None
