"""Connecting to a database URL as hosting providers print it."""

import asyncio
import os
import re
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

import asyncpg

from relay.server.platform.db import tls
from relay.server.platform.db.connection import Connection
from relay.shared.errors import CommandError

CONNECT_SECONDS = 10

# These are meant for libpq, Prisma or a provider's router. asyncpg would send them to the server as
# settings, and the server would refuse the connection.
_FOR_OTHER_CLIENTS = frozenset(
    {
        "channel_binding",
        "connection_limit",
        "fallback_application_name",
        "gssencmode",
        "keepalives",
        "keepalives_count",
        "keepalives_idle",
        "keepalives_interval",
        "load_balance_hosts",
        "pool_timeout",
        "sslcompression",
        "sslsni",
        "supa",
        "tcp_user_timeout",
        "uselibpqcompat",
    }
)
_SSL_MODES = ("disable", "allow", "prefer", "require", "verify-ca", "verify-full")
_SSL_MODE_SPELLINGS = {"true": "require", "1": "require", "no-verify": "require", "false": "disable"}
_HOST_AND_PORT = re.compile(r"(\[[^\]]+\]|[^:\[\]\s]*)(:(?P<port>[0-9]{0,5}))?")
_MALFORMED = "is malformed; write postgres://USER:PASSWORD@HOST:PORT/DATABASE and percent-encode the password"


@dataclass(frozen=True, repr=False)
class Address:
    dsn: str
    timeout: int
    says_pooled: bool
    search_path: str | None
    system_tls: dict[str, str] | None
    """Under `sslrootcert=system`, the other TLS parameters."""
    place: str
    """The host and port, which are safe to show."""


def parse_address(url: str) -> Address:
    """Translate a URL for asyncpg. The ValueError for a bad one never quotes it."""
    try:
        parts = urlsplit(url)
    except ValueError:
        raise ValueError(_MALFORMED) from None
    if not re.match(r"postgres(ql)?(\+\w+)?://", url, re.IGNORECASE):
        raise ValueError("must start with postgres:// or postgresql://")
    account, at, hosts = parts.netloc.rpartition("@")
    # libpq leaves a plus sign alone, where a web form would read a space.
    query = dict(parse_qsl(parts.query.replace("+", "%2B"), keep_blank_values=True))
    # A raw / ? or # in a password ends the host early, and the password would then pass for a host.
    if "#" in url or "@" in parts.path or any("@" in name for name in query):
        raise ValueError(_MALFORMED)
    for host in hosts.split(","):
        match = _HOST_AND_PORT.fullmatch(host)
        if not match or int(match["port"] or 0) > 65535:
            raise ValueError(_MALFORMED)

    _refuse_unkept_promises(query)
    query = {name: value for name, value in query.items() if value and name not in _FOR_OTHER_CLIENTS}
    timeout, search_path, system_tls = _take_timeout(query), _take_search_path(query), _take_tls(query)
    says_pooled = query.pop("pgbouncer", "false").lower() in ("true", "1")
    netloc = account.replace("@", "%40") + at + hosts
    dsn = f"postgresql://{netloc}{parts.path}?{urlencode(query, quote_via=quote)}"
    place = unquote(hosts) or query.get("host", "the default socket")
    return Address(dsn, timeout, says_pooled, search_path, system_tls, place)


def _refuse_unkept_promises(query: dict[str, str]) -> None:
    """asyncpg has neither protection, and whoever requires one must not be left to believe in it."""
    for name in ("channel_binding", "gssencmode"):
        if query.get(name, "").lower() not in ("", "disable", "prefer"):
            raise ValueError(
                f"requires {name}, which the relay's driver does not have; remove it, and check the server's "
                "identity with sslmode=verify-full&sslrootcert=system (or your provider's certificate file)"
            )


def _take_timeout(query: dict[str, str]) -> int:
    seconds = query.pop("connect_timeout", "0")
    if not seconds.isdecimal():
        raise ValueError("has a connect_timeout that is not a whole number of seconds")
    return int(seconds) or CONNECT_SECONDS


def _take_search_path(query: dict[str, str]) -> str | None:
    schema, search_path = query.pop("schema", "public"), query.pop("search_path", None)
    return search_path if schema == "public" else schema


def _take_tls(query: dict[str, str]) -> dict[str, str] | None:
    """Rewrite the parameters that asyncpg spells differently, and return those that it would not use."""
    if mode := query.pop("ssl", None):
        query.setdefault("sslmode", mode)
    if mode := query.get("sslmode", "").lower():
        query["sslmode"] = _SSL_MODE_SPELLINGS.get(mode, mode)
        if query["sslmode"] not in _SSL_MODES:
            raise ValueError(f"has an unknown sslmode; use one of {', '.join(_SSL_MODES)}")
    if query.get("sslrootcert") != "system":
        return None
    del query["sslrootcert"]
    return {name: query.pop(name) for name in tls.PARAMETERS if name in query}


async def connect(url: str, **asyncpg_options: Any) -> Connection:
    address = parse_address(url)
    options: dict[str, Any] = {"timeout": address.timeout} | asyncpg_options
    if address.says_pooled:
        options["statement_cache_size"] = 0
    if address.system_tls is not None:
        options["ssl"] = tls.system_context(address.system_tls)
    db: Connection = await asyncpg.connect(address.dsn, connection_class=Connection, **options)
    try:
        if address.search_path:
            async with asyncio.timeout(address.timeout):
                await db.use_schemas(address.search_path)
    except BaseException:
        db.terminate()
        raise
    return db


@contextmanager
def explain_failure(url: str) -> Iterator[None]:
    """Turn a failure to reach or use the database into a CommandError that holds no password."""
    try:
        yield
    except (OSError, asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError) as error:
        place = parse_address(url).place
        raise CommandError(
            f"Cannot use the database at {place}: {_reason(error)}. Check the server and RELAY_DATABASE_URL."
        ) from None


def _reason(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return "it did not answer in time"
    if isinstance(error, socket.gaierror):
        return "its host name is unknown"
    if isinstance(error, ssl.SSLError):
        return f"TLS failed ({getattr(error, 'verify_message', None) or error.reason})"
    if isinstance(error, FileNotFoundError) and error.filename is None:
        return "its socket, or a certificate file that the URL names, does not exist"
    if isinstance(error, asyncpg.InvalidSchemaNameError):
        return "the schema that the URL names does not exist"
    if isinstance(error, OSError) and error.errno:
        return os.strerror(error.errno).lower()
    if isinstance(error, asyncpg.DataError):
        return f"it refused a value ({type(error).__name__})"  # The error's own text quotes the value.
    # Lines after the first can quote a row.
    return str(error).partition("\n")[0].rstrip(".") or type(error).__name__
