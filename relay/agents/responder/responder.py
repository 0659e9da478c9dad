"""Taking what a name owes, oldest first.

The relay's list of what is owed is the only queue, so a kill loses nothing. Only a question is answered, and
an answer is never a question, so responders cannot keep each other talking.
"""

import time
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, takewhile
from typing import NoReturn, cast

from relay.agents.responder import prompt_text, question_files
from relay.agents.responder.adapter import Adapter, Failure, Kind, NotNow, Question
from relay.agents.responder.askers import Asker
from relay.agents.responder.attempts import Attempts
from relay.agents.responder.backlog import Backlog, Delay, corrected, owed_in, owes, round_of
from relay.agents.responder.ledger import Conversation, Ledger
from relay.agents.responder.pins import ShownPins
from relay.agents.responder.programs import FILES_VARIABLE
from relay.agents.responder.run_watch import Closed, Corrected, RunWatch
from relay.agents.responder.turn import Turn
from relay.client import (
    Attachment,
    Conflict,
    Forbidden,
    Invalid,
    Message,
    Participant,
    RelayError,
    Round,
    Unread,
)
from relay.shared import usage as reported
from relay.shared.task_standing import gives_work

_EARLIER_ENTRIES = 20
_WAIT_SECONDS = 20
# After a fault of this machine's. Each pause is twice the one before.
_FIRST_PAUSE, _LONGEST_PAUSE = 1, 60
# For which a question waits for a rate limit to pass.
_LIMITED_SECONDS = 600


