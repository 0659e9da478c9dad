"""Making a command safe to type again after it was killed, or gave up on the relay.

A command saves its idempotency key, and holds a lock on it while it runs. The same command takes over a key
whose lock is free. So one that was killed is stored once, and those that run side by side are each stored.
"""

import hashlib
import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

import typer

from relay.cli.output import warn
from relay.cli.participant.actor import command
from relay.client import (
    Busy,
    Council,
    HomeError,
    Participant,
    Question,
    Refused,
    RelayError,
    Round,
    Unreachable,
)
from relay.client.files import Copy, Source
from relay.shared.errors import Code, CommandError

T = TypeVar("T")
Asked = TypeVar("Asked", Question, Round, Council)

# After this long, the same words are a new message, unless they are a question that is still open.
_KEPT_SECONDS = 3600
# The longest deadline.
_OPEN_SECONDS = 7 * 86_400


class Attempt:
    """What one command sends. Its record in `state.json` has the key, its time, its files' hashes and:

    `asked`: it is a question, which the relay stored. `told`: the command ended by itself, as on a timeout.
    """

    def __init__(self, me: Participant, digest: str, files: Sequence[Copy]) -> None:
        self.files = files
        self._me, self._digest = me, digest
        self._lock = ExitStack()
        self._begin()

    def send(self, write: Callable[[str], T]) -> T:
        """Call `write` with the key."""
        stored = self._write(write)
        if self._is_repeat:
            warn("relay: This repeats a command that did not finish, so it is stored only once.")
        return stored

    def ask(self, write: Callable[[str], Asked]) -> Asked:
        """As `send`, but a first question that was cancelled, or is old and has ended, is asked anew."""
        stored = self._write(write)
        is_old = self.record.get("told") or self.record["at"] < time.time() - _KEPT_SECONDS
        if self.record.get("asked") and _has_ended(stored) and (is_old or _was_cancelled(stored)):
            noted = {name: value for name, value in self.record.items() if name not in ("asked", "told")}
            self.forget()
            self._begin()
            self.note(**noted | self.record)
            return self.ask(write)
        if self._is_repeat:
            anew = " It has ended: run this once more to ask anew." * _has_ended(stored)
            warn(f"relay: This rejoins a command that did not finish, so it is stored only once.{anew}")
        self.note(asked=True, told=False)
        return stored

    def note(self, **facts: object) -> None:
        self.record |= facts
        with self._records() as records:
            records[self._slot] = self.record

    def forget(self) -> None:
        with self._records() as records:
            self.release()
            self._drop(records, self._slot)

    def release(self) -> None:
        self._lock.close()

    def _write(self, write: Callable[[str], T]) -> T:
        try:
            return write(self.record["fields"]["idempotency_key"])
        except (Refused, Unreachable) as error:
            if self._shows_nothing_is_stored(error):
                self.forget()
            elif self._is_kept:
                error.add_note("It may have been posted. Run the same command again: it is stored only once.")
            else:
                check = command(self._me, "read --last 5")
                error.add_note(f"It may have been posted. Check {check} before you repeat it.")
            raise

    def _shows_nothing_is_stored(self, error: RelayError) -> bool:
        if not isinstance(error, Refused) or isinstance(error, Busy) or error.status >= 500:
            return False
        # Files are uploaded, and may find no room, before the relay looks for the key.
        return not (self._is_repeat and self.files and error.code == Code.CAPACITY)

    def _begin(self) -> None:
        key = str(uuid4())
        self._slot, self._is_repeat, self._is_kept = f"{self._digest}-{key}", False, False
        hashes = [each.sha256 for each in self.files]
        self.record: dict[str, Any] = {"fields": {"idempotency_key": key}, "at": time.time(), "files": hashes}
        with suppress(HomeError):
            with self._me.home.changing() as state:
                records = state.unconfirmed_of(self._me.session_id)
                for slot in [slot for slot, record in records.items() if _has_lapsed(record)]:
                    self._drop(records, slot)
                same = [slot for slot in records if slot.startswith(self._digest)]
                same = [slot for slot in same if records[slot].get("files", hashes) == hashes]
                self._slot = next(slot for slot in [*same, self._slot] if self._take(slot))
                self._is_repeat = self._is_kept = self._slot in records
                self.record = records.setdefault(self._slot, self.record)
            self._is_kept = True

    def _take(self, slot: str) -> bool:
        from relay.client.file_lock import FileLock, Timeout

        try:
            self._lock.enter_context(FileLock(self._lock_file(slot), timeout=0, mode=0o600))
        except Timeout:
            return False
        return True

    def _drop(self, records: dict[str, Any], slot: str) -> None:
        records.pop(slot, None)
        with suppress(OSError):
            self._lock_file(slot).unlink()

    def _lock_file(self, slot: str) -> Path:
        return self._me.home.folder / f"{slot}.sending"

    @contextmanager
    def _records(self) -> Iterator[dict[str, Any]]:
        """Locks are taken and removed only within this. If the home cannot be written, changes are lost."""
        with suppress(HomeError), ExitStack() as stack:
            records: dict[str, Any] = {}
            with suppress(HomeError):
                records = stack.enter_context(self._me.home.changing()).unconfirmed_of(self._me.session_id)
            yield records


def _has_ended(asked: Question | Round | Council) -> bool:
    return not asked.is_open if isinstance(asked, Question) else asked.has_ended


def _was_cancelled(asked: Question | Round | Council) -> bool:
    if isinstance(asked, Round):
        return all(seat.skipped for seat in asked.members)
    return isinstance(asked, Council) and asked.cancelled


def _has_lapsed(record: Any) -> bool:
    if not isinstance(record, dict):
        return True
    return bool(record["at"] < time.time() - (_OPEN_SECONDS if record.get("asked") else _KEPT_SECONDS))


def _as_saved(typed: Sequence[object], paths: Sequence[str]) -> Sequence[object]:
    """How `state.json` spells a command. It is hashed and never sent, and must not change."""
    match typed:
        case ["post", content, None, to, *rest]:
            return ["post", content, "coordination" if to else "informational", to, *rest, *paths]
        case ["round" | "council" as action, dict(terms), *rest]:
            blanks = {"deadline_seconds": 600, "max_revisits": 1}
            terms = {key: blanks.get(key) if value is None else value for key, value in terms.items()}
            if action == "council":
                return [action, terms | {"attach": paths}, *rest]
            return [action, terms, *rest, *paths]
    return [*typed, *paths]


@contextmanager
def once(me: Participant, *typed: object, attach: Sequence[Source] = ()) -> Iterator[Attempt]:
    """Around all of a command, with its wait and its printing. Files count by what they hold."""
    with me.files.copies(attach) as files:
        said = _as_saved(typed, [each if isinstance(each, str) else "-" for each in attach])
        attempt = Attempt(me, hashlib.sha256(json.dumps(said).encode()).hexdigest(), files)
        try:
            yield attempt
        except (typer.Exit, CommandError) as end:
            if attempt.record.get("asked") and not isinstance(end, RelayError):
                attempt.note(told=True)
            raise
        else:
            # Until its user has been told, a command that is killed will be typed again.
            with suppress(OSError):
                print(end="", flush=True)
            attempt.forget()
        finally:
            attempt.release()
