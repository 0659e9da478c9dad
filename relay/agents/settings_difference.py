"""What `relay connect --dry-run` shows of a change."""

import difflib
import re
from collections.abc import Iterator

from relay.agents.adapters import Change
from relay.agents.settings_text import text_of

_TOKEN = re.compile(r'"(?:[^"\\\n]++|\\.)*+"|\w+|\s+|.')


def difference(change: Change) -> list[str]:
    """Only what is added or removed, and nothing beside it: the user's own entries may hold secrets."""
    lines = [f"{change.path}:"]
    for old, new in _edits((text_of(change.path) or "").splitlines(), (change.text or "").splitlines()):
        for edit in _edits(_TOKEN.findall("\n".join(old)), _TOKEN.findall("\n".join(new))):
            for sign, tokens in zip("-+", edit, strict=True):
                lines += (f"{sign} {each}" for each in "".join(tokens).splitlines() if each.strip(" \t,"))
    return lines


def _edits(old: list[str], new: list[str]) -> Iterator[tuple[list[str], list[str]]]:
    """The matcher is quadratic, so it is spared the ends that are the same."""
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    for kind, start, end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
        if kind != "equal":
            yield old[start:end], new[new_start:new_end]


def _shared(old: list[str], new: list[str]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((at for at, (one, other) in pairs if one != other), min(len(old), len(new)))
