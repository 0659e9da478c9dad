"""Reading `TAKE`, `BLOCK: …`, `FINISH: …` and `DROP: …` as models and people type them. No I/O."""

import re
from typing import NamedTuple

from relay.server.work.tasks.schemas import Keyword

_ACTIONS: dict[str, Keyword] = {
    "take": "take",
    "taken": "take",
    "block": "block",
    "blocked": "block",
    "finish": "finish",
    "finished": "finish",
    "drop": "drop",
    "dropped": "drop",
}
# Most posts have none, and then nothing more is asked about them.
ANY = re.compile("take|block|finish|drop", re.IGNORECASE | re.ASCII)
_MARKS = r"""[*_`"'“”\[\]]{0,6}+"""
_WORD = re.compile(
    rf"[ \t\ufeff]{{0,3}}+(?:#{{1,6}} |[-*•] )?[^\w\s>]{{0,3}}+ ?{_MARKS}"
    rf"(?P<word>(?ai:{'|'.join(_ACTIONS)}))(?: (?i:task )?#?(?P<id>[0-9]{{1,16}}))?{_MARKS}"
).pattern
# "Take your time" and "DROP TABLE" are prose, so something must end the word.
_FIRST = re.compile(
    rf"\s*+{_WORD}(?:[ \t]*+(?:[:\uff1a\u2014\u2013\r\n]|$)|[.!]{_MARKS}(?=\s|$)| -+ ){_MARKS}"
)
_TAKE_AND_MORE = re.compile(rf"\s*+{_MARKS}(?P<word>TAKE)(?P<id>){_MARKS}[ ,;]++(?![A-Z]{{2}}|#?[0-9])")
_LATER = re.compile(rf"^(?:(?P<fence>```|~~~)|{_WORD}(?::|\r?$){_MARKS})", re.MULTILINE)


class Said(NamedTuple):
    action: Keyword
    # Where the reason or the result begins.
    start: int
    task_id: int | None = None


def _said(match: re.Match[str]) -> Said:
    return Said(_ACTIONS[match["word"].lower()], match.end(), int(match["id"]) if match["id"] else None)


def read(text: str, *, any_line: bool) -> Said | None:
    """With `any_line`, one word in capitals counts after a preamble too, or after `TAKE`."""
    # A preview puts an ellipsis for the rest of the text.
    match = _FIRST.match(text.removesuffix("…")) or _TAKE_AND_MORE.match(text)
    first = _said(match) if match else None
    if not any_line or (first and first.action != "take"):
        return first
    later, fenced = [], False
    for line in _LATER.finditer(text):
        if line["fence"]:
            fenced = not fenced
        elif not fenced and line["word"].isupper():
            later.append(_said(line))
    reports = [each for each in later if each.action != "take"]
    # Several are the directions, repeated.
    return reports[0] if len(reports) == 1 else first or (later[0] if later and not reports else None)
