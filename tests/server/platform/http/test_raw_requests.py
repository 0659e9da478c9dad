import re
import socket

import pytest

from tests.server.platform.http.wire import CHUNKED, JAVA_UPGRADE, Wire, publication
from tests.support.api import assert_refused
from tests.support.contract import LIMITS
from tests.support.scratch import scratch_folder
from tests.support.server import RelayProcess

pytestmark = pytest.mark.slow

LIMIT = LIMITS["request_bytes"]


@pytest.fixture(scope="module")
def relay(postgres):
    """Its own, so that its log holds nothing of other tests."""
    with scratch_folder() as folder, RelayProcess(folder, postgres.create_database()) as relay:
        yield relay


@pytest.fixture(scope="module")
def api(relay):
    return relay.api


@pytest.fixture
def wire(relay):
    """A connection, over which nothing may make the relay log a warning or a traceback."""
    start = len(relay.output())
    with Wire(relay) as wire:
        yield wire
    relay.api.request("GET", "/readyz")
    assert re.findall("(?i).*(?:warning|upgrade|websocket|traceback).*", relay.output()[start:]) == []


def test_an_offer_of_h2c_keeps_its_body_and_its_connection_and_logs_nothing(wire, room, author):
    for content in ("First.", "Second."):
        body = publication(author, content)
        wire.begin_publishing(author, *JAVA_UPGRADE, f"Content-Length: {len(body)}")
        wire.send(body)
        assert wire.answer().json()["content"] == content
    wire.begin("GET", f"{room.path}/entries", room.owner.token, *JAVA_UPGRADE, "Content-Length: 0")
    assert [entry["content"] for entry in wire.answer().json()["entries"]] == ["First.", "Second."]


@pytest.mark.parametrize("headers", [(), JAVA_UPGRADE], ids=["plain", "h2c"])
def test_chunks_may_split_a_character(wire, author, headers):
    wire.begin_publishing(author, CHUNKED, *headers)
    for byte in publication(author, "Zażółć 🙂"):
        wire.send_chunk(bytes([byte]))
    wire.send_chunk(b"")
    assert wire.answer().json()["content"] == "Zażółć 🙂"


@pytest.mark.parametrize("length", [LIMIT + 1, 10**15])
def test_a_declared_length_past_the_limit_is_refused_before_the_body_is_sent(wire, author, length):
    wire.begin_publishing(author, f"Content-Length: {length}")
    assert_refused(wire.answer(), 413, "too_large")


def test_chunks_past_the_limit_are_refused_before_they_end(wire, room, author):
    wire.begin_publishing(author, CHUNKED)
    wire.send_chunk(publication(author).ljust(LIMIT))
    wire.send_chunk(b" ")
    assert_refused(wire.answer(), 413, "too_large")
    assert room.entries()["entries"] == []


@pytest.mark.parametrize("chunked", [False, True], ids=["sized", "chunked"])
def test_a_body_that_stops_before_its_end_stores_nothing(wire, room, author, chunked):
    body = publication(author)
    wire.begin_publishing(author, CHUNKED if chunked else f"Content-Length: {len(body) * 2}")
    (wire.send_chunk if chunked else wire.send)(body)
    wire.socket.shutdown(socket.SHUT_WR)
    sent = wire.read_until_closed()
    assert sent == b"" or sent.startswith(b"HTTP/1.1 400 ")
    later = author.publish("Still here.")
    assert room.entries()["entries"] == [later]


def test_a_connection_serves_the_next_request_after_a_refusal_that_left_a_body_unread(wire, room, author):
    body = publication(author)
    wire.begin("POST", "/v1/rooms/no/such/path", room.owner.token, f"Content-Length: {len(body)}")
    wire.send(body)
    assert_refused(wire.answer(), 404, "not_found")
    wire.begin("GET", "/v1/rooms/machine", room.owner.token)
    assert wire.answer().json()["machine_id"] == room.owner.id
