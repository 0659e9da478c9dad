"""The socket on which every worker accepts connections."""

import errno
import resource
import socket
from contextlib import suppress
from typing import Any

from relay.shared.errors import CommandError
from relay.shared.origin import LOOPBACK_HOSTS, authority

_BACKLOG = 2048
_ENTRANCES = 16


def resolve(host: str, port: int) -> tuple[socket.AddressFamily, Any]:
    try:
        # Sorting puts IPv4 first, so `localhost` is 127.0.0.1 on every system.
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
    except (socket.gaierror, UnicodeError):
        raise CommandError(f"Cannot listen on {host!r}: no such host. Give --host an address.") from None
    return family, address


def listen(host: str, port: int) -> socket.socket:
    """Listen at once, so that a busy port fails before anything else starts and early requests queue."""
    host = host.strip("[]")
    family, address = resolve(host, port)
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        # Accepted sockets inherit this. Without it an answer's body waits 40 ms behind its headers.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        listener.bind(address)
        listener.listen(_BACKLOG)
    except OSError as error:
        listener.close()
        option = "--host" if error.errno == errno.EADDRNOTAVAIL else "--port"
        raise CommandError(
            f"Cannot listen on {authority(host, port)}: {error.strerror}. Choose another {option}."
        ) from None
    return listener


def entrances(listener: socket.socket) -> list[socket.socket]:
    """libuv accepts one connection for each descriptor in a turn of its loop, and under load turns are long.

    With one descriptor, a new connection would wait seconds in the backlog while old ones are served.
    """
    return [listener, *(listener.dup() for _ in range(_ENTRANCES - 1))]


def local_origin(listener: socket.socket) -> str:
    """The address for a gateway on this computer."""
    host = LOOPBACK_HOSTS[listener.family == socket.AF_INET6]
    return f"http://{authority(host, listener.getsockname()[1])}"


def allow_many_connections() -> None:
    """Gateways keep their connections open, and the usual soft limit is 1,024 files."""
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    # macOS reports no hard limit, yet refuses a soft one above its own.
    for soft in (hard, 10240):
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
            return
