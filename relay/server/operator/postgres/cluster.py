"""One Postgres data directory and the server process on it."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import psutil

from relay.server.operator.postgres.account import postgres_account
from relay.server.operator.postgres.programs import find_programs
from relay.server.platform.db.disk import WAL_FILE_BYTES
from relay.shared.errors import CommandError

_USER = "relay"
_PORT = 5432  # It only names the socket file: nothing listens on TCP.
_SOCKET_FOLDER_BYTES = 88  # A socket's path is at most 103 bytes on macOS, with its file name.
_SPARE_SOCKET_FOLDER = "/tmp/council-relay-socket-"
_OLD_BACKENDS_SECONDS = 20
_STOP_SECONDS = 60
_POLL_SECONDS = 0.02
_SERVER_SETTINGS = {
    "listen_addresses": "",
    "port": _PORT,
    "unix_socket_permissions": "0700",
    "fsync": "on",
    "max_connections": 300,
    # Left to the kernel, the pages that a large purge dirties go to disk in bursts, and commits wait behind.
    "backend_flush_after": "256kB",
    # An error's statement and detail can quote a row.
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
    # On a small disk they are frequent on purpose.
    "checkpoint_warning": 0,
}


@dataclass(frozen=True)
class Postmaster:
    """A live server, as its `postmaster.pid` describes it."""

    process: psutil.Process
    socket_folder: Path
    ready: bool

    @property
    def url(self) -> str:
        host = quote(str(self.socket_folder), safe="")
        return f"postgresql://{_USER}@/postgres?host={host}&port={_PORT}&sslmode=disable"


def find_postmaster(folder: Path) -> Postmaster | None:
    """The server running on `folder`. The file outlives a crash, and its pid may since be another's."""
    try:
        lines = os.fsdecode((folder / "postmaster.pid").read_bytes()).split("\n") + [""] * 8
        process = psutil.Process(int(lines[0]))
        if _is_alive(process) and process.name().startswith("postgres") and _works_in(process, folder):
            return Postmaster(process, Path(lines[4]), lines[7].strip() == "ready")
    except (FileNotFoundError, ValueError, psutil.Error):
        pass
    return None


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _works_in(process: psutil.Process, folder: Path) -> bool:
    try:
        return folder.samefile(process.cwd())
    except psutil.AccessDenied:
        # Root in a container may not read another user's working directory.
        return str(folder) in process.cmdline()


