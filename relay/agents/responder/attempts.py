"""Getting one answer out of an adapter, in time, with the second try that is worth making."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from relay.agents.responder import prompt_text
from relay.agents.responder.adapter import Adapter, Answer, Failure, Kind, Question, Usage


class Clock:
    """A `Watch` that only keeps time. It stands still in a queue."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._start, self._limit = seconds, time.monotonic(), seconds
        self._queued_at: float | None = None

    @property
    def is_queued(self) -> bool:
        return self._queued_at is not None

    @property
    def elapsed(self) -> float:
        return (self._queued_at or time.monotonic()) - self._start

    def start_over(self) -> None:
        self._limit = self.elapsed + self._seconds

    def tick(self) -> None:
        if self.elapsed >= self._limit:
            raise Failure(Kind.TIMED_OUT, reason=f"it was stopped after {self._seconds:g} s.")

    @contextmanager
    def queued(self) -> Iterator[None]:
        self._queued_at = since = time.monotonic()
        try:
            yield
        finally:
            self._start += time.monotonic() - since
            self._queued_at = None


@dataclass
class Attempts:
    """All the tries at one question."""

    adapter: Adapter
    clock: Clock
    _spent: Usage = field(default_factory=Usage)

    @property
    def usage(self) -> Usage:
        return self._spent._replace(seconds=round(self.clock.elapsed, 1))

    def answer(self, question: Question) -> Answer:
        for _ in range(2):
            try:
                answer = self.adapter.answer(question, self.clock)
            except Failure as failure:
                self._spent = self._spent.plus(failure.usage)
                raise
            self._spent = self._spent.plus(answer.usage)
            if text := prompt_text.postable(answer.text):
                return answer._replace(text=text)
        raise Failure(
            Kind.OTHER, answer.output and f"\n{answer.output}", reason="it gave an empty answer twice."
        )
