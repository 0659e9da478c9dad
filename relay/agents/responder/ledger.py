"""What a responder keeps across restarts, in one file that only the holder of its lock touches.

While the file cannot be written, as on a full disk, it is kept in memory.
"""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from relay.agents import hand_over, hourly_budget, state_files
from relay.client import HomeError, Participant, given_key
from relay.client.home import Home
from relay.shared.errors import CommandError

_MOST_THREADS = 1000
_NO_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Conversation(NamedTuple):
    # The agent's own.
    id: str
    # The thread's last entry that it was given.
    through: int


class Ledger:
    def __init__(self, path: Path, program: str) -> None:
        """A conversation may keep its folder and rights, so those of another `program` are forgotten."""
        self._path, self._program = path, program
        self.unsaved: OSError | None = None
        self.failure_path = path.with_suffix(".failure.txt")
        self.files_folder = path.with_suffix(".files").resolve()
        try:
            saved = state_files.read(path) or {"taken": [], "askers": {}, "program": program, "threads": {}}
            self._taken = [float(each) for each in saved["taken"]]
            self.askers = {typed: (machine, name) for typed, (machine, name) in saved["askers"].items()}
            threads = saved["threads"] if saved["program"] == program else {}
            self._threads = {int(thread): Conversation(*each) for thread, each in threads.items()}
        except (ValueError, LookupError, TypeError, AttributeError):
            raise CommandError(f"{path} is damaged. Delete it, and each thread starts afresh.") from None

    def save(self) -> None:
        kept = {"taken": self._taken, "askers": self.askers, "threads": self._threads}
        try:
            state_files.write(self._path, {"program": self._program, **kept})
            self.unsaved = None
        except OSError as error:
            self.unsaved = error

    def bind(self, typed: str, asker: tuple[str, str | None]) -> None:
        """This must be saved, or a namesake could take the asker's place at the next start."""
        self.askers[typed] = asker
        self.save()
        if self.unsaved:
            raise CommandError(f"--from cannot be saved in {self._path}: {self.unsaved.strerror}.")

    def spend(self, per_hour: int) -> bool:
        """Count a question, if the budget has room for one."""
        has_room = hourly_budget.spend(self._taken, per_hour)
        self.save()
        return has_room

    def refund(self) -> None:
        """The last question could not be started."""
        self._taken.pop()
        self.save()

    def turn(self, per_hour: int, ahead: int) -> float:
        return hourly_budget.turn(self._taken, per_hour, ahead)

    def conversation(self, thread_id: int) -> Conversation | None:
        return self._threads.get(thread_id)

    def remember(self, thread_id: int, conversation: Conversation | None) -> None:
        self._threads.pop(thread_id, None)
        if conversation:
            self._threads[thread_id] = conversation
        self._threads = dict([*self._threads.items()][-_MOST_THREADS:])
        self.save()

    def keep_failure(self, output: str) -> bool:
        """It may hold messages or secrets, so it goes to neither room nor log. False if the disk is full."""
        try:
            _make_folders(self.failure_path.parent)
            handle = os.open(self.failure_path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
            with os.fdopen(handle, "wb") as file:
                file.write(output.encode(errors="replace"))
        except OSError as error:
            return error.errno not in _NO_SPACE
        return True


class InUse(CommandError):
    pass


def _folder(home: Home) -> Path:
    return state_files.folder(home.folder) / "on-call"


def _make_folders(folder: Path) -> None:
    for each in (folder.parent.parent, folder.parent, folder):
        each.mkdir(mode=0o700, parents=True, exist_ok=True)


@contextmanager
def home_for_key() -> Iterator[None]:
    """A container with RELAY_KEY may have no home to write in. It then has one for as long as it runs."""
    with ExitStack() as stack:
        try:
            if given_key.is_set():
                Home().check_writable()
        except HomeError:
            folder = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
            os.environ["RELAY_HOME"] = folder
        yield


@contextmanager
def held(me: Participant, program: str) -> Iterator[Ledger]:
    folder = _folder(me.home)
    try:
        _make_folders(folder)
        lock = FileLock(folder / f"{me.session_id}.lock", mode=0o600).acquire(timeout=0)
    except Timeout:
        raise InUse(
            f"{me.name} is already on call in {me.room.name}. Stop that `relay agent`, or give another name."
        ) from None
    except OSError as error:
        raise CommandError(f"Cannot write in {folder}: {error.strerror}.") from None
    with lock:
        ledger = Ledger(folder / f"{me.session_id}.json", program)
        # A run that was killed, or is a thread that ends with its command, leaves its files.
        shutil.rmtree(ledger.files_folder, ignore_errors=True)
        try:
            yield ledger
        finally:
            shutil.rmtree(ledger.files_folder, ignore_errors=True)


@contextmanager
def held_once(me: Participant, program: str) -> Iterator[Ledger]:
    """For a session that never comes back. Only a failure is kept, and not in a home that is thrown away."""
    with held(me, program) as ledger:
        ledger.failure_path = _folder(Home()) / f"{me.name}.failure.txt"
        try:
            yield ledger
        finally:
            for suffix in ("json", "lock"):
                with suppress(OSError):
                    (_folder(me.home) / f"{me.session_id}.{suffix}").unlink()


def check_is_free(me: Participant) -> None:
    """The responder of a name that is connected already gives way to its windows."""
    if not hand_over.setups_of(me):
        with held(me, ""):
            pass
