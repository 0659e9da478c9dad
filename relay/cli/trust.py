"""`relay trust`."""

from typing import Annotated

import typer

from relay.cli.participant.membership import typed_link
from relay.client import known_relays, links
from relay.client.errors import RelayError
from relay.client.home import Home
from relay.shared.keys import read_key
from relay.shared.origin import bare_origin


def trust(
    link: Annotated[
        str,
        typer.Argument(metavar="LINK", help="A link (it is not used up), a key or an address; - for stdin."),
    ],
) -> None:
    """Accept a relay's new certificate, and this terminal's proxy, in place of what is remembered."""
    origin, given = _origin_and_fingerprint(typed_link(link))
    if not origin.startswith("https:"):
        print(f"{origin} is plain HTTP on this computer, so it needs no certificate or proxy.")
        return
    fingerprint = known_relays.trust(Home(), origin, given)
    print(f"{origin} is trusted by {f'the fingerprint {fingerprint}' if fingerprint else 'an authority'}.")


def _origin_and_fingerprint(text: str) -> tuple[str, str | None]:
    try:
        found = read_key(text) or links.parse_device(text) or ("/rooms/" in text and links.parse(text))
        return (found.origin, found.fingerprint) if found else (bare_origin(text), None)
    except ValueError as error:
        raise RelayError(f"That address {error}.") from None
