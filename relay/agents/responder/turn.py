"""Putting one question to an adapter: in its conversation, with its files, and in parts if need be."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from relay.agents.responder import file_text, prompt_text
from relay.agents.responder.adapter import Answer, Failure, Forgotten, Kind, Question
from relay.agents.responder.attempts import Attempts
from relay.agents.responder.file_text import Part
from relay.agents.responder.ledger import Conversation
from relay.agents.responder.question_files import Saved
from relay.client import Round
from relay.shared.answer_marks import part_heading

# A model's limit is often learnt only from its refusal. Each try has half as much of the files.
_MOST_TRIES = 4


@dataclass
class Turn:
    attempts: Attempts
    # All but its prompt.
    question: Question
    # For a conversation that has had the thread up to an entry: the prompt, given the files' text.
    prompt: Callable[[int], Callable[[str], str]]
    files: Saved
    is_command: bool
    round: Round | None
    not_shown: Sequence[str] = ()

    def answer(self, known: Conversation | None) -> Answer:
        if known:
            with suppress(Forgotten):
                return self._within_limit(known.id, known.through)
        return self._within_limit(None, 0)

    def _within_limit(self, conversation: str | None, after: int) -> Answer:
        prompt, room = self.prompt(after), file_text.PROMPT_BYTES
        if most := self.attempts.adapter.most_bytes():
            room = min(room, most - len(prompt("").encode()))
        for tries_left in reversed(range(_MOST_TRIES)):
            parts = self._parts(room)
            try:
                return self._joined(parts, partial(self._ask, prompt, conversation))
            except Failure as failure:
                room = len(parts[0].text.encode()) // 2
                may_retry = failure.kind == Kind.TOO_LONG and tries_left and not conversation
                if not may_retry or self._parts(room) == parts:
                    raise
        raise AssertionError

    def _parts(self, room: int) -> list[Part]:
        is_step = self.round and self.round.council_id
        if not self.attempts.adapter.has_tools:
            # Several answers in one would hide a chair's move, and be no single recommendation.
            may_split = not is_step or (self.round and self.round.sealed)
            return file_text.without_tools(self.files, room, file_text.MOST_PARTS if may_split else 1)
        if is_step:
            # A council counts on every member having seen them.
            return [file_text.with_tools(self.files, room, is_agent=not self.is_command)]
        return [Part("" if self.is_command else file_text.paths(self.files), ())]

    def _ask(self, prompt: Callable[[str], str], conversation: str | None, part: Part) -> Answer:
        return self.attempts.answer(
            self.question._replace(prompt=prompt(part.text), conversation=conversation)
        )

    def _joined(self, parts: Sequence[Part], ask: Callable[[Part], Answer]) -> Answer:
        """If a later part fails, what the earlier ones found is kept."""
        answers = [ask(parts[0])]
        with suppress(Failure):
            for part in parts[1:]:
                answers.append(ask(part))
        self.not_shown = parts[len(answers) - 1].not_shown
        if len(parts) == 1:
            return answers[0]
        texts = (f"{part_heading(number, len(parts))}\n{each.text}" for number, each in enumerate(answers, 1))
        return Answer(prompt_text.postable("\n\n".join(texts)))
