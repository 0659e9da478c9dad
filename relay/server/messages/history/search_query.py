"""From what someone typed to a query for Postgres, and from a match to its snippet. No I/O."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from relay.server.messages.entries import words
from relay.shared.errors import Code, Refusal

_SNIPPET_BEFORE = 60
_SNIPPET_CHARACTERS = 200
_CHUNK = 64
# A snippet looks for so many of a query's words, and so many parts of each.
_SOUGHT = 32
_TERM_PARTS = 6

# A dash excludes a word or phrase. In `--force`, `-f` and `-1` it is only punctuation.
_PART = re.compile(r'(-(?="|[^\W\d]\w))?(?:"([^"]*)"?|([^\s"]+))')
_CURLY_QUOTES = str.maketrans("“”„", '"""')


def _condition(text: str, *, quoted: bool) -> str:
    found, pairs = words.split(text)
    phrase = " <-> ".join(found)
    if quoted or not pairs:
        return phrase
    # Positions run out in a long text, so a compound is found by its pairs. A hyphen may also be a space.
    joined = " & ".join(dict.fromkeys(pairs))
    return f"{joined} | {phrase}" if "-" in text else joined


def text_query(typed: str) -> str:
    """The text for `to_tsquery`, in the words by which entries are indexed. It says nothing twice."""
    choices: list[list[str]] = [[]]
    for minus, phrase, term in _PART.findall(typed.translate(_CURLY_QUOTES)):
        if term.lower() == "or" and choices[0] and not minus:
            choices.append([])
        elif condition := _condition(phrase or term, quoted=not term):
            choices[-1].append(f"{'!' * len(minus)}({condition})")
    if not choices[0]:
        raise Refusal(Code.INVALID_REQUEST, "q needs a word to look for. Punctuation alone finds nothing.")
    return " | ".join(dict.fromkeys(" & ".join(dict.fromkeys(needed)) for needed in choices if needed))


def terms(typed: str) -> tuple[dict[str, str], list[str]]:
    """Each word or phrase that is sought, by its text for `to_tsquery`, and the texts of those excluded."""
    sought, excluded = dict[str, str](), []
    for minus, phrase, term in _PART.findall(typed.translate(_CURLY_QUOTES)):
        if not (condition := _condition(phrase or term, quoted=not term)):
            continue
        if minus:
            excluded.append(condition)
        elif term.lower() != "or":
            sought.setdefault(condition, phrase or term.rstrip("?!,.;:"))
    return sought, excluded


def _finder(typed: str, stems: Sequence[str]) -> re.Pattern[str]:
    """Where a folded text matches: at a term as it was typed, or else at a word's stem.

    It is tried only where a word begins, looks a few words ahead and never goes back, so it is linear.
    """
    terms = [
        r"[\W_]*+".join(parts[:_TERM_PARTS]) for parts, pairs in map(words.split, typed.split()) if pairs
    ]
    # The stem of "library" is "librari".
    beginnings = [re.escape(stem.removesuffix("i") if len(stem) > 3 else stem) for stem in stems]
    sought = [*list(dict.fromkeys(terms))[:_SOUGHT], *list(dict.fromkeys(beginnings))[:_SOUGHT]]
    return re.compile(rf"(?<![^\W_])(?=[^\W_])(?:{'|'.join(sought)})")


def _first_match(content: str, pattern: re.Pattern[str]) -> int | None:
    """Folding may change a text's length, so it is done in chunks, which lead back to the original."""
    chunks = [words.fold(content[start : start + _CHUNK]) for start in range(0, len(content), _CHUNK)]
    match = pattern.search("".join(chunks))
    if match is None:
        return None
    starts = [0, *accumulate(map(len, chunks[:-1]))]
    index = bisect_right(starts, match.start()) - 1
    return index * _CHUNK + min(match.start() - starts[index], _CHUNK - 1)


def _snippet(content: str, pattern: re.Pattern[str]) -> str:
    at = _first_match(content, pattern)
    if at is None:
        # It may be a part of a camelCase name. No content has a NUL of its own.
        parted = words.parted(content, "\0")
        at = _first_match(parted, pattern) or 0
        at -= parted.count("\0", 0, at)
    start = max(0, at - _SNIPPET_BEFORE)
    if start and (space := content.find(" ", start, start + 15)) >= 0:
        start = space
    end = start + _SNIPPET_CHARACTERS
    return "…" * bool(start) + " ".join(content[start:end].split()) + "…" * (end < len(content))


def snippets(contents: Sequence[str], typed: str, stems: Sequence[str]) -> list[str]:
    pattern = _finder(typed, stems)
    return [_snippet(content, pattern) for content in contents]
