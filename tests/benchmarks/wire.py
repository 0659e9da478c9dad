"""Requests as bytes, and the least client that can send them, so that the load costs little to make."""

import asyncio
import json
import re
from urllib.parse import urlencode

# Whoever sends a request replaces this with something of the same length that it has not sent before.
UNIQUE = "@" * 24
CONTENT = ("The parser drops the last header when the body is empty. " * 9)[:500]


def request(machine, method, path, body=None, *, headers=(), **query):
    content = b"" if body is None else json.dumps(body).encode()
    lines = [
        f"{method} {path}{'?' * bool(query)}{urlencode(query)} HTTP/1.1",
        "Host: 127.0.0.1",
        f"Authorization: Bearer {machine.token}",
        "Content-Type: application/json",
        *headers,
        *([f"Content-Length: {len(content)}"] if content else []),
    ]
    return "\r\n".join([*lines, "", ""]).encode() + content


def poll(session, what="inbox", **query):
    return request(session.machine, "GET", f"{session.room.path}/{what}", session_id=session.id, **query)


def publish(session, ping, content=CONTENT):
    publication = {"kind": "coordination", "content": content, "ping": ping, "idempotency_key": UNIQUE}
    body = {"session_id": session.id, "publication": publication}
    return request(session.machine, "POST", f"{session.room.path}/entries", body)


def presence(sessions):
    body = {"sessions": [session.presence() for session in sessions], "lease_seconds": 90}
    return request(sessions[0].machine, "POST", f"{sessions[0].room.path}/presence", body)


class Line:
    """A gateway's connections. Like Java's client, it opens another when all are busy."""

    sent = 0

    def __init__(self, port):
        self._port = port
        self._idle = []

    async def send(self, data):
        """Return the status, the head and the body."""
        Line.sent += 1
        # The relay closes a connection that has been idle for long, which a real client notices too.
        while self._idle and self._idle[-1][0].at_eof():
            self._idle.pop()[1].close()
        reader, writer = (
            self._idle.pop() if self._idle else await asyncio.open_connection("127.0.0.1", self._port)
        )
        try:
            writer.write(data.replace(UNIQUE.encode(), b"%024d" % Line.sent))
            head = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
        except BaseException:
            writer.close()
            raise
        self._idle.append((reader, writer))
        return int(head[9:12]), head, body

    def close(self):
        while self._idle:
            self._idle.pop()[1].close()
