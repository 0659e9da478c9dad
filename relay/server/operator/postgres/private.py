"""The Postgres that a relay runs for itself when it is given no database."""

import fcntl
import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from relay.server.operator.postgres.cluster import Cluster, find_postmaster
from relay.server.settings import Settings
from relay.shared.errors import CommandError

logger = logging.getLogger(__name__)

CLUSTER = "postgres"
_WATCH_SECONDS = 0.25
_OTHER_RELAY_START_SECONDS = 60


class FolderInUse(CommandError):
    """Another process runs the private Postgres of this data folder."""


@contextmanager
def private_postgres(
    data_dir: Path,
    postgres_bin: Path | None = None,
    *,
    on_loss: Callable[[], None] = lambda: None,
    durable: bool = True,
) -> Iterator[str]:
    """Run Postgres in `data_dir` for the length of the block, restart it if it dies, and give its URL.

    If a restart fails, `on_loss` is called from another thread and leaving the block raises the reason.
    """
    data_dir = data_dir.resolve()
    leaving = threading.Event()
    failures: list[CommandError] = []

    def watch() -> None:
        while not leaving.wait(_WATCH_SECONDS):
            try:
                if cluster.is_running():
                    continue
            except OSError:
                # Looking takes a file, and connections may have them all for now.
                continue
            logger.warning("The private Postgres died; starting it again.")
            try:
                with explain_folder_failure(data_dir):
                    cluster.start(leaving)
            except CommandError as failure:
                if not leaving.is_set():
                    failures.append(failure)
                    on_loss()
                return

    with ExitStack() as cleanup:
        with explain_folder_failure(data_dir):
            make_data_folder(data_dir)
            cleanup.enter_context(_locked(data_dir))
            cluster = Cluster(data_dir / CLUSTER, data_dir / "postgres.log", postgres_bin, durable=durable)
            _check_way_in(cluster)
            cleanup.callback(cluster.stop)
            cluster.create_if_missing()
            url = cluster.start(leaving)
        watcher = threading.Thread(target=watch, name="postgres-watcher", daemon=True)
        watcher.start()
        cleanup.callback(watcher.join)
        cleanup.callback(leaving.set)
        yield url
    if failures:
        raise failures[0]


@contextmanager
def reach_database(settings: Settings) -> Iterator[str]:
    """The database's URL for a one-off command, whether it is external, being served, or stopped."""
    if settings.database_url is not None:
        yield settings.database_url.get_secret_value()
        return
    deadline = time.monotonic() + _OTHER_RELAY_START_SECONDS
    with ExitStack() as cleanup:
        while True:
            try:
                url = cleanup.enter_context(private_postgres(settings.data_dir, settings.postgres_bin))
                break
            except FolderInUse:
                with explain_folder_failure(settings.data_dir):
                    postmaster = find_postmaster(settings.data_dir.resolve() / CLUSTER)
                if postmaster and postmaster.ready:
                    url = postmaster.url
                    break
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.1)
        yield url


def make_data_folder(data_dir: Path) -> None:
    """Make the folder. Its mode is ours to set only while it is new or empty; a parent's only if new."""
    # Under root, Postgres's user must be able to pass through, though not to list.
    mode = 0o711 if os.geteuid() == 0 else 0o700
    for folder in reversed((data_dir, *data_dir.parents)):
        if not folder.exists():
            folder.mkdir(exist_ok=True)
            folder.chmod(mode if folder == data_dir else 0o755)
    status = data_dir.stat()
    if not any(data_dir.iterdir()) and status.st_uid == os.geteuid():
        data_dir.chmod(status.st_mode | mode)


@contextmanager
def explain_folder_failure(data_dir: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CommandError(
            f"Cannot use {error.filename or data_dir}: {error.strerror}. "
            "Set RELAY_DATA_DIR to a folder that this user can write to."
        ) from None


@contextmanager
def _locked(data_dir: Path) -> Iterator[None]:
    """Protects the private Postgres from a second relay. The kernel frees it however we exit."""
    lock = os.open(data_dir / "relay.lock", os.O_RDWR | os.O_CREAT, 0o600)
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise FolderInUse(
                f"Another relay is using {data_dir}. Stop it, or set another RELAY_DATA_DIR."
            ) from None
        yield
    finally:
        os.close(lock)


def _check_way_in(cluster: Cluster) -> None:
    if cluster.account.can_enter(cluster.folder.parent):
        return
    closed = next(
        folder for folder in reversed(cluster.folder.parents) if not cluster.account.can_enter(folder)
    )
    raise CommandError(
        f"Postgres refuses to run as root, and its user (uid {cluster.account.uid}) cannot enter {closed}. "
        "Set RELAY_DATA_DIR to a folder it can reach, such as /var/lib/council-relay."
    )
