"""Findings that a reviewer wrote as JSON, though it was asked for lines. No I/O."""

import json
import re
from typing import Any

from relay.server.work.councils.review.diff import Diff
from relay.server.work.councils.review.reports import SEVERITY_OF, Reading, place_in

SIGN = re.compile(r'"(?:findings|issues|severity)"\s*:|^\[\s*\]\s*$', re.IGNORECASE | re.MULTILINE)

_OPENING = re.compile(r'\{\s*"|\[\s*\{|^\[\s*\]', re.MULTILINE)
_MOST_TRIES = 500
_FILE = ("file", "path", "filename", "file_path", "filepath", "location", "place")
_LINE = ("line", "line_number", "start_line", "line_start", "lines")
_SEVERITY = ("severity", "priority", "level")


def read(text: str, diff: Diff, reading: Reading) -> str:
    """Give what is not JSON. Of a document that breaks off, the whole findings are taken."""
    rest, position, decoder = [], 0, json.JSONDecoder(strict=False)
    for _ in range(_MOST_TRIES):
        if not (opening := _OPENING.search(text, position)):
            break
        rest.append(text[position : opening.start()])
        try:
            value, position = decoder.raw_decode(text, opening.start())
            _take(value, diff, reading)
        except (ValueError, RecursionError):
            position, reading.has_rest = opening.start() + 1, True
    else:
        reading.has_rest = True
    return "\n".join([*rest, text[position:]])


def _take(value: Any, diff: Diff, reading: Reading) -> None:
    if isinstance(value, list):
        reading.says_none |= not value
        for each in value:
            _take(each, diff, reading)
        return
    fields = {key.lower(): each for key, each in value.items()} if isinstance(value, dict) else {}
    if lists := [fields[key] for key in ("findings", "issues") if isinstance(fields.get(key), list)]:
        for each in lists:
            _take(each, diff, reading)
        # What stands beside an empty list may be the findings, or why there are none.
        beside = (each for key, each in fields.items() if key == "error" or isinstance(each, list | dict))
        reading.has_rest |= not any(lists) and any(beside)
        return
    file, line, severity = (
        next((str(fields[key]).strip() for key in keys if fields.get(key)), "")
        for keys in (_FILE, _LINE, _SEVERITY)
    )
    place, number = place_in(file[:400], diff), re.search(r"\d{1,9}", line)
    words = [each for key, each in fields.items() if key not in (*_FILE, *_LINE, *_SEVERITY, "id")]
    evidence = "\n".join(each.strip() for each in words if isinstance(each, str)).strip()
    reading.add(
        SEVERITY_OF.get(severity.lower()),
        # JSON can spell half a character, which no answer of ours can hold.
        (place.file if place else file[:400]).encode(errors="replace").decode(),
        int(number[0]) if number else place.line if place else None,
        evidence.encode(errors="replace").decode(),
    )