@dataclass
class Responder:
    me: Participant
    adapter: Adapter
    ledger: Ledger
    # With none, everyone may ask.
    askers: Collection[Asker]
    allow_writes: bool
    per_hour: int
    seconds: int
    log: Callable[[str], None]
    logs_only_declines: bool = False
    # The owner's own command is given the question's bare text.
    is_command: bool = False
    # Told when it begins to queue for its model's host, and when its turn comes.
    on_queue: Callable[[bool], None] = lambda is_queued: None
    _pause = _FIRST_PAUSE
    # The output of a run that failed on a full disk. Nothing is run until there is room for it.
    _unkept = ""
    _is_unsaved = False
    _last_hindrance = ""
    _passed_over: Counter[int] = field(default_factory=Counter)
    _pins: ShownPins = field(default_factory=ShownPins)
    _limited_since: float | None = None

    def serve(self) -> NoReturn:
        self.me.notify(self._log)
        try:
            while True:
                with self.me.patiently():
                    unread = self.me.unread("inbox", timeout=_WAIT_SECONDS)
                    owed = self._owed(unread)
                    # A correction stays unread, so that the run for its step finds it.
                    self.me.mark_read(
                        each
                        for each in unread.entries
                        if not (owes(self.me, each) or corrected(each) in owed)
                    )
                if owed:
                    self._take_next(owed)
                self._save_again()
        except (SystemExit, KeyboardInterrupt):
            with suppress(RelayError):
                self.me.check_in("away")
            raise
        except Forbidden as refusal:
            refusal.add_note(f"{self.me.name} is no longer on call.")
            raise

    def _owed(self, unread: Unread) -> list[int]:
        return owed_in(self.me, unread)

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
                if isinstance(fault, question_files.NoFiles):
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
        self._note_hindrance(hindrance)
        Backlog(self.me, self._objection, self._decline, self._log).tell(delay)
        with self.me.patiently():
            self.me.unread("addressed", limit=1, timeout=max(0, seconds))

    def _note_hindrance(self, hindrance: str) -> None:
        if hindrance != self._last_hindrance:
            self._last_hindrance = hindrance
            self._log(f"Questions wait, because {hindrance}")

    def _take(self, question: Message) -> None:
        entry_id, round = question.entry_id, round_of(self.me, question)
        self._check_disk(self._unkept)
        writes = self.allow_writes and not (round and round.reconsider)
        # A council's next step may be waiting, so a run that changes nothing ends when its own step does.
        is_droppable = bool(round and round.council_id) and not (writes or self.is_command)
        # Whoever cancels or reassigns a task wants the work to stop, its writes above all.
        is_droppable = is_droppable or gives_work(question.json)
        with question_files.saved(self.me, self._files(question), self.ledger.files_folder) as files:
            if gives_work(question.json) and not self._take_task(question):
                return
            self._log(f"#{entry_id} from {question.author_display_name}")
            watch = RunWatch(self.me, question, round, self.seconds, is_droppable, self.on_queue)
            attempts = Attempts(self.adapter, watch)
            turn = Turn(
                attempts,
                self._question(question, writes, bool(files)),
                partial(self._prompt, question, round, writes, watch),
                files,
                self.is_command,
                round,
            )
            try:
                self._log(f"#{entry_id} {self._reply(entry_id, self._answer(question, turn), turn)}")
                self._limited_since = None
            except Closed:
                why = "its step closed first" if round else "its task was taken back"
                self._log(f"#{entry_id} was dropped, because {why}")
            except Failure as failure:
                # On a full disk, that is the likely cause of a failure.
                self._check_disk(failure.detail)
                if failure.kind == Kind.RATE_LIMITED and not (round or writes):
                    self._wait_for_limit(failure)
                self._decline(entry_id, failure.reason, failure, _report(attempts))

    def _take_task(self, offer: Message) -> bool:
        """The offer stays owed, so a restart finds it again, and the answer to it is the task's result."""
        try:
            with self.me.patiently():
                self.me.tasks.take(offer.thread_id, as_question=True)
        except Conflict:
            self.ledger.refund()
            self._decline(offer.entry_id, "it could not take the task.")
            return False
        return True

    def _wait_for_limit(self, failure: Failure) -> None:
        """It passes by itself. Any other failure needs its owner, so the asker had better know at once."""
        self._limited_since = self._limited_since or time.monotonic()
        if time.monotonic() - self._limited_since < _LIMITED_SECONDS:
            self._pause = _LONGEST_PAUSE
            raise NotNow(failure.reason.removesuffix("."), f"see {self.ledger.failure_path}")

    def _check_disk(self, output: str) -> None:
        self._unkept = output if output and not self.ledger.keep_failure(output) else ""
        if self._unkept:
            raise NotNow("its disk is full", f"{self.ledger.failure_path} cannot be written.")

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

    def _question(self, question: Message, writes: bool, has_files: bool) -> Question:
        variables = {
            "COUNCIL_ENTRY_ID": str(question.entry_id),
            "COUNCIL_THREAD_ID": str(question.thread_id),
            "COUNCIL_FROM": question.author_display_name,
        }
        folder = self.ledger.files_folder if has_files else None
        if folder:
            variables[FILES_VARIABLE] = str(folder)
        return Question("", folder, None, writes, variables)

    def _answer(self, question: Message, turn: Turn) -> str:
        round = turn.round
        known = None if round and round.sealed else self.ledger.conversation(question.thread_id)
        while True:
            try:
                answer = turn.answer(known)
                break
            except Corrected:
                self._log(f"#{question.entry_id} starts again, with a person's correction")
        reached = Conversation(answer.conversation, question.entry_id) if answer.conversation else None
        self.ledger.remember(question.thread_id, reached)
        self._pins.note_answered(question.thread_id)
        # Only a council's brief would say so.
        if turn.not_shown and not (round and round.council_id):
            return prompt_text.postable(answer.text, f"\n\n[It was not shown: {_listed(turn.not_shown)}]")
        return answer.text

    def _prompt(
        self, question: Message, round: Round | None, writes: bool, watch: RunWatch, after: int
    ) -> Callable[[str], str]:
        if not self.is_command:
            reader = prompt_text.Reader(self.me.name, self.me.session_id, self.adapter.has_tools, writes)
            earlier = self._earlier(question, after)
            pins = self._pins.new_to(self.me, self.askers, question.thread_id, is_fresh=not after)
            return partial(prompt_text.prompt, reader, question, earlier, watch.corrections, pins=pins)
        # A revisit only points to the round's question.
        first = (
            [each for each in self._earlier(question, 0) if each.entry_id == question.thread_id]
            if round
            else []
        )
        return partial(prompt_text.bare, [*first, question], watch.corrections)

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

    def _is_owed(self, entry_id: int) -> bool:
        return owes(self.me, self.me.room.entry(entry_id))

    def _reply(self, entry_id: int, text: str, turn: Turn) -> str:
        with self.me.patiently():
            if not self._is_owed(entry_id):
                return "was no longer open, so its answer was dropped"
            usage, not_shown = _report(turn.attempts), _listed(turn.not_shown)
            try:
                self.me.reply(entry_id, text, usage=usage, not_shown=not_shown, key=_key(entry_id))
            except (Conflict, Invalid) as refusal:
                raise Failure(Kind.OTHER, f"\n{refusal}\n", reason="the relay refused its answer.") from None
        return "answered"

    def _decline(
        self, entry_id: int, why: str, failure: Failure | None = None, usage: reported.Usage | None = None
    ) -> None:
        # The relay has words for each kind.
        reason = "" if failure and failure.is_plain else f"{self.me.name} is on call, but {why}"
        kind: reported.Failure | None = failure.kind.value if failure else None
        decline = partial(self.me.decline, entry_id, reason, failure=kind, usage=usage)
        with self.me.patiently():
            try:
                decline(key=_key(entry_id))
            except Conflict:
                if not self._is_owed(entry_id):
                    self._log(f"#{entry_id} was already settled")
                    return
                decline()  # The key was spent on something else.
        if failure and failure.detail:
            why = " ".join(filter(None, [why, failure.advice, f"See {self.ledger.failure_path}"]))
        self._log(f"#{entry_id} declined: {why}", is_decline=True)


def _report(attempts: Attempts) -> reported.Usage:
    """What a program reports may be anything, and must not get its answer refused."""
    model, *_ = usage = attempts.usage
    numbers = {
        name: value
        for name, value in usage._asdict().items()
        if type(value) in ((int,) if name.endswith("tokens") else (int, float)) and 0 <= value < 10**9
    }
    named = {"model": _one_line(str(model), reported.MODEL_CHARACTERS)} if model else {}
    return cast(reported.Usage, named | numbers)


def _listed(not_shown: Sequence[str]) -> str:
    return _one_line("; ".join(not_shown), reported.NOT_SHOWN_CHARACTERS)


def _one_line(text: str, most: int) -> str:
    line = "".join(each if each.isprintable() else " " for each in text).strip()
    return line if len(line) <= most else f"{line[: most - 1]}…"


def _key(entry_id: int) -> str:
    """One for a reply and a refusal, so that the relay stores only the first of what two lives send."""
    return f"answer-{entry_id}"
