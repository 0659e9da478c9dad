"""The words that search knows a text by. An entry and a query go through the same steps.

Postgres's parser would keep `src/parser.py` whole and tell `é` from `e`, so it is given plain words, to stem.
A term such as `parse_header` is indexed as its parts, and as each pair of neighbours joined.

A room's log is cut into shelves, and each entry has its shelf as one more word. A search reads the newest
shelf first and stops when its page is full, so a common word costs no more than a rare one.
"""

import hashlib
import re
import unicodedata
from itertools import pairwise, starmap

SHELF_ENTRIES = 8192

_LONGEST_WORD = 100
# Unicode's expansions could take a text past what a tsvector holds.
_MOST_CHARACTERS = 150_000

_WORD = re.compile(r"[^\W_]+")
_TERM = re.compile(r"[^\W_]+(?:[_./\\:-]+[^\W_]+)*")
_ACCENTS = re.compile("[\u0300-\u036f\u00ad]")
_STROKED = str.maketrans({"ł": "l", "ø": "o", "đ": "d", "ħ": "h", "\u0131": "i", "æ": "ae", "œ": "oe"})
# These scripts put no space between words, or before an ending, so a run is a compound of its characters.
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3]+")


def fold(text: str) -> str:
    """Without case or accents."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_STROKED)
    return _UNSPACED.sub(lambda run: f" {'_'.join(run[0])} ", unicodedata.normalize("NFC", bare))


def _joined(left: str, right: str) -> str:
    """`parse_header` is then also `parseHeader`, but 1.5 must not be 15."""
    return f"{left}x{right}" if left[-1].isdigit() and right[0].isdigit() else left + right


def split(text: str) -> tuple[list[str], list[str]]:
    """A text's words in order, and the joined pairs of its compound terms."""
    words: list[str] = []
    pairs: list[str] = []
    for piece in fold(text).split():
        # Most pieces are one word, and every publish comes through here.
        if piece.isalnum():
            words.append(piece[:_LONGEST_WORD])
            continue
        for term in _TERM.findall(piece):
            parts = [part[:_LONGEST_WORD] for part in _WORD.findall(term)]
            words += parts
            pairs += starmap(_joined, pairwise(parts))
    return words, pairs


def indexed(title: str | None, content: str) -> str:
    words, pairs = split(f"{title} {content}" if title else content)
    return " ".join(words + pairs)[:_MOST_CHARACTERS]


def label(facet: str, value: str) -> str:
    """A word that no text can contain, by which the index filters."""
    return "=" + hashlib.blake2b(f"{facet} {fold(value).strip()}".encode(), digest_size=6).hexdigest()


def shelf_label(shelf: str) -> str:
    """The SQL for the label of one of `:room_id`'s shelves."""
    return f"('=' || CAST(:room_id AS uuid) || '/' || {shelf})"
