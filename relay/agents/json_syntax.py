"""Where each value lies in a JSON text that may have comments and trailing commas."""

import json
import re
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any

_GAP = re.compile(r"(?:[ \t\r\n]+|//[^\r\n]*|/\*.*?\*/)*+", re.DOTALL)
_CLOSERS = {"{": "}", "[": "]"}
_KINDS = {"{": dict, "[": list}
_DECODER = json.JSONDecoder()


class Node:
    """In plain JSON, which may be many megabytes, only what is asked for is taken apart."""

    # Its key or index, where it begins with its key, and where the comma after it is.
    key: str | int = 0
    head = 0
    comma: int | None = None

    def __init__(self, text: str, start: int, is_plain: bool) -> None:
        self._text, self.start, self.kind = text, start, _KINDS.get(text[start : start + 1])
        self.is_plain = is_plain or self.kind is None
        if self.is_plain:
            self.end = _DECODER.raw_decode(text, start)[1]
        else:
            self.children, self.end = self._entries()

    @cached_property
    def children(self) -> list["Node"]:
        return self._entries()[0] if self.kind else []

    @property
    def value(self) -> Any:
        if self.is_plain:
            return _DECODER.raw_decode(self._text, self.start)[0]
        values = {each.key: each.value for each in self.children}
        return values if self.kind is dict else list(values.values())

    def _entries(self) -> tuple[list["Node"], int]:
        text, closer = self._text, _CLOSERS[self._text[self.start]]
        children, at = list[Node](), _skip(text, self.start + 1)
        while not text.startswith(closer, at):
            if children and children[-1].comma is None:
                raise json.JSONDecodeError(f"Expecting ',' or '{closer}'", text, at)
            key, value_start = _key(text, at) if closer == "}" else (len(children), at)
            children.append(child := Node(text, value_start, self.is_plain))
            child.key, child.head, at = key, at, _skip(text, child.end)
            if text.startswith(",", at):
                child.comma, at = at, _skip(text, at + 1)
        return children, at + 1

    def trailing_comma(self) -> int | None:
        """Where one is, at any depth."""
        if self.is_plain or not self.children:
            return None
        return next(filter(None, map(Node.trailing_comma, self.children)), self.children[-1].comma)


def parse(text: str) -> Node | None:
    """None if it holds no value. Raises `json.JSONDecodeError`, whose message quotes nothing."""
    start = _skip(text, int(text.startswith("\ufeff")))
    if start == len(text):
        return None
    root = _root(text, start)
    if (rest := _skip(text, root.end)) < len(text):
        raise json.JSONDecodeError("Expecting the end of the file", text, rest)
    return root


# One command reads a file several times, with the edits of a few small ones between.
@lru_cache(maxsize=32)
def _root(text: str, start: int) -> Node:
    with suppress(json.JSONDecodeError):
        return Node(text, start, is_plain=True)
    return Node(text, start, is_plain=False)


def _skip(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _key(text: str, at: int) -> tuple[str, int]:
    if not text.startswith('"', at):
        raise json.JSONDecodeError("Expecting a name in double quotes", text, at)
    key, end = _DECODER.raw_decode(text, at)
    if not text.startswith(":", colon := _skip(text, end)):
        raise json.JSONDecodeError("Expecting ':'", text, colon)
    return key, _skip(text, colon + 1)
