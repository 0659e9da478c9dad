"""The files that a program is given with a question. They are outside the project, and last for one run."""

import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from relay.agents.responder.adapter import NotNow
from relay.client import Attachment, Busy, FileError, NotFound, Participant, Unreachable
from relay.client.save_file import plain_name

# Enough for one entry's files at the default limit.
_MOST_BYTES = 500 * 2**20
_PATIENCE_SECONDS = 60
# What a shell would need quoted, or an address escaped.
_AWKWARD = re.compile(r"[^A-Za-z0-9._-]")

Saved = dict[Path, Attachment]


class NoFiles(NotNow):
    """Other questions need not wait for this one."""

    def __init__(self, cause: str) -> None:
        super().__init__("the attached files cannot be saved", cause)


@contextmanager
def saved(me: Participant, files: Sequence[Attachment], folder: Path) -> Iterator[Saved]:
    """As many as fit, the first first."""
    # So that trying again does not fill the disk again.
    needed = sum(file.size for file in {(each.entry_id, each.number): each for each in files}.values())
    with suppress(OSError):
        if min(needed, _MOST_BYTES) > shutil.disk_usage(folder.parent).free:
            raise NoFiles(f"{folder.parent} has too little space.")
    try:
        yield _save(me, files, folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _save(me: Participant, files: Iterable[Attachment], folder: Path) -> Saved:
    found: Saved = {}
    for file in files:
        # With its numbers in front, no name is one that an agent obeys, such as AGENTS.md.
        path = folder / plain_name(f"{file.entry_id}-{file.number}-{_AWKWARD.sub('_', file.name)}")
        if path in found or file.size + sum(each.size for each in found.values()) > _MOST_BYTES:
            continue
        try:
            with me.patiently(_PATIENCE_SECONDS), suppress(NotFound):  # Redacted just now.
                me.files.save(file, path, overwrite=True)
                found[path] = file
        except (Busy, FileError, Unreachable) as error:
            raise NoFiles(str(error)) from None
    return found
