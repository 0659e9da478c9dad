"""The responder of a connected name, which answers from its last session while it has no window.

The name's marker and tasks are the windows'. So it marks nothing as read, and what it does not answer waits.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import NoReturn, cast

from relay.agents import hand_over, window_names, windows
from relay.agents.responder import prompt_text
from relay.agents.responder.backlog import Backlog, Delay
from relay.agents.responder.responder import Responder
from relay.agents.responder.run_watch import RunWatch
from relay.agents.responder.session_copy import LastSession
from relay.agents.responder.turn import Turn
from relay.client import Forbidden, Message, NotFound, RelayError, Round
from relay.shared.task_standing import gives_work

_MOST_QUESTIONS = 10_000
_HOLD_SECONDS = 10
_LOOK_SECONDS = 0.5


class _HandedOver(Exception):
    """A window has the name."""


@dataclass
class Recall(Responder):
    _tag = ""
    # The questions that it would answer, and those of them whose askers know that they wait.
    _questions: list[Message] = field(default_factory=list)
    _told: set[int] = field(default_factory=set)

    def serve(self) -> NoReturn:
        self.me.notify(self._log)
        try:
            while True:
                try:
                    self._answer_or_wait()
                except _HandedOver:
                    self._stand_back()
                self._save_again()
        except (SystemExit, KeyboardInterrupt):
            with suppress(RelayError, _HandedOver), self.me.guarded(self._without_window):
                self.me.check_in("away")
            raise
        except Forbidden as refusal:
            refusal.add_note(f"{self.me.name} is no longer on call.")
            raise

    def _has_window(self) -> bool:
        own = (
            each for each in windows.every(self.me.home.folder) if each["session_id"] == self.me.session_id
        )
        return any(map(window_names.is_running, own))

    @contextmanager
    def _without_window(self) -> Iterator[None]:
        """Around each call to the relay. A run makes one every few seconds, and so ends soon."""
        with hand_over.lock(self.me.home.folder, self.me.session_id):
            if self._has_window():
                raise _HandedOver
            yield

    def _stand_back(self) -> None:
        self._log(f"A window has the name {self.me.name}, and answers from now on.")
        while self._has_window():
            time.sleep(_LOOK_SECONDS)
        self._log("That window has closed.")

    def _answer_or_wait(self) -> None:
        me, has_session = self.me, cast(LastSession, self.adapter).session() is not None
        with me.guarded(self._without_window):
            with me.patiently():
                owed = me.unread("owed", limit=_MOST_QUESTIONS).entries if has_session else ()
                self._questions = [each for each in owed if self._may_ask(each) and not gives_work(each.json)]
                if has_session:
                    me.check_in("copy")
            if self._questions:
                self._take_next([each.entry_id for each in self._questions])
                return
        self._pause_for_news(_HOLD_SECONDS)

    def _answer(self, question: Message, turn: Turn) -> str:
        text = super()._answer(question, turn)
        with self.me.patiently(), suppress(NotFound):
            self.me.tasks.get(question.thread_id)
            # In a task's thread, a reply that began with TAKE or FINISH would move the task.
            return prompt_text.postable(f"From a read-only copy of my last session:\n\n{text}")
        return text

    def _prompt(
        self, question: Message, round: Round | None, writes: bool, watch: RunWatch, after: int
    ) -> Callable[[str], str]:
        watch.attention = "copy"
        return super()._prompt(question, round, writes, watch, after)

    def _pause_for_news(self, seconds: float) -> None:
        """A wait that declares nothing, since a window may open during it."""
        path = f"/relay/v1/rooms/{self.me.room.room_id}/participants/{self.me.session_id}/news"
        known, headers = self._tag, {"Prefer": f"wait={int(min(seconds, _HOLD_SECONDS))}"}
        with suppress(RelayError):  # The next call meets the same.
            self._tag = self.me.connection.call("GET", path, query={"known": known}, headers=headers)["tag"]
        if self._tag == known:
            time.sleep(_LOOK_SECONDS)

    def _wait(self, delay: Delay, seconds: float, hindrance: str) -> None:
        self._note_hindrance(hindrance)
        with self.me.patiently():
            Backlog(self.me, self._objection, self._decline, self._log).tell_of(
                {each.entry_id: each for each in self._questions if each.entry_id not in self._told},
                [each.entry_id for each in self._questions],
                delay,
            )
        self._told = {each.entry_id for each in self._questions}
        until, known = time.monotonic() + seconds, None
        while (left := until - time.monotonic()) > 0 and known in (None, self._tag):
            known = self._tag
            self._pause_for_news(left)
