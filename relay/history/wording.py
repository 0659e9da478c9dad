"""From what someone typed to a query for Postgres, and from a match to its snippet. No I/O."""

import re
from bisect import bisect_left
from collections.abc import Sequence

from relay.entries import words
from relay.errors import Code, Refusal

_SNIPPET_BEFORE = 60
_SNIPPET_CHARACTERS = 200

# One dash excludes a word. Two are an option's name.
_PART = re.compile(r'(-(?=[\w"]))?(?:"([^"]*)"?|([^\s"]+))')
_CURLY_QUOTES = str.maketrans("“”„", '"""')


def web_query(typed: str) -> str:
    """The text for `websearch_to_tsquery`, in the words by which entries are indexed."""
    parts: list[str] = []
    for minus, phrase, term in _PART.findall(typed.translate(_CURLY_QUOTES)):
        found, pairs = words.split(phrase or term)
        if term.lower() == "or" and parts and not minus:
            parts.append("or")
        elif term and pairs:
            # Positions run out in a long text, so a compound is found by its pairs and not as a phrase.
            parts += [f'{minus}"{pair}"' for pair in pairs]
        elif found:
            parts.append(f'{minus}"{" ".join(found)}"')
    if not parts:
        raise Refusal(Code.INVALID_REQUEST, "q needs a word to look for. Punctuation alone finds nothing.")
    return " ".join(parts)


def finder(typed: str, stems: Sequence[str]) -> re.Pattern[str]:
    """Where a folded text matches: at a term as it was typed, or else at a word's stem."""
    terms = ["[\\W_]*".join(words.split(term)[0]) for term in typed.split() if words.split(term)[1]]
    # The stem of "library" is "librari".
    beginnings = [re.escape(stem.removesuffix("i") if len(stem) > 3 else stem) for stem in stems]
    return re.compile(rf"(?<![^\W_])(?:{'|'.join(terms + beginnings)})")


def snippet(content: str, pattern: re.Pattern[str]) -> str:
    folded, at = words.fold(content), 0
    if match := pattern.search(folded):
        at = match.start()
        if len(folded) != len(content):
            at = bisect_left(range(len(content)), at, key=lambda end: len(words.fold(content[:end])))
    start = max(0, at - _SNIPPET_BEFORE)
    if start and (space := content.find(" ", start, at)) >= 0:
        start = space
    end = start + _SNIPPET_CHARACTERS
    return "…" * bool(start) + " ".join(content[start:end].split()) + "…" * (end < len(content))
