"""A hook's calls to the relay, which must never hold up the agent."""

import json
import socket
import time
from threading import Thread
from typing import Any
from urllib.parse import urlsplit

from relay.agents.windows import Place, Window
from relay.client.errors import RelayError, Unreachable
from relay.shared import api_level

_SECONDS = 0.7
_FIRST_PAUSE_SECONDS = 5
_LONGEST_PAUSE_SECONDS = 120


def post(window: Window, path: str, body: object) -> Any:
    """`path` follows the room's `/participants`. A thread, because no timeout covers looking up a host."""
    whole, outcome = f"/relay/v1/rooms/{window['room_id']}/participants{path}", list[Any]()

    def call() -> None:
        try:
            outcome.append(_exchange(window, whole, body))
        except RelayError as error:
            outcome.append(error)

    thread = Thread(target=call, daemon=True)
    thread.start()
    thread.join(_SECONDS)
    if not outcome:
        raise Unreachable(
            f"{window['origin']} did not answer within {_SECONDS} s, which is all that a hook waits."
        )
    if isinstance(outcome[0], RelayError):
        raise outcome[0]
    return outcome[0]


def _exchange(window: Window, path: str, body: object) -> Any:
    """Every call of a hook is safe to repeat."""
    if not window["proxied"] and (answer := _post_bare(window["origin"], window["credential"], path, body)):
        return answer
    from relay.client.connection import Connection

    return Connection(window["origin"], window["credential"]).post(path, body)


def back_off(place: Place) -> None:
    with place.changing() as window:
        pause = min(_FIRST_PAUSE_SECONDS * 2 ** min(window["failures"], 10), _LONGEST_PAUSE_SECONDS)
        window["failures"] += 1
        window["quiet_until"] = time.time() + pause
        # The name may have lapsed, or the relay moved.
        window["entered_at"] = 0


def is_backing_off(window: Window) -> bool:
    """Not for longer if the clock is set back."""
    return 0 < window["quiet_until"] - time.time() <= _LONGEST_PAUSE_SECONDS


def _post_bare(origin: str, credential: str, path: str, body: object) -> Any:
    """The JSON of a plain 200, or None. Whatever else happens is for `Connection` to repeat and explain."""
    # On a bare socket, because importing `http.client` takes as long as starting Python twice.
    target, data = urlsplit(origin), json.dumps(body)
    secure, host = target.scheme == "https", target.hostname or ""
    request = (
        f"POST {path} HTTP/1.1\r\nHost: {target.netloc}\r\nAuthorization: Bearer {credential}\r\n"
        "User-Agent: council-relay\r\nContent-Type: application/json\r\nConnection: close\r\n"
        f"Content-Length: {len(data)}\r\n\r\n{data}"
    )
    try:
        # As bytes, the host needs no IDNA codec.
        line = socket.create_connection((host.encode(), target.port or (443 if secure else 80)))  # type: ignore[arg-type]
        if secure:
            from relay.client.certificates import tls_context

            line = tls_context().wrap_socket(line, server_hostname=host)
        with line, line.makefile("rb") as answer:
            line.sendall(request.encode())
            head, _, content = answer.read().partition(b"\r\n\r\n")
        level = head.lower().partition(f"\n{api_level.HEADER}:".encode())[2].partition(b"\r")[0]
        is_plain = head.startswith(b"HTTP/1.1 200 ") and int(level or 0) >= api_level.LEVEL
        return json.loads(content) if is_plain else None
    except (OSError, ValueError):
        return None
