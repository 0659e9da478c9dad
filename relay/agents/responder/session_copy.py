"""Answering from a copy of a window's session. A coding agent that can has a module `session_copy`."""

import json
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol, cast

from relay.agents import windows
from relay.agents.responder.adapter import Answer, NotNow, Question, Watch
from relay.agents.responder.mirror import Copy, Mirror
from relay.agents.responder.program_adapter import Program
from relay.agents.responder.programs import Invocation, events, headless_of
from relay.agents.responder.route import Route
from relay.client import Participant

Record = dict[str, Any]
# A read-only turn in the copy of the folder, which goes on with a conversation if it is given one.
ReadOnly = Callable[[str | None], Invocation]

_TOLD = (
    "The session above has ended, and you are a read-only copy of it. Answer from what you learnt there. "
    "Do not go on with its work or its tasks. Its tools for the room are gone, and its files may have "
    "changed: read them by relative paths, in your present folder.\n"
)


class Copier(Protocol):
    def is_saved(self, session: str) -> bool:
        """Whether the agent still has it, and its model said anything in it."""

    def copied(self, session: str, read_only: ReadOnly, copy: Copy) -> AbstractContextManager[Invocation]:
        """A turn with the session's context, and none of its rights or folders. The original is only read."""


def transcript_among(paths: Iterable[Path], answer_mark: bytes) -> Path | None:
    """The latest that holds an answer."""
    found = []
    for path in paths:
        with suppress(OSError), path.open("rb") as lines:
            if any(answer_mark in line for line in lines):
                found.append((path.stat().st_mtime, path))
    return max(found)[1] if found else None


def write_transcript(
    original: Path, path: Path, kept: Callable[[Iterable[Record]], Iterable[Record]]
) -> None:
    """Copy a file of JSON lines through the agent's filter."""
    with path.open("w") as file:
        for record in kept(events(original.read_text("utf-8", "replace"))):
            print(json.dumps(record, separators=(",", ":")), file=file)


class LastSession(Program):
    """Each question gets a new copy, since a window may have gone on with the session meanwhile."""

    def __init__(self, me: Participant, route: Route, mirror: Mirror) -> None:
        super().__init__(headless_of(route.provider), route.model, mirror)
        self._me, self._agent = me, route.provider
        self._copier = cast(Copier, import_module(f"relay.agents.{self._agent}.session_copy"))
        self._run = ExitStack()

    def session(self) -> str | None:
        """One that was opened and closed again with no prompt does not count."""
        for window in windows.every(self._me.home.folder):
            is_own = (window["agent"], window["session_id"]) == (self._agent, self._me.session_id)
            if is_own and self._copier.is_saved(window["session"]):
                return window["session"]
        return None

    def _once(self, question: Question, watch: Watch) -> Answer:
        with self._run:
            told = question._replace(prompt=_TOLD + question.prompt, conversation=None)
            return super()._once(told, watch)._replace(conversation=None)

    def _invocation(
        self, conversation: str | None, allow_writes: bool, files: Path | None, copy: Copy | None
    ) -> Invocation:
        if not (copy and (session := self.session())):
            raise NotNow("its last session is gone", "the agent no longer has it.")
        read_only = partial(super()._invocation, allow_writes=False, files=files, copy=copy)
        return self._run.enter_context(self._copier.copied(session, read_only, copy))
