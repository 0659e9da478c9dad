"""The copy of what a coding agent may read, to which its own mechanism holds it."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from relay.agents.responder.ledger import Ledger
from relay.agents.responder.mirror import Copy, Mirror, lay_out
from relay.agents.responder.readable import Readable
from relay.client.home import Home
from relay.shared.data_folder import default_data_dir

_SUFFIX = ".copy"


def readable_here(allowed: Iterable[Path]) -> Readable:
    data = Path(os.environ.get("RELAY_DATA_DIR") or default_data_dir()).expanduser()
    return Readable(Path.cwd(), allowed, [Home().folder, data])


@contextmanager
def empty_copy(readable: Readable) -> Iterator[Copy]:
    """Enough to see whether an agent can be held to a copy."""
    with tempfile.TemporaryDirectory() as folder:
        lay_out(empty := Copy(readable, Path(folder).resolve() / "copy"))
        yield empty


@contextmanager
def mirrored(readable: Readable, ledger: Ledger) -> Iterator[Mirror]:
    folder = ledger.files_folder.with_suffix(_SUFFIX)
    _remove_abandoned(folder.parent)
    with closing(Mirror(readable, folder)) as mirror:
        yield mirror


def _remove_abandoned(folder: Path) -> None:
    """The copies of responders that were killed."""
    for each in folder.glob(f"*{_SUFFIX}"):
        with suppress(Timeout), FileLock(each.with_suffix(".lock"), timeout=0, mode=0o600):
            shutil.rmtree(each, ignore_errors=True)
