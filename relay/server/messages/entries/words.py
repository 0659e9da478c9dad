"""The words that search knows a text by. An entry and a query go through the same steps.

Postgres's parser would keep `src/parser.py` whole and tell `é` from `e`, so it is given plain words, to stem.
A term such as `parse_header` is indexed as its parts, and as each pair of neighbours joined.
So is `parseHeader`, besides being indexed whole.

A room's log is cut into shelves, and each entry has its shelf as one more word. A search reads the newest
shelf first and stops when its page is full, so a common word costs no more than a rare one.
"""

import hashlib
import re
import unicodedata
from collections.abc import Iterable
from itertools import pairwise, starmap
from typing import Literal

SHELF_ENTRIES = 8192
# The role of a decision, and of a council's advice that awaits one.
DECISION = "decision"

_LONGEST_WORD = 100
# Unicode's expansions could take a text past what a tsvector holds.
_MOST_CHARACTERS = 150_000
# A publish indexes this much, since it holds the event loop and the room's lock. A job does the rest.
_BYTES_AT_ONCE = 8192
# Each is two words, and few of those repeat, so this many cost what 8 KiB of English does.
_UNSPACED_AT_ONCE = 400

_WORD = re.compile(r"[^\W_]+")
_TERM = re.compile(r"[^\W_]+(?:[_./\\:-]+[^\W_]+)*")
_ACCENTS = re.compile("[\u0300-\u036f\u00ad]")
_STROKED = str.maketrans({"ł": "l", "ø": "o", "đ": "d", "ħ": "h", "\u0131": "i", "æ": "ae", "œ": "oe"})
# These scripts put no space between words, or before an ending, so a run is a compound of its characters.
_SCRIPTS = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"
_UNSPACED = re.compile(f"[{_SCRIPTS}]+")
_MUCH_UNSPACED = re.compile(f"(?:[^{_SCRIPTS}]*+[{_SCRIPTS}]){{{_UNSPACED_AT_ONCE}}}")
# Normalising sorts a run of combining marks in quadratic time. U+034F ends a run, and means nothing.
_MARKS = re.compile(r"(?:[^\w\x00-\x7f]|[\uff9e\uff9f]){32}")

# The alphabets in which code is written end before U+2000.
_UPPER, _LOWER = ("".join(filter(case, map(chr, range(0x2000)))) for case in (str.isupper, str.islower))
_NAME = re.compile(f"[{_UPPER}{_LOWER}0-9]+")
# The capital that begins a later part: of `getUser`, `utf8Text` or `HTTPServer`, but none of `URLs`.
_HUMP = re.compile(f"[{_UPPER}](?:(?<=[{_LOWER}0-9].)|(?<=[{_UPPER}].)(?=[{_LOWER}]{{2}}))")


def _normal(form: Literal["NFC", "NFKD"], text: str) -> str:
    return unicodedata.normalize(form, _MARKS.sub("\\g<0>\u034f", text))


def fold(text: str) -> str:
    """Without case or accents."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", _normal("NFKD", text).casefold()).translate(_STROKED)
    return _UNSPACED.sub(lambda run: f" {'_'.join(run[0])} ", _normal("NFC", bare))


def _joined(left: str, right: str) -> str:
    """`parse_header` is then also `parseHeader`, but 1.5 must not be 15."""
    return f"{left}x{right}" if left[-1].isdigit() and right[0].isdigit() else left + right


def split(text: str) -> tuple[list[str], list[str]]:
    """A text's words in order, and the joined pairs of its compound terms."""
    words: list[str] = []
    pairs: list[str] = []
    for piece in fold(text).split():
        # Most pieces are one word, and every publish comes through here.
        if (word := piece.rstrip(".,:;!?")).isalnum():
            words.append(word[:_LONGEST_WORD])
            continue
        for term in _TERM.findall(piece):
            parts = [part[:_LONGEST_WORD] for part in _WORD.findall(term)]
            words += parts
            pairs += starmap(_joined, pairwise(parts))
    return words, pairs


def parted(text: str, mark: str) -> str:
    """With `mark` between the parts of each camelCase name."""
    return _HUMP.sub(lambda capital: mark + capital[0], text)


def indexed(title: str | None, content: str) -> str:
    text = f"{title} {content}" if title else content
    words, pairs = split(text)
    if _HUMP.search(text):
        # They come last, so that they break no phrase and crowd out no whole word.
        names = " ".join(filter(_HUMP.search, dict.fromkeys(_NAME.findall(text))))
        parts, joined = split(parted(names, "_"))
        pairs += parts + joined
    return " ".join(words + pairs)[:_MOST_CHARACTERS]


def all_indexed(texts: Iterable[tuple[str | None, str]]) -> list[str]:
    return list(starmap(indexed, texts))


def beginning(content: str) -> str:
    start = content[:_BYTES_AT_ONCE].encode()[:_BYTES_AT_ONCE].decode(errors="ignore")
    return much[0] if not start.isascii() and (much := _MUCH_UNSPACED.match(start)) else start


def label(facet: str, value: str) -> str:
    """A word that no text can contain, by which the index filters."""
    return "=" + hashlib.blake2b(f"{facet} {fold(value).strip()}".encode(), digest_size=6).hexdigest()


def shelf_label(shelf: str, room_id: str = "CAST(:room_id AS uuid)") -> str:
    """The SQL for the label of one of a room's shelves."""
    return f"('=' || {room_id} || '/' || {shelf})"
