"""Requests as bytes."""

import json
from urllib.parse import urlencode

# Whoever sends a request replaces this with something of the same length that it has not sent before.
UNIQUE = "@" * 24
CONTENT = ("The parser drops the last header when the body is empty. " * 9)[:500]
# What Java's client adds to each request over plain HTTP.
JAVA_UPGRADE = (
    "Connection: Upgrade, HTTP2-Settings",
    "HTTP2-Settings: AAEAAEAAAAIAAAAAAAMAAAAAAAQBAAAAAAUAAEAAAAYABgAA",
    "Upgrade: h2c",
)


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


def publish(session, ping, content=CONTENT, **fields):
    publication = {"kind": "coordination", "content": content, "ping": ping, "idempotency_key": UNIQUE}
    body = {"session_id": session.id, "publication": publication | fields}
    return request(session.machine, "POST", f"{session.room.path}/entries", body)


def presence(sessions):
    body = {"sessions": [session.presence() for session in sessions], "lease_seconds": 90}
    return request(sessions[0].machine, "POST", f"{sessions[0].room.path}/presence", body)
