"""Taking part in a room from Python. docs/use/python.md shows how."""

from importlib import import_module
from typing import TYPE_CHECKING

from relay.client.errors import (
    Busy,
    Conflict,
    FileError,
    FileExists,
    Forbidden,
    HomeError,
    Invalid,
    InvalidRecipient,
    Misconfigured,
    NotFound,
    Refused,
    RelayError,
    TimedOut,
    Unreachable,
)

if TYPE_CHECKING:
    from relay.client.participant import Participant
    from relay.client.shapes import (
        Attachment,
        Council,
        Decision,
        Entry,
        Finding,
        Hit,
        Message,
        Question,
        Recipient,
        Round,
        Session,
        Task,
        Unread,
    )
    from relay.shared.usage import Failure, Usage

__all__ = [
    "Attachment",
    "Busy",
    "Conflict",
    "Council",
    "Decision",
    "Entry",
    "Failure",
    "FileError",
    "FileExists",
    "Finding",
    "Forbidden",
    "Hit",
    "HomeError",
    "Invalid",
    "InvalidRecipient",
    "Message",
    "Misconfigured",
    "NotFound",
    "Participant",
    "Question",
    "Recipient",
    "Refused",
    "RelayError",
    "Round",
    "Session",
    "Task",
    "TimedOut",
    "Unreachable",
    "Unread",
    "Usage",
]


def __getattr__(name: str) -> object:
    """The rest is loaded on first use, because an agent's hook needs only a connection."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = {"Participant": "client.participant", "Failure": "shared.usage", "Usage": "shared.usage"}
    return getattr(import_module(f"relay.{home.get(name, 'client.shapes')}"), name)
