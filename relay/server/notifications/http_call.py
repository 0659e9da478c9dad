"""One call to a subscription's URL. Nothing here logs, and no outcome repeats the URL or the answer."""

import asyncio
import base64
import logging
import re
import ssl
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cache, partial
from ipaddress import ip_address
from typing import NamedTuple

import httpx2

from relay.server.notifications import dns
from relay.server.platform.webhook_rule import Address, Allowed, objection
from relay.shared.errors import Code, Refusal

TIMEOUT_SECONDS = 5
_CONNECT_SECONDS = 2
# An @ comes after what a parser takes for the host. That is no mistake in the path or query of a real host.
_CUT_LOGIN = re.compile(r"https?://(?P<start>[^#/?]+)(?P<rest>[#/?][^@]*)@", re.IGNORECASE)
_HOST = re.compile(r"([^:]+\.[^:]*|localhost|\[.+\])(:[0-9]{1,5})?", re.IGNORECASE)

# At the level `debug` it would log hosts and answers' headers.
logging.getLogger("httpcore2").setLevel(logging.WARNING)


class Attempt(NamedTuple):
    error: str | None = None
    status: int | None = None
    retry_after_seconds: int = 0


def parse_typed(typed: str) -> httpx2.URL:
    """A `#`, `/` or `?` ends a URL's host, so one in a password would send notices to the user's name."""
    found = _CUT_LOGIN.match(typed.strip().strip("<>\"'"))
    if found and (found["rest"][0] == "#" or not _HOST.fullmatch(found["start"].rpartition("@")[2])):
        signs = [f"{sign} as %{ord(sign):02X}" for sign in "#/?" if sign in found["rest"]]
        raise Refusal(
            Code.INVALID_REQUEST,
            f"The URL's user or password has a {found['rest'][0]}, which cuts the address short. "
            f"In them, write {' and '.join(signs)}. If the URL has no password, write its @ as %40.",
        )
    return parse(typed)


def parse(typed: str) -> httpx2.URL:
    with suppress(httpx2.InvalidURL, ValueError):
        url = httpx2.URL(typed.strip().strip("<>\"'"))
        if (
            url.scheme in ("http", "https")
            and url.host
            and (url.port is None or 0 < url.port < 65_536)
            and "%" not in url.host
        ):
            return url
    raise Refusal(
        Code.INVALID_REQUEST, "That is no web address. Give the whole URL, beginning with https://."
    )


def site(url: httpx2.URL) -> str:
    """Some services put the secret in the host's first label."""
    host = url.raw_host.decode()
    with suppress(ValueError):
        return str(ip_address(host))
    return ".".join(host.removesuffix(".").split(".")[-2:])


def _objections(url: httpx2.URL, addresses: list[Address], allowed: Allowed) -> list[str | None]:
    judge = partial(objection, url.scheme, url.raw_host.decode(), allowed=allowed)
    return [*map(judge, addresses)] or [judge(None)]


async def check(lane: str, url: httpx2.URL, allowed: Allowed) -> None:
    """Refuse now what could not be called now. Each call is judged again."""
    addresses = []
    with suppress(TimeoutError):
        async with asyncio.timeout(_CONNECT_SECONDS):
            addresses = await dns.addresses(lane, url.raw_host)
    if all(objections := _objections(url, addresses, allowed)):
        raise Refusal(Code.INVALID_REQUEST, f"The relay may not call that URL. {objections[0]}")


async def call(
    lane: str, url: httpx2.URL, headers: Mapping[str, str], body: bytes, allowed: Allowed
) -> Attempt:
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            addresses = await dns.addresses(lane, url.raw_host)
            attempt = Attempt("Its host's name was not found.")
            for address, refused in zip(addresses, _objections(url, addresses, allowed), strict=False):
                try:
                    attempt = Attempt(refused) if refused else await _post(url, address, headers, body)
                except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
                    is_untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
                    attempt = Attempt(
                        "Its certificate is not trusted." if is_untrusted else "No connection was made."
                    )
                if attempt.status:
                    break
            return attempt
    except TimeoutError:
        return Attempt(f"It gave no answer in {TIMEOUT_SECONDS} s.")
    except (httpx2.HTTPError, OSError):
        return Attempt("The connection broke, or its answer was not HTTP.")


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()


async def _post(url: httpx2.URL, address: Address, headers: Mapping[str, str], body: bytes) -> Attempt:
    """It connects to the address that was judged. A bare transport follows no redirect and uses no proxy."""
    own = {"host": url.netloc.decode(), "user-agent": "council-relay"}
    if url.userinfo:
        own["authorization"] = "Basic " + base64.b64encode(f"{url.username}:{url.password}".encode()).decode()
    request = httpx2.Request(
        "POST",
        url.copy_with(host=str(address)),
        headers={**headers, **own},
        content=body,
        extensions={"sni_hostname": url.raw_host.decode(), "timeout": {"connect": _CONNECT_SECONDS}},
    )
    async with httpx2.AsyncHTTPTransport(verify=await asyncio.to_thread(_tls)) as transport:
        # Its body is never read, and the parser bounds its headers.
        answer = await transport.handle_async_request(request)
        await answer.aclose()
    status = answer.status_code
    if answer.is_success:
        return Attempt(status=status)
    note = " The relay follows no redirect." if 300 <= status < 400 else ""
    return Attempt(
        f"It answered HTTP {status}.{note}", status, retry_after(answer.headers.get("retry-after", ""))
    )


def retry_after(value: str) -> int:
    """Seconds, from a number or a date."""
    if value.isascii() and value.isdigit():
        return int(value.lstrip("0")[:9] or 0)
    with suppress(ValueError, OverflowError):
        return max(0, int(parsedate_to_datetime(value).timestamp() - time.time()) + 1)
    return 0
