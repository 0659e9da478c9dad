"""What a participant was let down in, found with no I/O. A message is known by its text."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Account:
    """One participant's run."""

    shown: set[str] = field(default_factory=set)
    """What reached its user: a terminal, a program's loop, or a model that had not cancelled the call."""
    owed: set[str] = field(default_factory=set)
    """The questions that it was asked and did not answer."""
    meant: Counter[str] = field(default_factory=Counter)
    """What it set out to write, however many tries that took."""

    pinged: set[str] = field(default_factory=set)
    """This and the rest are read when all is over."""
    unread: set[str] = field(default_factory=set)
    listed: set[str] = field(default_factory=set)
    stored: Counter[str] = field(default_factory=Counter)


def wrongs(account):
    found = {
        "swallowed": account.pinged - account.shown - account.unread,
        "unlisted": account.owed - account.listed,
        "dropped": (account.meant - account.stored).elements(),
        "doubled": (account.stored - account.meant).elements(),
    }
    return sorted(f"{kind}: {text}" for kind, texts in found.items() for text in texts)
