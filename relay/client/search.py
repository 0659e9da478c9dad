"""Searching every room that this machine is in, on all its relays."""

from collections.abc import Iterable, Iterator, Mapping
from heapq import merge
from typing import Any

from relay.client.calls import Calls
from relay.client.connection import Connection
from relay.client.errors import RelayError
from relay.client.home import Home
from relay.client.shapes import Hit
from relay.shared.search_order import merged

_PATH = "/relay/v1/search"


def _other_connections(calls: Calls, home: Home, credential: str) -> list[Connection]:
    """One for each other credential of this home. An agent's key, or a given one, reaches only its room."""
    state, own = home.load(), (calls.saved.origin, credential)
    held = dict.fromkeys((each.origin, state.credential_of(each)) for each in state.names)
    return [Connection(*each, home=home) for each in held if own in held and each != own]


def _onward(connection: Connection, page: Any, query: Mapping[str, Any]) -> Iterator[Any]:
    yield from page["entries"]
    while page["has_more"]:
        page = connection.get(_PATH, **query, before=page["entries"][-1]["entry_id"])
        yield from page["entries"]


def in_every_room(calls: Calls, home: Home, credential: str, query: Mapping[str, Any]) -> Iterator[Hit]:
    from concurrent.futures import ThreadPoolExecutor

    others = _other_connections(calls, home, credential)
    with ThreadPoolExecutor(len(others) or 1) as pool:
        asked = {each: pool.submit(each.get, _PATH, **query) for each in others}
        pages = {calls.connection: calls.again(lambda: calls.connection.get(_PATH, **query))}
    for connection, answer in asked.items():
        try:
            pages[connection] = answer.result()
        except RelayError as error:
            calls.on_notice(f"Some rooms were not searched. {error}")
    whole = [_onward(each, page, query) for each, page in pages.items() if not page.get("partial")]
    seen = set[tuple[str, int]]()
    found: Iterable[Any]
    if any(page["entries"] and not page.get("partial") for page in pages.values()):
        found = merge(*whole, key=lambda hit: -hit["created_at"])
    else:
        found = merged([page["entries"] for page in pages.values()])
    for hit in found:
        # A machine and a device of this home may be in the same room.
        if (key := (hit["group_id"], hit["entry_id"])) not in seen:
            seen.add(key)
            yield Hit.read(hit)
