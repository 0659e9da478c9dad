import gc
import json
import random
import select
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from relay.server.platform.http import connection
from relay.server.platform.http.answers import STANDARD_HEADERS
from relay.server.platform.http.parser import EMPTY_LINES, UNFINISHED_BYTES, ChunkedBody
from tests.server.platform.http.echo import echoing, read_head, read_seen
from tests.server.platform.http.wire import CHUNKED, JAVA_UPGRADE


def request(*headers, line="POST / HTTP/1.1", body=""):
    return "\r\n".join([line, "Host: relay", *headers, "", body]).encode("latin-1")


def sized(body, *headers, **options):
    return request(*headers, f"Content-Length: {len(body)}", body=body, **options)


def chunked(chunks, *headers, extension="", trailer="", **options):
    body = "".join(f"{len(chunk):x}{extension}\r\n{chunk}\r\n" for chunk in chunks if chunk)
    return request(*headers, CHUNKED, body=f"{body}0\r\n{trailer}\r\n", **options)


LAST = request("Connection: close", line="GET /last HTTP/1.1")
# A body that would be answered if it were taken for a request.
DECOY = request(line="GET /decoy HTTP/1.1").decode()
either_client = pytest.mark.parametrize("offer", [(), JAVA_UPGRADE], ids=["plain", "h2c"])


@pytest.fixture(scope="module")
def echo():
    with echoing() as echo:
        yield echo


def send_apart(line, data, cuts):
    for start, end in zip([0, *cuts], [*cuts, len(data)], strict=True):
        line.sendall(data[start:end])
        time.sleep(0.0005)


def assert_only_the_last_is_left(stream):
    assert read_seen(stream)["path"] == "/last"
    assert stream.read() == b""


@either_client
@pytest.mark.parametrize(
    "framed", [sized, lambda body, *offer: chunked([body], *offer)], ids=["sized", "chunked"]
)
def test_a_request_may_be_split_at_any_byte(echo, offer, framed):
    first = framed(DECOY, *offer)
    for cut in range(1, len(first) + 2):
        with echo.connect() as (line, stream):
            send_apart(line, first + LAST, [cut])
            assert read_seen(stream)["body"] == DECOY, cut
            assert_only_the_last_is_left(stream)


@pytest.mark.parametrize("seed", range(40))
def test_any_pipeline_split_anywhere_is_answered_in_order_with_its_own_bodies(echo, seed):
    chance, data, expected = random.Random(seed), b"", []
    for number in range(chance.randint(1, 8)):
        pieces = [DECOY, "\r\n", "\n", "\r", "0\r\n\r\n", "\xff\x00", "x" * chance.choice([1, 300, 70_000])]
        chunks = chance.choices(pieces, k=chance.randint(0, 5))
        path, offer = (
            chance.choice([f"/{number}", f"/{number}", "/unread"]),
            chance.choice([(), JAVA_UPGRADE]),
        )
        first_line = f"POST {path} HTTP/1.1"
        if chance.random() < 0.5:
            data += sized("".join(chunks), *offer, line=first_line)
        else:
            extension, trailer = chance.choice(["", ";a=b"]), chance.choice(["", "Sum: 1\r\n"])
            data += chunked(chunks, *offer, extension=extension, trailer=trailer, line=first_line)
        expected.append((path, "" if path == "/unread" else "".join(chunks)))
    data += LAST
    line_ends = [at + 1 for at, byte in enumerate(data[:-1]) if byte in b"\r\n"]
    cuts = {*chance.choices(range(1, len(data)), k=10), *chance.choices(line_ends, k=chance.choice([0, 30]))}
    with echo.connect() as (line, stream), ThreadPoolExecutor(1) as sender:
        sent = sender.submit(send_apart, line, data, sorted(cuts))
        assert [(seen["path"], seen["body"]) for seen in (read_seen(stream) for _ in expected)] == expected
        assert_only_the_last_is_left(stream)
        sent.result()


@either_client
def test_a_client_that_expects_to_be_asked_for_its_body_is_asked(echo, offer):
    with echo.connect() as (line, stream):
        line.sendall(request(*offer, "Expect: 100-Continue", f"Content-Length: {len(DECOY)}"))
        assert read_head(stream)[0] == 100
        line.sendall(DECOY.encode() + LAST)
        assert read_seen(stream)["body"] == DECOY
        assert_only_the_last_is_left(stream)


