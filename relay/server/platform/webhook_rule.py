"""Where the relay may send a notice. Values in, values out, no I/O."""

import re
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_network
from typing import NamedTuple

Address = IPv4Address | IPv6Address

_HOST = re.compile(r"([a-z0-9_]([a-z0-9_-]*[a-z0-9])?\.)*[a-z]([a-z0-9_-]*[a-z0-9])?")
_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")
# `is_global` takes these for public, in some versions of Python or in all. The last is a cloud's own service.
_NOT_PUBLIC = [ip_network(each) for each in ("192.0.0.0/24", "2002::/16", "3fff::/20", "168.63.129.16/32")]


class Allowed(NamedTuple):
    """What RELAY_WEBHOOK_ALLOW lists."""

    hosts: frozenset[str] = frozenset()
    networks: tuple[IPv4Network | IPv6Network, ...] = ()

    @classmethod
    def parse(cls, listed: str | None) -> "Allowed":
        items = [
            each.strip("[]").removesuffix(".") for each in re.findall(r"[^,\s]+", (listed or "").lower())
        ]
        hosts = frozenset(filter(_HOST.fullmatch, items))
        try:
            return cls(hosts, tuple(ip_network(each, strict=False) for each in items if each not in hosts))
        except ValueError:
            raise ValueError(
                "must be hosts or networks with commas between, and no scheme or port, as ntfy.lan,10.0.0.0/8"
            ) from None


def is_public(address: Address) -> bool:
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            return is_public(IPv4Address(int(address) & 0xFFFF_FFFF))
        if address not in _GLOBAL_UNICAST:
            return False
    return address.is_global and not address.is_multicast and not any(address in each for each in _NOT_PUBLIC)


def objection(scheme: str, host: str, address: Address | None, allowed: Allowed) -> str | None:
    """Why `host` may not be called at `address`. With no address, only the scheme is judged."""
    if isinstance(address, IPv6Address):
        address = address.ipv4_mapped or address
    if host.lower().removesuffix(".") in allowed.hosts:
        return None
    if address and any(address in each for each in allowed.networks):
        return None
    if address and not is_public(address):
        return "Its address is not public. The relay's operator can allow it in RELAY_WEBHOOK_ALLOW."
    if scheme != "https":
        return "It must be HTTPS, unless the relay's operator allows its host in RELAY_WEBHOOK_ALLOW."
    return None
