"""From what someone typed to a query for Postgres, and from a match to its snippet. No I/O."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from relay.entries import words
from relay.errors import Code, Refusal

_SNIPPET_BEFORE = 60
_SNIPPET_CHARACTERS = 200
_CHUNK = 64

# A dash excludes a word or phrase. In `--force`, `-f` and `-1` it is only punctuation.
_PART = re.compile(r'(-(?="|[^\W\d]\w))?(?:"([^"]*)"?|([^\s"]+))')
_CURLY_QUOTES = str.maketrans("“”„", '"""')


def _condition(text: str, *, quoted: bool) -> str:
    found, pairs = words.split(text)
    phrase = " <-> ".join(found)
    if quoted or not pairs:
        return phrase
    # Positions run out in a long text, so a compound is found by its pairs. A hyphen may also be a space.
    joined = " & ".join(pairs)
    return f"{joined} | {phrase}" if "-" in text else joined


def text_query(typed: str) -> str:
    """The text for `to_tsquery`, in the words by which entries are indexed."""
    query, operator = "", ""
    for minus, phrase, term in _PART.findall(typed.translate(_CURLY_QUOTES)):
        if term.lower() == "or" and query and not minus:
            operator = "|"
        elif condition := _condition(phrase or term, quoted=not term):
            query, operator = f"{query} {operator} {'!' * len(minus)}({condition})", "&"
    if not query:
        raise Refusal(Code.INVALID_REQUEST, "q needs a word to look for. Punctuation alone finds nothing.")
    return query


def finder(typed: str, stems: Sequence[str]) -> re.Pattern[str]:
    """Where a folded text matches: at a term as it was typed, or else at a word's stem."""
    terms = [r"[\W_]*".join(parts) for parts, pairs in map(words.split, typed.split()) if pairs]
    # The stem of "library" is "librari".
    beginnings = [re.escape(stem.removesuffix("i") if len(stem) > 3 else stem) for stem in stems]
    return re.compile(rf"(?<![^\W_])(?:{'|'.join(terms + beginnings)})")


def _first_match(content: str, pattern: re.Pattern[str]) -> int:
    """Folding may change a text's length, so it is done in chunks, which lead back to the original."""
    chunks = [words.fold(content[start : start + _CHUNK]) for start in range(0, len(content), _CHUNK)]
    match = pattern.search("".join(chunks))
    if match is None:
        return 0
    starts = [0, *accumulate(map(len, chunks[:-1]))]
    index = bisect_right(starts, match.start()) - 1
    return index * _CHUNK + min(match.start() - starts[index], _CHUNK - 1)


def snippet(content: str, pattern: re.Pattern[str]) -> str:
    at = _first_match(content, pattern)
    start = max(0, at - _SNIPPET_BEFORE)
    if start and (space := content.find(" ", start, start + 15)) >= 0:
        start = space
    end = start + _SNIPPET_CHARACTERS
    return "…" * bool(start) + " ".join(content[start:end].split()) + "…" * (end < len(content))