MALFORMED = {
    "no host": b"GET / HTTP/1.1\r\n\r\n",
    "two hosts": request("Host: other"),
    "no version": request(line="GET /"),
    "a target that is not ASCII": request(line="GET /\xe9 HTTP/1.1"),
    "an absolute target with no host": request(line="GET http:///a HTTP/1.1"),
    "an absolute target with a user": request(line="GET http://ann@relay/a HTTP/1.1"),
    "endless empty lines": b"\r\n" * (EMPTY_LINES + 1),
    "a bare carriage return first": b"\r" + request(),
    "a TLS greeting": b"\x16\x03\x01",
    "a space before the colon": request("Content-Length : 0"),
    "a folded header": request("Note: a", " b"),
    "a NUL in a header": request("Note: a\x00"),
    "a signed length": request("Content-Length: +1"),
    "a length of 21 digits": request(f"Content-Length: {1:021}"),
    "two lengths": request("Content-Length: 1", "Content-Length: 2"),
    "a length and chunks": request(CHUNKED, "Content-Length: 1"),
    "a length and chunks, with an offer": request(*JAVA_UPGRADE, CHUNKED, "Content-Length: 1"),
    "another coding": request("Transfer-Encoding: gzip, chunked"),
    "another coding, with an offer": request(*JAVA_UPGRADE, "Transfer-Encoding: gzip"),
    "two codings": request(CHUNKED, CHUNKED),
    "a chunk with no size": request(CHUNKED, body="x\r\n"),
    "a chunk past its size": request(CHUNKED, body="1\r\nab\r\n"),
    "an endless head": b"GET /" + b"a" * UNFINISHED_BYTES,
    "an endless extension": request(CHUNKED, body="1;" + "a" * UNFINISHED_BYTES),
    "an endless trailer": request(CHUNKED, body="0\r\nSum: " + "a" * UNFINISHED_BYTES),
}


@pytest.mark.parametrize("data", MALFORMED.values(), ids=MALFORMED)
def test_what_is_not_http_is_refused_in_its_turn_and_ends_the_connection(echo, data):
    with echo.connect() as (line, stream):
        line.sendall(sized("first") + data)
        assert read_seen(stream)["body"] == "first"
        status, headers = read_head(stream)
        assert (status, headers["connection"]) == (400, "close")
        assert all(headers[name.decode()] == value.decode() for name, value in STANDARD_HEADERS)
        assert json.loads(stream.read())["error"]["code"] == "invalid_request"


def test_a_bad_chunk_after_the_answer_gets_no_second_answer(echo):
    with echo.connect() as (line, stream):
        line.sendall(request(CHUNKED, line="POST /unread HTTP/1.1"))
        read_seen(stream)
        line.sendall(b"x\r\n")
        assert stream.read() == b""


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (
            request(line="BREW /a%20b?c=%20#d HTTP/1.1"),
            {"method": "BREW", "path": "/a b", "query": "c=%20#d"},
        ),
        (
            request(line="GET HTTPS://[::1]:8/a%20b?c HTTP/1.1"),
            {"path": "/a b", "query": "c", "headers": [["host", "[::1]:8"]]},
        ),
        (request(line="GET http://other?c=/d HTTP/1.1"), {"path": "/", "query": "c=/d"}),
        (request(line="OPTIONS * HTTP/1.1"), {"path": "*"}),
        (request("A: \t b c \t", "D:"), {"headers": [["host", "relay"], ["a", "b c"], ["d", ""]]}),
        (b"GET / HTTP/1.1\nHost: relay\n\n", {"headers": [["host", "relay"]]}),
        (
            chunked(["a"], trailer="Authorization: Bearer late\r\n"),
            {"headers": [["host", "relay"], ["transfer-encoding", "chunked"]], "body": "a"},
        ),
    ],
    ids=[
        "unknown method",
        "absolute target",
        "absolute target with no path",
        "asterisk",
        "spaces round a value",
        "bare line feeds",
        "trailer",
    ],
)
def test_an_unusual_request_reaches_the_application(echo, data, expected):
    with echo.connect() as (line, stream):
        line.sendall(data + LAST)
        assert read_seen(stream).items() >= expected.items()
        assert_only_the_last_is_left(stream)


def test_empty_lines_before_a_request_are_skipped_wherever_they_are_split(echo):
    first = b"\r\n\n" + sized("a")
    for cut in (1, 2, 3, len(first), len(first) + 1, len(first) + 2):
        with echo.connect() as (line, stream):
            send_apart(line, first + b"\r\n" * EMPTY_LINES + LAST, [cut])
            assert read_seen(stream)["body"] == "a", cut
            assert_only_the_last_is_left(stream)


@pytest.mark.parametrize("body", ["", "a"])
def test_a_length_may_be_padded_with_zeros(echo, body):
    with echo.connect() as (line, stream):
        line.sendall(request(f"Content-Length: {len(body):010}", body=body))
        assert read_seen(stream)["body"] == body


@pytest.mark.parametrize(
    "values", [("close", "keep-alive"), ("keep-alive", "TE, Close")], ids=["first", "last"]
)
def test_any_line_of_a_repeated_header_may_ask_to_close(echo, values):
    with echo.connect() as (line, stream):
        line.sendall(request(*(f"Connection: {value}" for value in values)))
        assert read_head(stream)[1]["connection"] == "close"


