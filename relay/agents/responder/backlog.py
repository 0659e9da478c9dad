"""The questions that must wait, and telling their askers.

A question that has been read has been told of, so the relay's marker remembers that across restarts. A notice
pings its asker and asks nothing: it is no answer, and no responder takes it up.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from relay.agents.responder import prompt_text
from relay.client import Forbidden, Message, NotFound, Participant, Refused, Round, Unread
from relay.shared.errors import Code

_MOST_QUESTIONS = 10_000


class Delay(NamedTuple):
    reason: str
    # When the question with so many ahead of it can be taken. None if nobody knows.
    turn: Callable[[int], float] | None = None


def owes(me: Participant, entry: Message) -> bool:
    return any(each.session_id == me.session_id and each.is_open for each in entry.replies)


def corrected(entry: Message) -> int | None:
    """If it is a person's correction, the question of the step that was open."""
    return entry.event.entry_id if entry.event and entry.event.type == "council.corrected" else None


def owed_in(me: Participant, unread: Unread) -> list[int]:
    """Oldest first. `unread.owed` alone may be only the beginning."""
    return sorted({*unread.owed, *(each.entry_id for each in unread.entries if owes(me, each))})


def round_of(me: Participant, question: Message) -> Round | None:
    with me.patiently(), suppress(NotFound):
        round = me.rounds.get(question.thread_id)
        return round if round.entry_id == question.entry_id else None
    return None


@dataclass
class Backlog:
    me: Participant
    # Why a question is never to be answered, if it is not.
    objection: Callable[[Message], str | None]
    decline: Callable[[int, str], None]
    log: Callable[[str], None]

    def tell(self, delay: Delay) -> None:
        """Give each asker one notice for all its unread questions, and decline those that wait in vain."""
        me = self.me
        with me.patiently():
            unread = me.unread("addressed", limit=_MOST_QUESTIONS).entries
            new = {each.entry_id: each for each in unread if owes(me, each)}
            queue = {*new, *owed_in(me, me.unread("inbox", limit=_MOST_QUESTIONS))} if new else set()
            self.tell_of(new, queue, delay)
            me.mark_read(unread)

    def tell_of(self, new: Mapping[int, Message], queue: Iterable[int], delay: Delay) -> None:
        by_asker: dict[str, list[prompt_text.Waiting]] = defaultdict(list)
        ahead = 0
        for entry_id in sorted(queue):
            if question := new.get(entry_id):
                if not (waiting := self._kept(question, delay, ahead)):
                    continue
                by_asker[question.author_session_id].append(waiting)
            ahead += 1
        for asker, questions in by_asker.items():
            self._notify(asker, questions, delay.reason)

    def _kept(self, question: Message, delay: Delay, ahead: int) -> prompt_text.Waiting | None:
        turn, round = delay.turn(ahead) if delay.turn else None, round_of(self.me, question)
        objection = self.objection(question)
        if round and not objection:
            if turn is None and round.council_id:
                objection = f"{delay.reason}, and a council cannot wait for that."
            elif (turn or time.time()) * 1000 >= round.deadline_at:
                objection = f"{delay.reason} until after this round's deadline."
        if objection:
            self.decline(question.entry_id, objection)
            return None
        # In a round's thread, what a member writes is its answer.
        return prompt_text.Waiting(question.entry_id, None if round else question.thread_id, turn)

    def _notify(self, asker: str, questions: Sequence[prompt_text.Waiting], reason: str) -> None:
        last = questions[-1]
        text = prompt_text.notice(self.me.name, reason, questions)
        try:
            self.me.post(text, asker, thread=last.thread_id, key=f"waits-{last.entry_id}")
        except Forbidden:
            raise
        except Refused as refusal:
            # A conflict means that an earlier life sent it, and was killed before it marked the questions.
            if refusal.code != Code.CONFLICT:
                self.log(f"#{last.entry_id} waits, and its asker could not be told: {refusal}")
        else:
            self.log(f"#{last.entry_id} waits, and its asker was told")
