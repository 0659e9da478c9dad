from typing import NotRequired

from relay.entries.schemas import Entry
from relay.shapes import Id


class NamedEntry(Entry):
    """An entry with its author's session title, as it was then, and machine. The relay has no machine."""

    author_title: str
    author_machine_id: NotRequired[Id]
    author_machine_name: NotRequired[str]
    redacted: NotRequired[bool]
