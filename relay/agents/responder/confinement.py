"""A coding agent that runs in a copy of what it may read, to which its own mechanism holds it."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout

from relay.agents.responder.ledger import Ledger
from relay.agents.responder.mirror import Copy, Mirror, lay_out
from relay.agents.responder.programs import Invocation, Said, headless_of
from relay.agents.responder.readable import Readable
from relay.client.home import Home
from relay.shared.data_folder import default_data_dir

_SUFFIX = ".copy"


class Confined:
    """Each conversation has the copy under another name, since an agent can read its folder's transcripts."""

    def __init__(self, agent: str, mirror: Mirror) -> None:
        self._agent, self._mirror, self._name = headless_of(agent), mirror, ""

    def invocation(self, conversation: str | None, allow_writes: bool, files: Path | None) -> Invocation:
        self._name, _, own = (conversation or uuid4().hex[:12]).partition(":")
        copy = self._mirror.refreshed(self._name)
        command, variables = self._agent.invocation(own or None, False, files, copy)
        return Invocation(command, {**variables, "PWD": str(copy.project)})

    def said(self, output: str) -> Said:
        said = self._agent.said(output)
        return said._replace(conversation=said.conversation and f"{self._name}:{said.conversation}")


def checked(agents: Iterable[str], allowed: Iterable[Path]) -> Readable:
    """What they may read from this folder, once it is clear that each can be held to that."""
    data = Path(os.environ.get("RELAY_DATA_DIR") or default_data_dir()).expanduser()
    readable = Readable(Path.cwd(), allowed, [Home().folder, data])
    with tempfile.TemporaryDirectory() as folder:
        lay_out(empty := Copy(readable, Path(folder).resolve() / "copy"))
        for agent in dict.fromkeys(agents):
            headless_of(agent).invocation(None, False, None, empty)
    readable.listing()
    return readable


@contextmanager
def confined(agent: str, readable: Readable, ledger: Ledger) -> Iterator[Confined]:
    folder = ledger.files_folder.with_suffix(_SUFFIX)
    _remove_abandoned(folder.parent)
    mirror = Mirror(readable, folder)
    try:
        yield Confined(agent, mirror)
    finally:
        mirror.close()


def _remove_abandoned(folder: Path) -> None:
    """The copies of responders that were killed."""
    for each in folder.glob(f"*{_SUFFIX}"):
        with suppress(Timeout), FileLock(each.with_suffix(".lock"), timeout=0, mode=0o600):
            shutil.rmtree(each, ignore_errors=True)
