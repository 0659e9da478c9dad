"""Refusing a relay that is older than this client. No other code allows for one."""

from http.client import HTTPResponse

from relay.client.errors import RelayError
from relay.shared.api_level import HEADER, LEVEL, NEEDS, PREFIX

# What it answers to a path or field that it does not know, or knows in an older way. A proxy gives others.
_RELAYS_OWN = (200, 400, 404)
# Every release's answers have all of these, and many a proxy's own page has the first.
_MARKS = ("x-request-id", "referrer-policy", "access-control-allow-origin")


def needs(method: str, path: str) -> str | None:
    """What a request's query begins with, so that an older relay does not carry it out."""
    return f"{NEEDS}{LEVEL}" if method != "GET" and path.startswith(PREFIX) else None


def check(origin: str, path: str, response: HTTPResponse) -> None:
    if not (path.startswith(PREFIX) and response.status in _RELAYS_OWN):
        return
    level = response.headers.get(HEADER, "")
    is_recent = level.isdecimal() and int(level) >= LEVEL
    if not is_recent and all(mark in response.headers for mark in _MARKS):
        raise RelayError(f"The relay at {origin} is older than this program. Ask its operator to upgrade it.")
