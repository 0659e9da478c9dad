"""Connecting to a database URL as hosting providers print it."""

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

from relay.errors import CommandError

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
    options: dict[str, Any]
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

    query = {name: value for name, value in query.items() if value and name not in _FOR_OTHER_CLIENTS}
    options = _take_options(query)
    netloc = account.replace("@", "%40") + at + hosts
    dsn = f"postgresql://{netloc}{parts.path}?{urlencode(query, quote_via=quote)}"
    return Address(dsn, options, unquote(hosts) or query.get("host", "the default socket"))


def _take_options(query: dict[str, str]) -> dict[str, Any]:
    """Rewrite the parameters that asyncpg spells differently, and return those it takes as arguments."""
    options: dict[str, Any] = {"timeout": CONNECT_SECONDS}
    seconds = query.pop("connect_timeout", "0")
    if not seconds.isdecimal():
        raise ValueError("has a connect_timeout that is not a whole number of seconds")
    if int(seconds):
        options["timeout"] = int(seconds)
    if query.pop("pgbouncer", "false").lower() in ("true", "1"):
        options["statement_cache_size"] = 0
    if (schema := query.pop("schema", "public")) != "public":
        query["search_path"] = schema
    if mode := query.pop("ssl", None):
        query.setdefault("sslmode", mode)
    if mode := query.get("sslmode", "").lower():
        query["sslmode"] = _SSL_MODE_SPELLINGS.get(mode, mode)
        if query["sslmode"] not in _SSL_MODES:
            raise ValueError(f"has an unknown sslmode; use one of {', '.join(_SSL_MODES)}")
    if query.get("sslrootcert") == "system":
        # asyncpg reads True as: verify the certificate and host name against the system's authorities.
        del query["sslrootcert"]
        options["ssl"] = True
    return options


async def connect(url: str, **asyncpg_options: Any) -> asyncpg.Connection:
    address = parse_address(url)
    options = address.options | asyncpg_options
    if "statement_cache_size" in address.options:
        options["statement_cache_size"] = 0
    connection: asyncpg.Connection = await asyncpg.connect(address.dsn, **options)
    return connection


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
