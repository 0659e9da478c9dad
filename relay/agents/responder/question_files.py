"""The files that a program is given with a question. They are outside the project, and last for one run."""

import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from relay.agents.responder.attempts import NoAnswer
from relay.client import Attachment, Busy, FileError, NotFound, Participant, Unreachable
from relay.client.save_file import plain_name

# Enough for one entry's files at the default limit.
MOST_BYTES = 500 * 2**20
_PATIENCE_SECONDS = 60
# What a shell would need quoted, or an address escaped.
_AWKWARD = re.compile(r"[^A-Za-z0-9._-]")

Saved = dict[Path, Attachment]


@contextmanager
def saved(me: Participant, files: Iterable[Attachment], folder: Path) -> Iterator[Saved]:
    """As many as fit, the first first."""
    try:
        yield _save(me, files, folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _save(me: Participant, files: Iterable[Attachment], folder: Path) -> Saved:
    found: Saved = {}
    for file in files:
        # With its numbers in front, no name is one that an agent obeys, such as AGENTS.md.
        path = folder / plain_name(f"{file.entry_id}-{file.number}-{_AWKWARD.sub('_', file.name)}")
        if path in found or file.size + sum(each.size for each in found.values()) > MOST_BYTES:
            continue
        try:
            with me.patiently(_PATIENCE_SECONDS), suppress(NotFound):  # Redacted just now.
                me.files.save(file, path, overwrite=True)
                found[path] = file
        except (Busy, FileError, Unreachable) as error:
            raise NoAnswer("the attached files could not be saved.", f"{error}\n") from None
    return found
