from typing import Annotated

from pydantic import Field

from relay.server.access.presence.schemas import AuthorDisplayName
from relay.server.platform.shapes import Answer, EntryId, Id, Natural

PINS_PER_ROOM = 20
PIN_CHARACTERS = 500


class Pin(Answer):
    pin_id: Annotated[EntryId, Field(description="A later pin's is greater.")]
    entry_id: EntryId
    thread_id: EntryId
    text: Annotated[str, Field(description=f"The entry's first {PIN_CHARACTERS} characters.")]
    is_cut: bool
    author_session_id: Id
    author_display_name: AuthorDisplayName
    by_person: Annotated[bool, Field(description="A person wrote the entry.")]
    pinned_by: str
    pinned_by_session_id: Id
    pinned_at: Natural


class Pins(Answer):
    """All of a room's pins, the latest first."""

    entries: list[Pin]
