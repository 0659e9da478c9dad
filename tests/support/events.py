"""Reading a room's server-sent events."""

import json
from contextlib import contextmanager

from tests.support.api import client


class Events:
    def __init__(self, response):
        self._lines = response.iter_lines()
        self.last_id = None

    def __iter__(self):
        """Each event's type and data, until the stream ends."""
        fields = {}
        for line in self._lines:
            name, _, value = line.partition(": ")
            fields[name] = value
            if not line:
                self.last_id = int(fields["id"]) if "id" in fields else self.last_id
                if "data" in fields:
                    yield fields["event"], json.loads(fields["data"])
                fields = {}

    def next(self, kind="entry"):
        return next(data for each, data in self if each == kind)


@contextmanager
def events(machine, room, *, http=None, headers=None, **query):
    """The stream is open, and misses nothing, from the start of the block.

    It times out sooner than the slow poll comes, so an event that arrives was pushed.
    """
    path = f"{'' if http else machine.api.url}/relay/v1/rooms/{room.id}/events"
    sent = {"Authorization": f"Bearer {machine.token}"} | (headers or {})
    with (http or client()).stream("GET", path, params=query or None, headers=sent, timeout=10) as response:
        assert response.status_code == 200, response.read()
        assert response.headers["content-type"].startswith("text/event-stream")
        yield Events(response)
