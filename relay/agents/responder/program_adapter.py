"""The adapter for whatever is a program: a coding agent, a command or an ACP agent."""

import time
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from relay.agents.responder import child_process
from relay.agents.responder.adapter import Answer, Failure, Forgotten, Kind, NotNow, Question, Usage, Watch
from relay.agents.responder.mirror import Copy, Mirror
from relay.agents.responder.programs import Headless, Invocation, Said
from relay.client import Forbidden
from relay.shared.errors import CommandError

# In seconds, for a program that does not retry a rate limit itself.
_PAUSES = (2, 5)


@dataclass
class Program:
    headless: Headless
    model: str | None = None
    # With one, it runs in a copy, and never writes.
    mirror: Mirror | None = None
    has_tools = True

    def most_bytes(self) -> None:
        return None

    def check_starts(self, allow_writes: bool, copy: Copy | None = None) -> None:
        self._invocation(None, allow_writes, None, copy)

    def check(self) -> None:
        self.check_starts(True)
        if check := getattr(self.headless, "check", None):
            check(self.model)

    def answer(self, question: Question, watch: Watch) -> Answer:
        gives_up = not getattr(self.headless, "RETRIES_RATE_LIMIT", True)
        # One that writes may have done half of its work.
        pauses, spent = [*_PAUSES] if gives_up and not question.allow_writes else [], Usage()
        while True:
            try:
                answer = self._once(question, watch)
                return answer._replace(usage=spent.plus(answer.usage))
            except Failure as failure:
                spent = failure.usage = spent.plus(failure.usage)
                if failure.kind != Kind.RATE_LIMITED or not pauses:
                    raise
            until = time.monotonic() + pauses.pop(0)
            while time.monotonic() < until:
                watch.tick()
                time.sleep(0.1)

    def _once(self, question: Question, watch: Watch) -> Answer:
        conversation, name, copy = question.conversation, "", None
        try:
            if self.mirror:
                # Each conversation has the copy under another name, since an agent can read its transcripts.
                name, _, conversation = (conversation or uuid4().hex[:12]).partition(":")
                copy = self.mirror.refreshed(name)
            writes = question.allow_writes and not copy
            command, variables = self._invocation(conversation or None, writes, question.files, copy)
            folder = {"PWD": str(copy.project)} if copy else {}
            invocation = Invocation(command, {**variables, **folder, **question.variables})
            finished = child_process.run(invocation, question.prompt, watch, self._failure)
        except Forbidden:
            raise  # From `watch`: the relay's refusal, and no fault of the program's.
        except (CommandError, OSError) as error:
            raise NotNow("its program cannot be started", str(error)) from None
        stdout, stderr = finished.stdout[-child_process.TAIL :], finished.stderr
        output = f"stderr:\n{stderr}\nstdout:\n{stdout}\n"
        try:
            said = self._said(finished, is_resumed=bool(conversation))
        except Failure as failure:
            failure.detail += f"\n{output}"
            raise
        return Answer(
            said.text, said.usage, said.conversation and f"{name}:" * bool(name) + said.conversation, output
        )

    def _invocation(
        self, conversation: str | None, allow_writes: bool, files: Path | None, copy: Copy | None
    ) -> Invocation:
        if self.model:
            return self.headless.invocation(conversation, allow_writes, files, copy, model=self.model)
        return self.headless.invocation(conversation, allow_writes, files, copy)

    def _failure(self, stdout: str, stderr: str, ended: bool = False) -> Failure | None:
        recognise = getattr(self.headless, "failure", None)
        return recognise(stdout[-child_process.TAIL :], stderr, ended) if recognise else None

    def _check_model(self, said: Said, stdout: str) -> None:
        was_replaced = getattr(self.headless, "was_replaced", None)
        if self.model and was_replaced and was_replaced(self.model, stdout):
            advice = f"{said.usage.model} answered in place of {self.model}. Name a model that it offers you."
            reason = "another model answered in place of the one that was named."
            raise Failure(Kind.OTHER, advice, reason=reason, usage=said.usage)

    def _said(self, finished: child_process.Finished, is_resumed: bool) -> Said:
        status, stdout, stderr = finished
        try:
            said = self.headless.said(stdout)
        except (LookupError, TypeError, AttributeError):
            said = None
        if said and status == 0 and not said.failed and said.text.strip():
            self._check_model(said, stdout)
            return said
        failure = status if isinstance(status, Failure) else self._failure(stdout, stderr, ended=True)
        if not failure and isinstance(status, int) and status:
            how = f"failed with exit status {status}" if status > 0 else f"was killed by signal {-status}"
            failure = Failure(Kind.OTHER, reason=f"its program {how}.")
        if not failure:
            if not said:
                raise Failure(Kind.OTHER, reason="its program's output was not understood.")
            if not said.failed:
                return said
            failure = Failure(Kind.OTHER, reason="its program reported an error.")
        if said and not any(failure.usage):
            failure.usage = said.usage
        has_crashed = failure.kind == Kind.OTHER and failure is not status
        if is_resumed and (has_crashed or failure.kind == Kind.TOO_LONG):
            raise Forgotten(failure.kind, failure.detail, reason=failure.reason, usage=failure.usage)
        raise failure
