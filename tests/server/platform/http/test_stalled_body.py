import time

import pytest

from tests.server.platform.http.wire import Wire, publication


@pytest.mark.slow
def test_a_body_that_stalls_is_dropped_after_ten_seconds_and_stores_nothing(relay, room, author):
    body, started = publication(author), time.monotonic()
    with Wire(relay) as wire:
        # All the JSON is there, so only the missing last byte keeps it from being stored.
        wire.begin_publishing(author, f"Content-Length: {len(body) + 1}")
        wire.send(body)
        sent = wire.read_until_closed()
    assert sent == b"" or sent.startswith(b"HTTP/1.1 400 ")
    assert time.monotonic() - started > 9.5
    assert room.entries()["entries"] == []
