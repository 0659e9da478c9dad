"""Keeping in touch with the relay while a question is being answered."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal

from relay.agents.responder.attempts import Clock
from relay.agents.responder.backlog import corrected, owes
from relay.client import Forbidden, Message, Participant, RelayError, Round

# Half of the time for which the relay believes it.
_WORKING_SECONDS = 300
# How long a run goes on after a dismissal.
_LOOK_SECONDS = 2
# Later corrections reach it in the next step.
_MOST_RESTARTS = 3
_MOST_UNREAD = 100


class Closed(Exception):
    """The step no longer waits for this answer."""


class Corrected(Exception):
    """The run is to start again, with the corrections."""


class RunWatch(Clock):
    """A refusal, as after a dismissal, ends the run, and an outage does not."""

    attention: Literal["working", "copy"] = "working"

    def __init__(
        self,
        me: Participant,
        question: Message,
        round: Round | None,
        seconds: int,
        is_droppable: bool,
        on_queue: Callable[[bool], None],
    ) -> None:
        super().__init__(seconds)
        self._me, self._entry_id, self._round = me, question.entry_id, round
        self._is_droppable, self._on_queue = is_droppable, on_queue
        self._working_until = self._next_look = self._next_delay = 0.0
        self._restarts = 0
        self.corrections: list[Message] = []
        if round and round.council_id:
            with me.patiently():
                self.corrections = self._corrections()

    def tick(self) -> None:
        super().tick()
        now = time.monotonic()
        if self.is_queued and self._round and now >= self._next_delay:
            self._next_delay = now + self._round.deadline_seconds / 3
            self._delay_deadline()
        if now < self._next_look:
            return
        with _despite_outage():
            if now >= self._working_until:
                self._working_until = now + _WORKING_SECONDS
                self._me.check_in(self.attention)
            else:
                self._look()
        self._next_look = time.monotonic() + _LOOK_SECONDS

    @contextmanager
    def queued(self) -> Iterator[None]:
        self._on_queue(True)
        try:
            with super().queued():
                yield
        finally:
            self._on_queue(False)
        self._delay_deadline()

    def _look(self) -> None:
        corrections = self._corrections()
        if self._is_droppable and not owes(self._me, self._me.room.entry(self._entry_id)):
            raise Closed
        # Only a new correction restarts it, and each has the whole time again.
        known = {each.entry_id for each in self.corrections}
        if (new := [each for each in corrections if each.entry_id not in known]) and (
            self._restarts < _MOST_RESTARTS
        ):
            self.corrections += new
            self._restarts += 1
            self.start_over()
            self._delay_deadline()
            raise Corrected

    def _corrections(self) -> list[Message]:
        is_step = self._round and self._round.council_id
        unread = self._me.unread("addressed", limit=_MOST_UNREAD if is_step else 1).entries
        return [each for each in unread if corrected(each) == self._entry_id and not each.redacted]

    def _delay_deadline(self) -> None:
        if self._round:
            with _despite_outage():
                self._me.councils.queued(self._entry_id)


@contextmanager
def _despite_outage() -> Iterator[None]:
    try:
        yield
    except Forbidden:
        raise
    except RelayError:
        pass