@pytest.mark.parametrize("data", [b"1\r\na", b"0\r\n\r\n"], ids=["unfinished", "finished"])
def test_a_chunked_body_is_freed_without_the_collector(data):
    gc.disable()
    try:
        body = ChunkedBody()
        body.take(data)
        kept = weakref.ref(body)
        del body
        assert kept() is None
    finally:
        gc.enable()


def test_a_client_of_http_1_0_needs_no_host_and_gets_no_chunks(echo):
    with echo.connect() as (line, stream):
        line.sendall(b"GET /stream HTTP/1.0\r\nConnection: keep-alive\r\n\r\n" + LAST)
        _, headers = read_head(stream)
        assert (headers["connection"], headers["transfer-encoding"]) == ("close", None)
        assert json.loads(stream.read())["path"] == "/stream"


@pytest.mark.parametrize("path", ["/", "/stream"])
def test_the_answer_to_head_has_no_body(echo, path):
    with echo.connect() as (line, stream):
        line.sendall(request(line=f"HEAD {path} HTTP/1.1") + LAST)
        assert read_head(stream)[0] == 200
        assert_only_the_last_is_left(stream)


@pytest.mark.parametrize(
    "header", ["a/b%0D%0Ainjected:c", "a/b%0Ainjected:c", "a/b%0D", "injected:c%0D%0Aa/b"]
)
def test_a_line_end_in_a_header_of_the_answer_is_never_sent(echo, header):
    with echo.connect() as (line, stream):
        line.sendall(request(line=f"GET /header/{header} HTTP/1.1"))
        status, headers = read_head(stream)
        assert (status, headers["a"], headers["injected"]) == (500, None, None)


@pytest.mark.parametrize("path", ["/short", "/long"])
def test_an_answer_that_belies_its_length_ends_the_connection(echo, path):
    with echo.connect() as (line, stream):
        line.sendall(request(line=f"GET {path} HTTP/1.1") + LAST)
        assert stream.read() == b""


@pytest.mark.parametrize(("path", "at_once"), [("/", False), ("/stream", True)])
def test_a_head_waits_for_its_body_unless_that_is_a_stream(path, at_once):
    with echoing() as echo, echo.connect() as (line, stream):
        line.sendall(request(line=f"GET {path}?pause HTTP/1.1"))
        assert echo.events.get(timeout=30) == "paused"
        assert bool(select.select([line], [], [], 30 if at_once else 0.1)[0]) == at_once
        echo.release.set()
        assert read_head(stream)[0] == 200


def test_a_held_request_hears_its_client_leave_though_another_is_pipelined():
    with echoing() as echo:
        with echo.connect() as (line, _):
            line.sendall(request(line="GET /held HTTP/1.1") + LAST)
            assert echo.events.get(timeout=30) == "held"
        assert echo.events.get(timeout=30) == "http.disconnect"


def test_requests_do_not_pile_up_behind_those_that_are_being_answered():
    with echoing() as echo, echo.connect() as (line, _):
        slow = sized("a", line="POST /slow HTTP/1.1")
        pipeline = slow * 50 + request(line="GET /?pause HTTP/1.1") + slow * 200_000
        line.settimeout(0.5)
        with suppress(TimeoutError):
            line.sendall(pipeline)
        assert echo.events.get(timeout=30) == "paused"
        (served,) = echo.server.server_state.connections
        assert len(served.flow.unread) < 400_000


@pytest.mark.parametrize("before", [b"", sized("a")], ids=["new", "used"])
def test_an_idle_connection_is_closed(before):
    with echoing(timeout_keep_alive=0.3) as echo, echo.connect() as (line, stream):
        line.sendall(before)
        assert stream.read().count(b"HTTP/1.1 200") == bool(before)


def test_a_request_that_is_being_answered_outlasts_both_time_limits(monkeypatch):
    monkeypatch.setattr(connection, "STALL_SECONDS", 0.4)
    with echoing(timeout_keep_alive=0.4) as echo, echo.connect() as (line, stream):
        send_apart(line, sized("a", line="POST /?pause HTTP/1.1") + LAST[:9], [9])
        time.sleep(1)
        line.sendall(LAST[9:])
        echo.release.set()
        assert read_seen(stream)["body"] == "a"
        assert_only_the_last_is_left(stream)


@pytest.mark.parametrize(
    "start",
    [
        b"GET /",
        sized("a") + b"GET /",
        request("Content-Length: 999"),
        request(*JAVA_UPGRADE, "Content-Length: 999"),
        request("Content-Length: 999", line="POST /unread HTTP/1.1"),
    ],
    ids=["head", "pipelined head", "body", "body of an offer", "body that was answered"],
)
def test_a_request_that_trickles_is_dropped(echo, monkeypatch, start):
    monkeypatch.setattr(connection, "STALL_SECONDS", 0.2)
    with echo.connect() as (line, _), pytest.raises(ConnectionError):
        line.sendall(start)
        for _ in range(400):
            line.sendall(b"a")
            time.sleep(0.02)
