"""Taking what a name owes, oldest first.

The relay's list of what is owed is the only queue, so a kill loses nothing. Only a question is answered, and
an answer is never a question, so responders cannot keep each other talking.
"""

import shutil
import time
from collections import Counter
from collections.abc import Callable, Collection
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, takewhile
from typing import NoReturn

from relay.agents.responder import prompt_text, question_files
from relay.agents.responder.askers import Asker
from relay.agents.responder.attempts import Attempts, NoAnswer, NotNow
from relay.agents.responder.backlog import Backlog, Delay, owed_in, owes, round_of
from relay.agents.responder.ledger import Conversation, Ledger
from relay.agents.responder.programs import FILES_VARIABLE, Command, Headless
from relay.client import (
    Attachment,
    Conflict,
    Forbidden,
    Invalid,
    Message,
    Participant,
    RelayError,
)

_EARLIER_ENTRIES = 20
_WAIT_SECONDS = 20
# Half of the time for which the relay believes it.
_WORKING_SECONDS = 300
# How long a run goes on after a dismissal.
_LOOK_SECONDS = 2
# After a fault of this machine's. Each pause is twice the one before.
_FIRST_PAUSE, _LONGEST_PAUSE = 1, 60


class _NoFiles(NotNow):
    """Other questions need not wait for this one."""


