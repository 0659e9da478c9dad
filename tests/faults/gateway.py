"""A plain keep-alive client with a gateway's patience. It checks no schema, which would slow the load."""

import json
from http.client import HTTPConnection
from typing import NamedTuple

PATIENCE_SECONDS = 5


class Call(NamedTuple):
    method: str
    path: str
    token: str
    body: dict | None = None


class Answer(NamedTuple):
    status: int
    body: dict
    retry_after: str | None


def publishing(session, content, **fields):
    """The content is its own idempotency key."""
    publication = {"content": content, "kind": "coordination", "idempotency_key": content} | fields
    body = {"session_id": session.id, "publication": publication}
    return Call("POST", f"{session.room.path}/entries", session.machine.token, body)


def polling(session, after=0):
    path = f"{session.room.path}/inbox?session_id={session.id}&after={after}&limit=50"
    return Call("GET", path, session.machine.token)


def paging(session, after=0):
    return Call("GET", f"{session.room.path}/entries?after={after}", session.machine.token)


def renewing(session):
    body = {"sessions": [session.presence()], "lease_seconds": 90}
    return Call("POST", f"{session.room.path}/presence", session.machine.token, body)


class Gateway:
    """One connection to one relay, opened again after a failure."""

    def __init__(self, relay):
        self._connection = HTTPConnection("127.0.0.1", relay.port, timeout=PATIENCE_SECONDS)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._connection.close()

    def send(self, call):
        headers = {"Authorization": f"Bearer {call.token}", "Content-Type": "application/json"}
        body = None if call.body is None else json.dumps(call.body).encode()
        try:
            self._connection.request(call.method, call.path, body, headers)
            response = self._connection.getresponse()
            return Answer(response.status, json.loads(response.read()), response.getheader("Retry-After"))
        except BaseException:
            self._connection.close()
            raise


def send(relay, call):
    with Gateway(relay) as gateway:
        return gateway.send(call)


def assert_unavailable(answer):
    assert answer.status == 503, answer
    assert answer.body["error"]["code"] == "rooms_unavailable"
    assert answer.retry_after
