"""Which addresses a gateway accepts for a relay."""

import re
from urllib.parse import urlsplit

LOOPBACK_HOSTS = ("127.0.0.1", "::1")
_DEFAULT_PORTS = {"https": 443, "http": 80}
_HOST = r"[a-z0-9_-]+(\.[a-z0-9_-]+)*\.?|[0-9a-f.]*:[0-9a-f:.]+"


def bare_origin(address: str) -> str:
    """Return `scheme://host[:port]`. The ValueError for any other address never quotes it."""
    try:
        parts = urlsplit(address.strip())
        port = parts.port
        host = (parts.hostname or "").encode("idna").decode()
    except ValueError:
        raise ValueError("has a malformed host or port; write it like https://relay.example.com") from None
    if parts.scheme not in _DEFAULT_PORTS or not host:
        raise ValueError("must start with https:// and a host, like https://relay.example.com")
    if "@" in parts.netloc:
        raise ValueError("must not hold a user name or password")
    if not re.fullmatch(_HOST, host) or port == 0:
        raise ValueError("has a malformed host or port; write it like https://relay.example.com")
    if parts.path.strip("/") or parts.query or parts.fragment:
        raise ValueError("must have no path, query or fragment, because gateways refuse them")
    if parts.scheme == "http" and host not in LOOPBACK_HOSTS:
        raise ValueError("must use https://, because gateways accept http:// only for 127.0.0.1 and [::1]")
    return f"{parts.scheme}://{authority(host, None if port == _DEFAULT_PORTS[parts.scheme] else port)}"


def authority(host: str, port: int | None) -> str:
    """A host and port as a URL writes them."""
    name = f"[{host}]" if ":" in host else host
    return name if port is None else f"{name}:{port}"
