"""A stalled body takes 10 s to be dropped. It starts with this folder's first test and is checked last."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.http.wire import Wire, publication
from tests.support.builders import make_room


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.name == "test_stalled_body.py")


@pytest.fixture(scope="session", autouse=True)
def stalled_request(relay):
    """The room, and a future of what the relay sent before it hung up and of the seconds that it waited."""
    session = make_room(relay.api).session()
    body = publication(session)
    with Wire(relay) as wire, ThreadPoolExecutor(1) as background:
        started = time.monotonic()
        # All the JSON is there, so only the missing last byte keeps it from being stored.
        wire.begin_publishing(session, f"Content-Length: {len(body) + 1}")
        wire.send(body)
        yield session.room, background.submit(lambda: (wire.read_until_closed(), time.monotonic() - started))
        wire.hang_up()
