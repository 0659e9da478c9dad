"""The administration API: reaching it, and following its pages."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import typer

from relay.cli.environment import client_settings
from relay.cli.output import warn
from relay.client import known_relays
from relay.client.connection import Connection
from relay.client.home import Home
from relay.shared.errors import CommandError
from relay.shared.names import name_key

ADMIN = "/relay/v1/admin"
_LARGEST_PAGE = 200

Limit = Annotated[int | None, typer.Option(min=1, max=10**9, metavar="N", help="List at most this many.")]
Search = Annotated[
    str | None, typer.Option("--search", "-s", metavar="WORDS", help="Parts of names, or the start of an id.")
]

_SECRET = re.compile("(invite|device)(=|%3d)|relaykey[.]|cra_[0-9a-f]{12}_", re.IGNORECASE)


class MalformedToken(CommandError):
    """What was given as the admin token cannot be one."""


def connect() -> Connection:
    settings = client_settings()
    if settings.admin_token is not None:
        token, source = settings.admin_token, "RELAY_ADMIN_TOKEN"
    else:
        file = settings.data_dir / "admin-token"
        token, source = _saved_token(file), str(file)
    if not re.fullmatch("[A-Za-z0-9_-]{43,128}", token):
        raise MalformedToken(
            f"{source} holds no admin token, which is 43 to 128 of A-Za-z0-9_-. Copy it again."
        )
    # Once an admin token goes to an address, no link may bring a fingerprint for it.
    home = Home()
    with home.if_writable():
        if not known_relays.is_known(home, settings.url):
            known_relays.remember(home, settings.url)
    return Connection(settings.url, token, token_source=source)


def _saved_token(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig", errors="replace").strip()
    except OSError as error:
        raise CommandError(
            f"RELAY_ADMIN_TOKEN is not set, and {file} cannot be read: {error.strerror}. "
            "Set it or RELAY_DATA_DIR, or run `relay admin recover` on the server."
        ) from None


def same_name(items: Iterable[Any], typed: str) -> list[Any]:
    return [item for item in items if name_key(item["name"]) == name_key(typed)]


def every(
    client: Connection, listing: str, page_size: int = _LARGEST_PAGE, /, **query: str | None
) -> Iterator[Any]:
    """What was typed may be a secret, so it goes in a request's body. A proxy may log a URL."""
    if any(_SECRET.search(value or "") for value in query.values()):
        raise CommandError(
            "That looks like a secret, so it was not sent. Give a link to `relay admin invite show`, "
            "a key to `relay admin key show`, and a token to `relay admin token show`."
        )
    given = {name: value for name, value in query.items() if value is not None}
    body: dict[str, Any] = {"list": listing, "limit": page_size, **given}
    while True:
        page = client.post(f"{ADMIN}/search", body)
        yield from page["items"]
        if "next" not in page:
            return
        body = body | {"cursor": page["next"]}


def first(client: Connection, listing: str, limit: int | None, /, **query: str | None) -> list[Any]:
    """Up to `limit` items, with a warning if there are more."""
    if limit is None:
        return list(every(client, listing, **query))
    items = list(islice(every(client, listing, min(limit + 1, _LARGEST_PAGE), **query), limit + 1))
    if len(items) > limit:
        warn(f"There are more than these {limit}. Raise --limit to see them.")
    return items[:limit]
