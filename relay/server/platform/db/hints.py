"""Telling every worker that a room has changed. A hint only says to look again, and may be lost.

A transaction that notifies holds a database-wide lock until its commit is on disk, which would make rooms
wait for each other. So hints are sent after the commit, in the same round trip.
"""

from contextvars import ContextVar

CHANNEL = "council_relay"

# As a room or as a topic, it means them all.
EVERY = "*"
LOG = "log"
CHANGES = "changes"
ROSTER = "roster"

# A notification holds 8,000 bytes.
_MOST_TOPICS = 512

Hints = dict[str, set[str]]

_noted: ContextVar[Hints] = ContextVar("hints")


def inbox_of(session_id: str) -> str:
    """The topic of a session's inbox. Two that share it only cost each other a look."""
    return session_id[-8:]


def collect() -> Hints:
    """Begin a transaction's hints."""
    noted: Hints = {}
    _noted.set(noted)
    return noted


def note(room_id: str, *topics: str) -> None:
    """Rooms and topics become SQL text, so they are only ever ids and the constants above."""
    if (noted := _noted.get(None)) is not None:
        noted.setdefault(room_id, set()).update(topics)


def as_statements(noted: Hints) -> str:
    return "".join(
        f"; NOTIFY {CHANNEL}, '{room_id} {' '.join(topics) if len(topics) <= _MOST_TOPICS else EVERY}'"
        for room_id, topics in noted.items()
    )


def read(payload: str) -> tuple[str, list[str]]:
    room_id, *topics = payload.split(" ")
    return room_id, topics
