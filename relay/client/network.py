"""The way from this machine to a relay: its proxy, and what is wrong when no answer comes."""

import base64
import os
import re
import socket
import ssl
import sys
from http.client import HTTPException
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from relay.client.errors import Misconfigured, RelayError, Unreachable
from relay.shared.origin import LOOPBACK_HOSTS, authority

# Why a certificate fails, in the codes of OpenSSL, Windows and macOS.
_WRONG_NAME = (62, 64, 0x800B010F, -67602)
_OUT_OF_DATE = (9, 10, 0x800B0101, -67818, -67819)
_SELF_SIGNED = 18
_UNTRUSTED = (2, _SELF_SIGNED, 19, 20, 21, 0x800B0109, 0x800B010A, -67843)
# What OpenSSL's versions make of an answer in plain text.
_NOT_TLS = ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE", "UNKNOWN_PROTOCOL", "PACKET_LENGTH_TOO_LONG")


class Proxy(NamedTuple):
    address: str
    login: str

    def __repr__(self) -> str:
        return f"Proxy(address={self.address!r})"

    @property
    def headers(self) -> dict[str, str]:
        basic = base64.b64encode(self.login.encode(errors="surrogateescape")).decode()
        return {"Proxy-Authorization": f"Basic {basic}"} if self.login else {}


def may_have_proxy() -> bool:
    """Quicker than `proxy_settings`, whose library is slow to load. Linux has no setting of its own."""
    return sys.platform != "linux" or "https_proxy" in map(str.lower, os.environ)


def proxy_settings(origin: str) -> tuple[str, bool]:
    """The proxy that the environment or the system names, and whether the relay is exempt from any."""
    target = urlsplit(origin)
    # Over plain HTTP a proxy would see the token, and its loopback is not ours.
    if target.scheme != "https" or target.hostname in LOOPBACK_HOSTS:
        return "", True
    from urllib.request import getproxies, proxy_bypass

    return getproxies().get("https", "").strip(), bool(proxy_bypass(target.netloc))


def parse_proxy(setting: str) -> Proxy | None:
    if not setting:
        return None
    # A password is often written unescaped, so all before the last @ is set aside before parsing.
    before, _, host = re.sub(r"(?i)^https?://", "", setting).rpartition("@")
    try:
        parts = urlsplit(f"//{host}")
        name = (parts.hostname or "").encode("idna").decode()
        address = authority(name, parts.port)
        usable = re.fullmatch(r"[\w.:-]+", name) and not re.match(r"\w*:/", before or host)
    except ValueError:
        usable = False
    if not usable:
        raise Misconfigured(
            "HTTPS_PROXY, or the system's proxy setting, is not the address of an HTTP proxy. "
            "Write it like http://user:password@proxy.example.com:3128."
        )
    return Proxy(address, unquote(before))


def reach_advice(origin: str, fingerprint: str | None) -> str | None:
    """Who cannot use a link or key that has this address."""
    if fingerprint:
        return (
            "This relay has a certificate of its own. `relay` checks it by the fingerprint at the end. "
            "Browsers will warn, and gateways need a public certificate."
        )
    if urlsplit(origin).hostname in LOOPBACK_HOSTS:
        return "This works only on the relay's own computer. For others, start it with `relay serve --lan`."
    return None


def explain(cause: object, origin: str, proxy: Proxy | None) -> RelayError:
    """The error for a request that got no answer."""
    target = f"{origin} through the proxy {proxy.address}" if proxy else origin
    if isinstance(cause, ssl.SSLCertVerificationError):
        return Misconfigured(f"The certificate of {target} {_certificate_fault(cause)}")
    if isinstance(cause, ssl.SSLError):
        code = getattr(cause, "reason", None) or ""
        if code in _NOT_TLS:
            return Misconfigured(f"{target} does not speak TLS. Check the address's port, and its https://.")
        if re.search("PROTOCOL|HANDSHAKE_FAILURE|CERTIFICATE_REQUIRED|UNRECOGNIZED_NAME", code):
            return Misconfigured(f"{target} refused to set up TLS ({code}). Check its TLS settings.")
    if isinstance(cause, HTTPException) and not isinstance(cause, OSError):
        reason = "the answer was cut short or is not HTTP"
    elif isinstance(cause, ssl.SSLEOFError):
        reason = "the connection was closed with no answer"
    else:
        reason = str(getattr(cause, "strerror", None) or cause)
    if proxy:
        return _proxy_fault(cause, reason, origin, proxy)
    if isinstance(cause, socket.gaierror):
        # A machine that is offline says the same, so trying again may help.
        return Unreachable(
            f"Cannot find the host of {origin}: {reason}. Check its spelling, and this machine's network."
        )
    return Unreachable(f"Cannot reach {origin}: {reason}. Check that the relay runs.")


def _certificate_fault(error: ssl.SSLCertVerificationError) -> str:
    code = getattr(error, "verify_code", None)
    if code in _WRONG_NAME:
        return "is for another host name. Use the name that it was issued for."
    if code in _OUT_OF_DATE:
        return "has expired or is not valid yet. Check this machine's clock, or have the certificate renewed."
    if code not in _UNTRUSTED:
        return f"was refused: {getattr(error, 'verify_message', error)}. Tell the relay's operator."
    advice = _how_to_trust()
    if code == _SELF_SIGNED:
        advice += " For `relay serve --lan`, use a whole link with its fingerprint, or `relay trust LINK`."
    return f"is from an authority that this machine does not trust. {advice}"


def _how_to_trust() -> str:
    if file := os.environ.get("SSL_CERT_FILE"):
        try:
            ssl.create_default_context(cafile=file)
        except OSError:
            return f"SSL_CERT_FILE is {file}, which is not a readable file of PEM certificates."
        return f"Add the authority's certificate to {file}, which SSL_CERT_FILE names."
    if folders := os.environ.get("SSL_CERT_DIR"):
        if not any(Path(each).is_dir() for each in folders.split(os.pathsep)):
            return f"SSL_CERT_DIR is {folders}, which is not a folder."
        return "Put the authority's certificate in SSL_CERT_DIR, and run `openssl rehash` there."
    return "Add the authority to the system's trust store, or set SSL_CERT_FILE to its certificate."


def _proxy_fault(cause: object, reason: str, origin: str, proxy: Proxy) -> RelayError:
    # http.client gives the proxy's status only as text.
    if refused := re.match(r"Tunnel connection failed: (\d+)", reason):
        status = int(refused[1])
        said = f"The proxy {proxy.address} answered {status}"
        if status == 407:
            return Misconfigured(f"{said}: it wants a valid user name and password. Put them in HTTPS_PROXY.")
        if status in (408, 429) or (status >= 500 and status != 501):
            return Unreachable(f"{said}: it cannot reach {origin} just now. Check the proxy and the relay.")
        return Misconfigured(
            f"{said}: it refuses to connect to {origin}. Have that allowed, or put the host in NO_PROXY."
        )
    if isinstance(cause, socket.gaierror | ConnectionRefusedError):
        return Unreachable(f"Cannot reach the proxy {proxy.address}: {reason}. Check it, and HTTPS_PROXY.")
    return Unreachable(f"Cannot reach {origin} through the proxy {proxy.address}: {reason}. Check both.")
