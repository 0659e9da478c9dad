"""What went wrong in a history, counted with no I/O."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple


class Message(NamedTuple):
    entry_id: int
    content: str


@dataclass
class History:
    """One room, in which every content is unique and every reader should see every entry."""

    writers: list[list[Message]]
    """What each writer had acknowledged. It sent a message only after the one before was."""
    readers: list[list[Message]]
    """What each reader was given as it followed its cursor to the end."""
    log: list[Message]
    """The room, read from its start when all was over."""


class Counts(NamedTuple):
    acknowledged: int = 0
    lost: int = 0
    duplicated: int = 0
    reordered: int = 0
    skipped: int = 0


def check(*histories):
    return Counts(*map(sum, zip(*map(_check_room, histories), strict=True)))


def _check_room(history):
    log = set(history.log)
    promised = {message for messages in (*history.writers, *history.readers) for message in messages}
    readings = [history.log, *history.readers]
    return Counts(
        acknowledged=sum(map(len, history.writers)),
        lost=len(promised - log),
        duplicated=sum(map(_repeats, readings)),
        reordered=sum(map(_steps_back, [*readings, *history.writers])),
        skipped=sum(len(log - set(messages)) for messages in history.readers),
    )


def _repeats(messages):
    return len(messages) - len({message.content for message in messages})


def _steps_back(messages):
    """A message that comes again is a duplicate, so only its first place counts."""
    return sum(later.entry_id <= earlier.entry_id for earlier, later in pairwise(dict.fromkeys(messages)))
