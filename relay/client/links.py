"""Invitation and device links. No error quotes one, because it is a secret."""

import hashlib
from dataclasses import dataclass, field

from relay.client.errors import RelayError
from relay.shared import fingerprints
from relay.shared.keys import DeviceLink, read_device_link
from relay.shared.origin import bare_origin
from relay.shared.pasted_links import invitations_in


@dataclass(frozen=True, slots=True)
class Link:
    origin: str
    token: str = field(repr=False)
    fingerprint: str | None = None

    @property
    def key(self) -> str:
        return hashlib.sha256(self.token.encode()).hexdigest()


def parse_device(text: str) -> DeviceLink | None:
    try:
        link = read_device_link(text)
    except ValueError as error:
        raise RelayError(f"The link's address {error}.") from None
    if link is None and "#device=" in text:
        raise RelayError("That device link is cut short. Copy all that `relay device` printed.")
    return link


def parse(text: str) -> Link:
    """The one link in `text`, whatever a chat, a mail or an editor has put around it."""
    try:
        found = {
            Link(bare_origin(origin), token, fingerprints.checked(mark))
            for origin, token, mark in invitations_in(text)
        }
    except ValueError as error:
        raise RelayError(f"The link's address {error}.") from None
    if len(found) > 1:
        raise RelayError("That holds more than one invitation link. Give only the one that you mean.")
    if not found:
        raise RelayError(
            "That is neither a room of yours nor a whole invitation link. "
            "A link looks like https://relay.example.com/rooms/join#invite=TOKEN."
        )
    return found.pop()
