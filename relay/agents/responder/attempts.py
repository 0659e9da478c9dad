"""Getting one answer out of a program, with the second tries that are worth making."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from relay.agents.responder import child_process, prompt_text
from relay.agents.responder.programs import Headless, Invocation, Said
from relay.client import Forbidden
from relay.shared.errors import CommandError

_KEPT_CHARACTERS = 16_384


class NoAnswer(Exception):
    """`reason` is for the room, so it holds nothing that the program printed. `output` is for the owner."""

    def __init__(self, reason: str, output: str = "") -> None:
        self.reason, self.output = reason, output


class NotNow(Exception):
    """A fault of this machine's, and not of the question, which waits. `cause` is for the owner."""

    def __init__(self, reason: str, cause: str) -> None:
        self.reason, self.cause = reason, cause


class _Crash(NoAnswer):
    pass


@dataclass
class Attempts:
    program: Headless
    allow_writes: bool
    seconds: int
    variables: Mapping[str, str]
    meanwhile: Callable[[], None]
    files: Path | None

    def __post_init__(self) -> None:
        self._deadline = time.monotonic() + self.seconds

    def resumed(self, prompt: str, conversation: str) -> Said | None:
        """None if the agent cannot go on with it, as when it was deleted or has grown too long."""
        try:
            return self.answer(prompt, conversation)
        except _Crash:
            return None

    def answer(self, prompt: str, conversation: str | None = None) -> Said:
        for _ in range(2):
            said, output = self._once(prompt, conversation)
            if text := prompt_text.postable(said.text):
                return said._replace(text=text)
        raise NoAnswer("its program gave an empty answer twice.", output)

    def _once(self, prompt: str, conversation: str | None) -> tuple[Said, str]:
        try:
            command, variables = self.program.invocation(conversation, self.allow_writes, self.files)
            invocation = Invocation(command, {**variables, **self.variables})
            status, stdout, stderr = child_process.run(invocation, prompt, self._deadline, self.meanwhile)
        except Forbidden:
            raise  # From `meanwhile`: the relay's refusal, and no fault of the program's.
        except (CommandError, OSError) as error:
            raise NotNow("its program cannot be started", str(error)) from None
        output = f"stderr:\n{stderr}\nstdout:\n{stdout[-_KEPT_CHARACTERS:]}\n"
        if status == "late":
            raise NoAnswer(f"its program was stopped after {self.seconds} s.", output)
        if status == "flood":
            raise NoAnswer(f"its program printed more than {child_process.MOST_MEGABYTES} MiB.", output)
        if status:
            how = f"failed with exit status {status}" if status > 0 else f"was killed by signal {-status}"
            raise _Crash(f"its program {how}.", output)
        try:
            said = self.program.said(stdout)
        except (LookupError, TypeError, AttributeError):
            raise NoAnswer("its program's output was not understood.", output) from None
        if said.failed:
            raise _Crash("its program reported an error.", output)
        return said, output
