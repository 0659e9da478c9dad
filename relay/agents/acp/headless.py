"""An agent that speaks the Agent Client Protocol, made headless by running it under `turn`."""

import sys
from collections.abc import Sequence

from relay.agents.responder.programs import Invocation, NotReadOnly, Said, events, located


class AcpAgent:
    def __init__(self, words: Sequence[str]) -> None:
        self._words = words

    def invocation(
        self, conversation: str | None, allow_writes: bool, *_: object, **__: object
    ) -> Invocation:
        if not allow_writes:
            raise NotReadOnly("An ACP agent can read and write anywhere without asking its client.")
        turn = [sys.executable, "-P", "-m", "relay.agents.acp.turn", conversation or ""]
        return Invocation([*turn, located(self._words[0]), *self._words[1:]])

    def said(self, output: str) -> Said:
        return Said(**[*events(output)][-1])
