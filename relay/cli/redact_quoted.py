"""Redacting an entry that quotes others, whose own text it leaves."""

from collections.abc import Callable

from relay.cli.confirmation import offer
from relay.cli.output import plain, warn
from relay.client.connection import Connection


def offer_sources(
    client: Connection, room_id: str, entry_id: int, command: Callable[[int], str], *, ask: bool
) -> None:
    """Redact those that the user picks on a terminal. Name the rest.

    `command` gives what to type to redact an entry.
    """
    entries = f"/relay/v1/rooms/{room_id}/entries"
    sources = client.get(f"{entries}/{entry_id}/sources")["entries"]
    if sources:
        warn(f"#{entry_id} only quoted these entries. Their text stays in them, and in briefs.")
    for source in sources:
        number = source["entry_id"]
        named = plain(f"#{number}, by {source['author_title']}")
        if ask and source["may_redact"] and offer(f"Redact {named}, too?"):
            client.post(f"{entries}/{number}/redact")
            warn(f"Redacted #{number}, and the relay's quotations of it.")
        else:
            how = command(number) if source["may_redact"] else "its author's machine or a moderator"
            warn(f"  {named}, stays until {how} redacts it.")
