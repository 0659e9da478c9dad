"""Opening a connection to a relay. It is handed over only once the relay has proved who it is."""

import socket
import ssl
import time
from contextlib import ExitStack, suppress
from http.client import HTTPS_PORT, HTTPConnection, HTTPException, HTTPSConnection
from typing import NamedTuple
from urllib.parse import urlsplit

from relay.client import certificates, network
from relay.client.errors import Misconfigured, RelayError
from relay.client.network import Proxy
from relay.shared import fingerprints

_PROXY_SECONDS = 3
_AVOID_SECONDS = 60

# Until when each remembered proxy is taken to be out of reach.
_away_until: dict[Proxy, float] = {}


class Way(NamedTuple):
    """All that decides how a relay is reached and trusted."""

    origin: str
    fingerprint: str | None = None
    # Each is a file and a list of folders, as in SSL_CERT_FILE and SSL_CERT_DIR.
    authorities_in_force: tuple[str, str] = ("", "")
    authorities_remembered: tuple[str, str] = ("", "")
    proxy: Proxy | None = None
    proxy_is_remembered: bool = False


def dial(way: Way, timeout: float) -> HTTPConnection:
    """A remembered proxy may be in an office that the laptop has left. One that answers has the last word."""
    if not (way.proxy and way.proxy_is_remembered):
        return _open(way, way.proxy, timeout)
    is_there = _is_there(way.proxy, timeout)
    try:
        return _open(way, way.proxy if is_there else None, timeout)
    except RelayError as error:
        _away_until.pop(way.proxy, None)
        if is_there:
            said = f"{error} The proxy is a remembered one: `relay trust {way.origin}` replaces it."
        else:
            said = f"The remembered proxy {way.proxy.address} is out of reach, so it was left out. {error}"
        raise type(error)(said) from None


def _is_there(proxy: Proxy, timeout: float) -> bool:
    if time.monotonic() < _away_until.get(proxy, 0):
        return False
    parts = urlsplit(f"//{proxy.address}")
    try:
        socket.create_connection(
            (parts.hostname, parts.port or HTTPS_PORT), min(timeout, _PROXY_SECONDS)
        ).close()
    except OSError:
        _away_until[proxy] = time.monotonic() + _AVOID_SECONDS
        return False
    return True


def _open(way: Way, proxy: Proxy | None, timeout: float) -> HTTPConnection:
    try:
        if urlsplit(way.origin).scheme != "https":
            return _connect(way, None, timeout, None)
        if way.fingerprint:
            return _connect(way, proxy, timeout, fingerprints.tls_context())
        if quick := certificates.quick_tls_context(*way.authorities_remembered):
            with suppress(ssl.SSLCertVerificationError):
                return _connect(way, proxy, timeout, quick)
        return _connect(way, proxy, timeout, certificates.tls_context(*way.authorities_remembered))
    except (OSError, HTTPException) as error:
        raise network.explain(error, way.origin, proxy) from None


def _connect(way: Way, proxy: Proxy | None, timeout: float, tls: ssl.SSLContext | None) -> HTTPConnection:
    target = urlsplit(way.origin).netloc
    address = proxy.address if proxy else target
    opened = (
        HTTPSConnection(address, timeout=timeout, context=tls)
        if tls
        else HTTPConnection(address, timeout=timeout)
    )
    if proxy:
        opened.set_tunnel(target, headers=proxy.headers)
    # Or http.client would replace a closed socket with one that nobody has checked.
    opened.auto_open = 0
    with ExitStack() as unless_trusted:
        unless_trusted.callback(opened.close)
        opened.connect()
        if way.fingerprint:
            _check_fingerprint(way, opened)
        unless_trusted.pop_all()
    return opened


def _check_fingerprint(way: Way, opened: HTTPConnection) -> None:
    if fingerprints.shown_on(opened.sock) != way.fingerprint:
        raise Misconfigured(
            f"The certificate of {way.origin} does not match the fingerprint in its link or key, so nothing "
            "was sent. Another computer may have that address. If the relay was really reinstalled, "
            "get a new link or key from its operator, and run `relay trust LINK`."
        )
