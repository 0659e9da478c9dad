"""Where `relay serve --lan` listens, and what it tells its operator."""

import re
import socket
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

import psutil

from relay.server.operator.postgres.private import explain_folder_failure
from relay.server.operator.serve.certificate import provide_certificate
from relay.server.operator.serve.listen_socket import listen, local_origin, resolve
from relay.shared import lan_file
from relay.shared.errors import CommandError
from relay.shared.origin import LOOPBACK_HOSTS, authority, bare_origin

# Interfaces of containers, virtual machines and VPNs, on Linux and macOS.
_VIRTUAL = re.compile("docker|br-|bridge|veth|virbr|vmnet|vbox|lx|podman|cni|u?tun|tap|wg|tailscale|zt|ppp")


@contextmanager
def listen_on_lan(host: str | None, port: int, url: str | None) -> Iterator[tuple[list[socket.socket], str]]:
    """The listeners, of which the first serves loopback, and the address for other computers."""
    # An http:// address is on loopback, and was set for this computer's commands.
    public = urlsplit(url if url and url.startswith("https:") else "")
    chosen = (host or public.hostname or _own_address()).strip("[]")
    address = ip_address(resolve(chosen, port)[1][0])
    # Debian gives a computer's own name the address 127.0.1.1.
    if str(address) in LOOPBACK_HOSTS or (address.is_loopback and chosen != str(address)):
        raise CommandError(
            f"Other computers cannot reach {chosen}, which is this one's loopback. "
            "With --lan, give --host this computer's address on the network."
        )
    with ExitStack() as cleanup:
        local = listen(chosen if address.is_unspecified else LOOPBACK_HOSTS[0], port)
        listeners, port = [cleanup.enter_context(local)], local.getsockname()[1]
        if not address.is_unspecified:
            secure = listen(chosen, (public.port or 443) if public.hostname and not host else port)
            listeners.append(cleanup.enter_context(secure))
        elif not public.hostname:
            chosen = _own_address()
        yield listeners, public.geturl() or bare_origin(f"https://{authority(chosen, port)}")


def _own_address() -> str:
    """Read from the interfaces, so nothing is sent."""
    running = {name for name, state in psutil.net_if_stats().items() if state.isup}
    interfaces = psutil.net_if_addrs().items()
    return likeliest_address(
        {
            each.address: name
            for name, addresses in interfaces
            for each in addresses
            if name in running and each.family == socket.AF_INET
        }
    )


def likeliest_address(interfaces: Mapping[str, str]) -> str:
    """Of these addresses, each with its interface, the one by which a neighbour would reach this computer."""

    def doubts(address: str) -> tuple[bool, ...]:
        parsed = ip_address(address)
        return bool(_VIRTUAL.match(interfaces[address])), parsed.is_link_local, not parsed.is_private

    if usable := [each for each in interfaces if not ip_address(each).is_loopback]:
        return min(usable, key=doubts)
    raise CommandError("This computer is on no network. Connect it to one, or give --host its address.")


def announce(data_dir: Path, listeners: list[socket.socket], url: str) -> str:
    """Give the fingerprint, and leave it for the commands on this computer."""
    lan = lan_file.Lan(url, provide_certificate(data_dir), local_origin(listeners[0]))
    before = lan_file.read(data_dir)
    with explain_folder_failure(data_dir):
        lan_file.write(data_dir, lan)
    print(f"Other computers reach this relay at {url}. If they cannot, check the firewall and --host.")
    print(f"Its certificate's SHA-256 fingerprint is {lan.fingerprint}.")
    print("Browsers will warn about it, and gateways on other computers need a public certificate.")
    if before and before.url != url:
        print(f"The address has changed. On the other computers, run `relay moved {before.url} {url}`.")
    print("Next, run `relay new ROOM --as NAME` and `relay invite` here.")
    print("On the other computer, run `relay connect AGENT LINK`, or `relay join LINK --as NAME`.")
    return lan.fingerprint
