"""The bytes of one request, read with httptools.

A parser is given one head or one chunked body, and never what follows. Left to find its own way through a
connection, httptools skips the body of a request that offers an upgrade, as Java's client does with every
one, and reads that body as the next request. It also bounds nothing.
"""

import re
from collections.abc import Callable

from httptools import HttpParserError, HttpParserUpgrade, HttpRequestParser

# The most that a client may send of a head, a chunk's size line or the trailers without ending it.
UNFINISHED_BYTES = 16_384
# Some clients end a body with an empty line, which RFC 9112 has a server skip before the next request.
EMPTY_LINES = 8

_BLANK_LINE = re.compile(rb"\n\r?\n")
# httptools knows only a list of methods, and an unknown one is for the routes to refuse.
_REQUEST_LINE = re.compile(rb"([-!#$%&'*+.^_`|~0-9a-zA-Z]+) ([!-~]+) HTTP/([0-9]\.[0-9])\r?\n")
_ABSOLUTE_TARGET = re.compile(rb"(?i:https?)://([^/?#]*)/?(.*)")
_ANY_REQUEST_LINE = b"POST / HTTP/1.1\r\n"
_SINGLE = (b"host", b"content-length", b"transfer-encoding")
# Headers that are lists, each with the one word that matters here.
_SOUGHT = {b"connection": b"close", b"expect": b"100-continue"}


class Malformed(Exception):
    """What was sent is not HTTP, so nothing after it on the connection can be trusted."""


def end_of_head(data: bytes, searched: int) -> int:
    """Where the head that begins `data` ends, or 0 if not yet. It does not end in the first `searched`."""
    if blank := _BLANK_LINE.search(data, searched - 2):
        return blank.end()
    if len(data) > UNFINISHED_BYTES or data[0] <= ord(" "):
        raise Malformed
    return 0


class Head:
    __slots__ = ("_noted", "body", "expects_continue", "headers", "keep_alive", "method", "target", "version")

    def __init__(self, data: bytes) -> None:
        line = _REQUEST_LINE.match(data)
        if line is None:
            raise Malformed
        self.method, self.target, self.version = line.groups()
        self.headers: list[tuple[bytes, bytes]] = []
        self._noted: dict[bytes, bytes] = {}
        parser = HttpRequestParser(self)
        parser.set_dangerous_leniencies(lenient_optional_cr_before_lf=True)
        try:
            parser.feed_data(_ANY_REQUEST_LINE + data[line.end() :])
        except HttpParserUpgrade:
            pass
        except HttpParserError:
            raise Malformed from None
        noted = self._noted
        if b"host" not in noted and self.version == b"1.1":
            raise Malformed
        modern = self.version >= b"1.1"
        self.keep_alive = modern and b"connection" not in noted
        self.expects_continue = modern and b"expect" in noted
        self.body = _body(noted.get(b"content-length"), noted.get(b"transfer-encoding"))
        if not self.target.startswith(b"/") and (absolute := _ABSOLUTE_TARGET.match(self.target)):
            self._take_absolute_target(*absolute.groups())

    def _take_absolute_target(self, authority: bytes, rest: bytes) -> None:
        """RFC 9112 puts its host in the place of `Host`. RFC 9110 lets it have no user, and no empty host."""
        if not authority.partition(b":")[0] or b"@" in authority:
            raise Malformed
        self.target = b"/" + rest
        self.headers = [(b"host", authority), *(each for each in self.headers if each[0] != b"host")]

    def on_header(self, name: bytes, value: bytes) -> None:
        name, value = name.lower(), value.strip(b" \t")
        self.headers.append((name, value))
        if name in _SINGLE:
            if name in self._noted:
                raise Malformed
            self._noted[name] = value
        elif name in _SOUGHT and _lists(value, _SOUGHT[name]):
            self._noted[name] = value


def _lists(value: bytes, word: bytes) -> bool:
    value = value.lower()
    return word in value and word in map(bytes.strip, value.split(b","))


def _body(length: bytes | None, coding: bytes | None) -> "SizedBody | ChunkedBody | None":
    if coding is not None:
        if coding.lower() != b"chunked" or length is not None:
            raise Malformed
        return ChunkedBody()
    if length is None:
        return None
    if not length.isdigit() or len(length) > 20:
        raise Malformed
    return SizedBody(size) if (size := int(length)) else None


class SizedBody:
    def __init__(self, length: int) -> None:
        self._left = length

    def take(self, data: bytes) -> tuple[bytes, bytes | None]:
        """The body's content in `data`, and once the body has ended, what follows it."""
        left = self._left
        self._left -= len(data)
        return (data, None) if self._left > 0 else (data[:left], data[left:])


class _Chunks:
    """What a parser has found. Apart from the parser's owner, or the two would wait for the collector."""

    def __init__(self) -> None:
        self.contents: list[bytes] = []
        self.on_body: Callable[[bytes], None] = self.contents.append
        self.ended = False

    def on_message_complete(self) -> None:
        self.ended = True


class ChunkedBody:
    """Extensions and trailers are dropped."""

    def __init__(self) -> None:
        self._chunks = _Chunks()
        self._since_content = 0
        self._parser = HttpRequestParser(self._chunks)
        self._parser.set_dangerous_leniencies(lenient_spaces_after_chunk_size=True)
        self._parser.feed_data(_ANY_REQUEST_LINE + b"Transfer-Encoding: chunked\r\n\r\n")

    def take(self, data: bytes) -> tuple[bytes, bytes | None]:
        start = 0
        while start < len(data) and not self._chunks.ended:
            # The parser does not tell where the body ended, so stop wherever it can: after a blank line,
            # which may have begun in the read before.
            found = start if start < 2 else data.find(b"\n\r\n", start - 2) + 2
            end = len(data) if found < start else found + 1
            try:
                self._parser.feed_data(data[start:end])
            except (HttpParserError, HttpParserUpgrade):
                raise Malformed from None
            start = end
        content = b"".join(self._chunks.contents)
        self._chunks.contents.clear()
        if self._chunks.ended:
            return content, data[start:]
        self._since_content = 0 if content else self._since_content + len(data)
        if self._since_content > UNFINISHED_BYTES:
            raise Malformed
        return content, None