class Cluster:
    """Its user holds the data folder's lock, so no other relay starts or stops this server."""

    def __init__(self, folder: Path, log: Path, postgres_bin: Path | None, *, durable: bool = True) -> None:
        """Unless `durable`, it never waits for the disk, so a power cut may ruin it."""
        self.folder = folder
        self.account = postgres_account(folder)
        self._log = log
        self._postgres_bin = postgres_bin
        self._durable = durable
        self._socket_folder: Path | None = None
        self._child: subprocess.Popen[bytes] | None = None
        self._process: psutil.Process | None = None

    def start(self, cancelled: threading.Event) -> str:
        """Take over the running server or start one, and return its URL once it accepts connections."""
        while not cancelled.is_set() and (leftover := find_postmaster(self.folder)):
            self._process = leftover.process
            if leftover.ready:
                self._socket_folder = leftover.socket_folder
                return leftover.url
            cancelled.wait(_POLL_SECONDS)

        programs = find_programs(self.account, self._major_version(), self._postgres_bin)
        deadline = time.monotonic() + _OLD_BACKENDS_SECONDS
        while not cancelled.is_set():
            log_start = self._spawn(programs)
            while self.is_running() and not cancelled.wait(_POLL_SECONDS):
                if (postmaster := find_postmaster(self.folder)) and postmaster.ready:
                    return postmaster.url
            with self._log.open("rb") as log:
                log.seek(log_start)
                reason = _failure(log.read().decode(errors="replace"))
            if shutil.disk_usage(self.folder).free < WAL_FILE_BYTES:
                reason = (
                    "its disk is full. Enlarge it, or free some space, but delete none of Postgres's files"
                )
            # The backends of a killed server take a moment to notice and leave.
            if "pre-existing shared memory" not in reason or time.monotonic() > deadline:
                raise CommandError(f"The private Postgres did not start: {reason}. See {self._log}.")
            cancelled.wait(0.2)
        raise CommandError("The private Postgres was stopped while it started.")

    def is_running(self) -> bool:
        if self._child is not None and self._child.poll() is not None:
            self._child = None
        return self._process is not None and _is_alive(self._process)

    def stop(self) -> None:
        # A fast shutdown first; the immediate one loses nothing either, but the next start replays the log.
        for request in (signal.SIGINT, signal.SIGQUIT):
            if self._process is not None and self.is_running():
                with suppress(psutil.NoSuchProcess):
                    self._process.send_signal(request)
            deadline = time.monotonic() + _STOP_SECONDS
            while self.is_running() and time.monotonic() < deadline:
                time.sleep(_POLL_SECONDS)
        if str(self._socket_folder).startswith(_SPARE_SOCKET_FOLDER):
            shutil.rmtree(str(self._socket_folder), ignore_errors=True)

    def create_if_missing(self) -> None:
        """Build the directory aside and rename it, so that an interrupted start leaves no half of one."""
        if self.folder.exists() and any(self.folder.iterdir()):
            return
        programs = find_programs(self.account, None, self._postgres_bin)
        for unfinished in self.folder.parent.glob(".initdb-*"):
            shutil.rmtree(unfinished, ignore_errors=True)
        draft = Path(tempfile.mkdtemp(prefix=".initdb-", dir=self.folder.parent))
        self.account.own(draft)
        # The C locale sorts alike under every build of Postgres, so an index survives a change of programs.
        options = ["--encoding=UTF8", "--locale=C", "--auth-local=trust", "--auth-host=reject"]
        options += [] if self._durable else ["--no-sync"]
        done = self.account.run(programs / "initdb", "--pgdata", draft, "--username", _USER, *options)
        if done.returncode != 0:
            shutil.rmtree(draft, ignore_errors=True)
            raise CommandError(f"Cannot create a database in {self.folder}: {_failure(done.stdout)}.")
        draft.rename(self.folder)
        parent = os.open(self.folder.parent, os.O_RDONLY)
        try:
            os.fsync(parent)
        finally:
            os.close(parent)

    def _major_version(self) -> int:
        try:
            return int((self.folder / "PG_VERSION").read_text())
        except (FileNotFoundError, ValueError):
            raise CommandError(
                f"{self.folder} is not a Postgres data directory. Move it, or set another RELAY_DATA_DIR."
            ) from None

    def _spawn(self, programs: Path) -> int:
        """Start the server, and return where its part of the log begins."""
        sockets = self._prepare_socket_folder()
        # No server is alive here, but Postgres would take a zombie or a reused pid for one. Its check of
        # shared memory still keeps it off the data until the last old backend has gone.
        (self.folder / "postmaster.pid").unlink(missing_ok=True)
        (sockets / f".s.PGSQL.{_PORT}.lock").unlink(missing_ok=True)
        settings = _SERVER_SETTINGS | {"unix_socket_directories": sockets}
        settings |= {} if self._durable else {"fsync": "off"}
        arguments = [f"--{name}={value}" for name, value in settings.items()]
        self._log.touch(mode=0o600)
        with self._log.open("ab") as log:
            log_start = log.tell()
            self._child = self.account.start(programs / "postgres", "-D", self.folder, *arguments, output=log)
        self._process = psutil.Process(self._child.pid)
        return log_start

    def _prepare_socket_folder(self) -> Path:
        """A folder that only the server's user can enter. A restart keeps it: workers hold the URL."""
        if self._socket_folder is None:
            # Postgres and asyncpg both read a comma as the end of a folder's name.
            plain = re.fullmatch(r"[ -~]+", str(self.folder)) and "," not in str(self.folder)
            if plain and len(str(self.folder)) <= _SOCKET_FOLDER_BYTES:
                self._socket_folder = self.folder
            else:
                spare = Path(_SPARE_SOCKET_FOLDER)
                self._socket_folder = Path(tempfile.mkdtemp(prefix=spare.name, dir=spare.parent))
                self.account.own(self._socket_folder)
        return self._socket_folder


def _failure(output: str) -> str:
    """The line of a Postgres program's output that says why it gave up."""
    fatal = re.search(r"(?:FATAL|PANIC|error): +(.+)", output)
    return (fatal[1] if fatal else output.strip().rpartition("\n")[2] or "it gave no reason").rstrip(".")
