"""Opening a connection to a relay. It is handed over only once the relay has proved who it is."""

import ssl
import time
from contextlib import ExitStack
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.parse import urlsplit

from relay.client import certificates, network
from relay.client.errors import Misconfigured, RelayError
from relay.client.network import Proxy
from relay.shared import fingerprints

_FIRST_TRY_SECONDS = 3
_AVOID_SECONDS = 60

# When each remembered proxy last failed.
_failed_at: dict[Proxy, float] = {}


@dataclass(frozen=True, slots=True)
class Way:
    """All that decides how a relay is reached and trusted."""

    origin: str
    fingerprint: str | None = None
    # Each is a file and a list of folders, as in SSL_CERT_FILE and SSL_CERT_DIR.
    authorities_in_force: tuple[str, str] = ("", "")
    authorities_remembered: tuple[str, str] = ("", "")
    proxy: Proxy | None = None
    proxy_is_remembered: bool = False


def dial(way: Way, timeout: float) -> HTTPConnection:
    """A remembered proxy may be in an office that the laptop has left, so the direct way is tried too."""
    if not (way.proxy and way.proxy_is_remembered):
        return _open(way, way.proxy, timeout)
    is_avoided = time.monotonic() < _failed_at.get(way.proxy, -_AVOID_SECONDS) + _AVOID_SECONDS
    first, second = (None, way.proxy) if is_avoided else (way.proxy, None)
    try:
        return _open(way, first, min(timeout, _FIRST_TRY_SECONDS))
    except RelayError as error:
        earlier = error
    if is_avoided:
        _failed_at.pop(way.proxy, None)
    else:
        _failed_at[way.proxy] = time.monotonic()
    try:
        return _open(way, second, timeout)
    except RelayError as error:
        direct, proxied = (earlier, error) if is_avoided else (error, earlier)
        raise type(direct)(f"{direct} The proxy that is remembered for it failed too. {proxied}") from None


def _open(way: Way, proxy: Proxy | None, timeout: float) -> HTTPConnection:
    target = urlsplit(way.origin)
    try:
        if target.scheme == "https":
            address = proxy.address if proxy else target.netloc
            opened: HTTPConnection = HTTPSConnection(address, timeout=timeout, context=_tls_context(way))
            if proxy:
                opened.set_tunnel(target.netloc, headers=proxy.headers)
        else:
            opened = HTTPConnection(target.netloc, timeout=timeout)
        # Or http.client would replace a closed socket with one that nobody has checked.
        opened.auto_open = 0
        with ExitStack() as unless_trusted:
            unless_trusted.callback(opened.close)
            opened.connect()
            if way.fingerprint:
                _check_fingerprint(way, opened)
            unless_trusted.pop_all()
        return opened
    except (OSError, HTTPException) as error:
        raise network.explain(error, way.origin, proxy) from None


def _tls_context(way: Way) -> ssl.SSLContext:
    if way.fingerprint:
        return fingerprints.tls_context()
    return certificates.tls_context(*way.authorities_remembered)


def _check_fingerprint(way: Way, opened: HTTPConnection) -> None:
    if fingerprints.shown_on(opened.sock) != way.fingerprint:
        raise Misconfigured(
            f"The certificate of {way.origin} does not match the fingerprint in its link or key, so nothing "
            "was sent. Another computer may have that address. If the relay was really reinstalled, "
            "get a new link or key from its operator, and run `relay trust LINK`."
        )