@dataclass
class Responder:
    me: Participant
    program: Headless
    ledger: Ledger
    # With none, everyone may ask.
    askers: Collection[Asker]
    allow_writes: bool
    per_hour: int
    seconds: int
    log: Callable[[str], None]
    logs_only_declines: bool = False
    _working_until = 0.0
    _next_look = 0.0
    _pause = _FIRST_PAUSE
    # The output of a run that failed on a full disk. Nothing is run until there is room for it.
    _unkept = ""
    _is_unsaved = False
    _last_hindrance = ""
    _passed_over: Counter[int] = field(default_factory=Counter)

    def serve(self) -> NoReturn:
        self.me.notify(self._log)
        try:
            while True:
                with self.me.patiently():
                    unread = self.me.unread("inbox", timeout=_WAIT_SECONDS)
                    self.me.mark_read(each for each in unread.entries if not owes(self.me, each))
                if owed := owed_in(self.me, unread):
                    self._take_next(owed)
                self._save_again()
        except (SystemExit, KeyboardInterrupt):
            with suppress(RelayError):
                self.me.check_in("away")
            raise
        except Forbidden as refusal:
            refusal.add_note(f"{self.me.name} is no longer on call.")
            raise

    def _log(self, line: str, *, is_decline: bool = False) -> None:
        if self.logs_only_declines and not is_decline:
            return
        with suppress(OSError):  # Its disk is full, or its reader has gone.
            self.log(line)

    def _save_again(self) -> None:
        if self.ledger.unsaved:
            self.ledger.save()
        if (error := self.ledger.unsaved) and not self._is_unsaved:
            self._log(f"Its files cannot be written, so it counts its budget in memory: {error.strerror}.")
        self._is_unsaved = bool(error)

    def _take_next(self, owed: list[int]) -> None:
        self._passed_over = Counter({each: self._passed_over[each] for each in owed})
        with self.me.patiently():
            question = self.me.room.entry(min(owed, key=self._passed_over.__getitem__))
        if objection := self._objection(question):
            self._decline(question.entry_id, objection)
        elif not self.ledger.spend(self.per_hour):
            self._wait_for_budget()
        else:
            try:
                self._take(question)
                self._pause, self._last_hindrance = _FIRST_PAUSE, ""
            except NotNow as fault:
                self.ledger.refund()
                if isinstance(fault, _NoFiles):
                    self._passed_over[question.entry_id] += 1
                    if not all(self._passed_over.values()):
                        return
                self._wait(Delay(fault.reason), self._pause, f"{fault.reason}: {fault.cause}")
                self._pause = min(2 * self._pause, _LONGEST_PAUSE)

    def _wait_for_budget(self) -> None:
        reason = f"its budget of {self.per_hour} an hour is used up"
        turn = partial(self.ledger.turn, self.per_hour)
        seconds = min(turn(0) - time.time(), _WAIT_SECONDS)
        self._wait(Delay(reason, turn), seconds, f"{reason} until {prompt_text.minute(turn(0))}")

    def _wait(self, delay: Delay, seconds: float, hindrance: str) -> None:
        """Tell those who have not been told, and pause until it is time or something new has come."""
        if hindrance != self._last_hindrance:
            self._last_hindrance = hindrance
            self._log(f"Questions wait, because {hindrance}")
        Backlog(self.me, self._objection, self._decline, self._log).tell(delay)
        with self.me.patiently():
            self.me.unread("addressed", limit=1, timeout=max(0, seconds))

    def _take(self, question: Message) -> None:
        entry_id = question.entry_id
        self._check_disk(self._unkept)
        self._working_until = 0
        try:
            with ExitStack() as stack:
                files = self._hand_out(question, stack)
                self._log(f"#{entry_id} from {question.author_display_name}")
                answer = self._answer(question, files)
            self._log(f"#{entry_id} {self._reply(entry_id, answer)}")
        except NoAnswer as failure:
            # On a full disk, that is the likely cause of a failure.
            self._check_disk(failure.output)
            self._decline(entry_id, failure.reason, has_output=bool(failure.output))

    def _check_disk(self, output: str) -> None:
        self._unkept = output if output and not self.ledger.keep_failure(output) else ""
        if self._unkept:
            raise NotNow("its disk is full", f"{self.ledger.failure_path} cannot be written.")

    def _hand_out(self, question: Message, stack: ExitStack) -> question_files.Saved:
        files, folder = self._files(question), self.ledger.files_folder
        reason = "the attached files cannot be saved"
        # So that trying again does not fill the disk again.
        needed = sum(file.size for file in {(each.entry_id, each.number): each for each in files}.values())
        with suppress(OSError):
            if min(needed, question_files.MOST_BYTES) > shutil.disk_usage(folder.parent).free:
                raise _NoFiles(reason, f"{folder.parent} has too little space.")
        try:
            return stack.enter_context(question_files.saved(self.me, files, folder))
        except NoAnswer as failure:
            raise _NoFiles(reason, failure.output.strip()) from None

    def _may_ask(self, entry: Message) -> bool:
        return not self.askers or any(each.wrote(entry) for each in self.askers)

    def _objection(self, question: Message) -> str | None:
        if not self._may_ask(question):
            return "it answers only those whom its owner has named."
        return "the question was removed." if question.redacted else None

    def _files(self, question: Message) -> list[Attachment]:
        """The question's, and then the thread's, since a follow-up is often about those."""
        with self.me.patiently():
            files = self.me.files.of(question.entry_id)
        return files + [file for each in reversed(self._earlier(question, 0)) for file in each.attachments]

    def _answer(self, question: Message, files: question_files.Saved) -> str:
        thread_id, round = question.thread_id, round_of(self.me, question)
        variables = {
            "COUNCIL_ENTRY_ID": str(question.entry_id),
            "COUNCIL_THREAD_ID": str(thread_id),
            "COUNCIL_FROM": question.author_display_name,
        }
        folder = self.ledger.files_folder if files else None
        if folder:
            variables[FILES_VARIABLE] = str(folder)
        writes = self.allow_writes and not (round and round.reconsider)
        # A council's next step may be waiting, so a run that changes nothing ends when its own step does.
        is_droppable = round and round.council_id and not (writes or isinstance(self.program, Command))
        meanwhile = partial(self._keep_in_touch, question.entry_id if is_droppable else None)
        attempts = Attempts(self.program, writes, self.seconds, variables, meanwhile, folder)
        if isinstance(self.program, Command):
            # A revisit only points to the round's question.
            first = (
                [each for each in self._earlier(question, 0) if each.entry_id == thread_id] if round else []
            )
            text = "\n\n".join(each.content for each in [*first, question])
            return attempts.answer(text.removesuffix("\n") + "\n").text
        known = None if round and round.sealed else self.ledger.conversation(thread_id)
        prompt = partial(self._prompt, question, writes, files)
        said = attempts.resumed(prompt(known.through), known.id) if known else None
        said = said or attempts.answer(prompt(0))
        reached = Conversation(said.conversation, question.entry_id) if said.conversation else None
        self.ledger.remember(thread_id, reached)
        return said.text

    def _prompt(self, question: Message, writes: bool, files: question_files.Saved, after: int) -> str:
        return prompt_text.prompt(self.me.name, question, self._earlier(question, after), writes, files)

    def _earlier(self, question: Message, after: int) -> list[Message]:
        """What a conversation that has had the thread up to `after` lacks. Only askers have a say in it."""
        thread_id = question.thread_id
        if question.entry_id == thread_id:
            return []

        def is_wanted(entry: Message) -> bool:
            is_own = entry.author_session_id == self.me.session_id
            return not entry.redacted and (not after if is_own else self._may_ask(entry))

        with self.me.patiently():
            new = takewhile(lambda each: each.entry_id > after, self.me.room.latest(thread_id=thread_id))
            between = (each for each in new if thread_id < each.entry_id < question.entry_id)
            latest = [*islice(filter(is_wanted, between), _EARLIER_ENTRIES)]
            first = [] if after else [self.me.room.entry(thread_id)]
        return [*filter(is_wanted, first), *reversed(latest)]

    def _keep_in_touch(self, while_owed: int | None) -> None:
        """Show that it is working. A refusal, as after a dismissal, ends the run, and an outage does not."""
        try:
            if time.monotonic() >= self._working_until:
                self._working_until = time.monotonic() + _WORKING_SECONDS
                self.me.check_in("working")
            elif time.monotonic() >= self._next_look:
                self.me.unread("addressed", limit=1)
                if while_owed and not self._is_owed(while_owed):
                    raise NoAnswer("its step closed first.")
            else:
                return
        except Forbidden:
            raise
        except RelayError:
            pass
        self._next_look = time.monotonic() + _LOOK_SECONDS

    def _is_owed(self, entry_id: int) -> bool:
        return owes(self.me, self.me.room.entry(entry_id))

    def _reply(self, entry_id: int, text: str) -> str:
        with self.me.patiently():
            if not self._is_owed(entry_id):
                return "was no longer open, so its answer was dropped"
            try:
                self.me.reply(entry_id, text, key=_key(entry_id))
            except (Conflict, Invalid) as refusal:
                raise NoAnswer("the relay refused its answer.", f"{refusal}\n") from None
        return "answered"

    def _decline(self, entry_id: int, why: str, has_output: bool = False) -> None:
        reason = f"{self.me.name} is on call, but {why}"
        with self.me.patiently():
            try:
                self.me.decline(entry_id, reason, key=_key(entry_id))
            except Conflict:
                if not self._is_owed(entry_id):
                    self._log(f"#{entry_id} was already settled")
                    return
                self.me.decline(entry_id, reason)  # The key was spent on something else.
        see = f" See {self.ledger.failure_path}" if has_output else ""
        self._log(f"#{entry_id} declined: {why}{see}", is_decline=True)


def _key(entry_id: int) -> str:
    """One for a reply and a refusal, so that the relay stores only the first of what two lives send."""
    return f"answer-{entry_id}"
