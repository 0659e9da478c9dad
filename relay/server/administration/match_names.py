"""Matching names in any case. Postgres's `lower` follows the database's locale, and in C knows only ASCII."""

import unicodedata
from collections.abc import Mapping
from functools import cache
from typing import Any

# No script beyond this has cases.
_END_OF_CASES = 0x1F000
_SHARP_S, _CAPITAL_SHARP_S = "\u00df", "\u1e9e"


@cache
def _small_letters() -> dict[int, str]:
    """Going by way of the capital makes one letter of both small sigmas, and of the dotted and dotless i."""
    small = {}
    for letter in map(chr, range(_END_OF_CASES)):
        capital = letter.upper()
        if (folded := (capital if len(capital) == 1 else letter).lower()[0]) != letter:
            small[ord(letter)] = folded
    return small


def _fold(typed: str) -> str:
    plain = unicodedata.normalize("NFKC", typed).replace(_SHARP_S, "ss").replace(_CAPITAL_SHARP_S, "ss")
    return plain.translate(_small_letters())


def _folded(text: str) -> str:
    """`_fold` in SQL, for those letters that were typed. No other can be part of a match."""
    plain = f"replace(replace(normalize({text}, NFKC), '{_SHARP_S}', 'ss'), '{_CAPITAL_SHARP_S}', 'ss')"
    return f"translate({plain}, CAST(:capitals AS text), CAST(:smalls AS text))"


def parameters(query: Mapping[str, Any]) -> dict[str, Any]:
    """The query's values, with what `named` and `matching` need."""
    typed = {key: _fold(query[key]) for key in ("q", "name") if query.get(key)}
    letters = set("".join(typed.values()))
    cases = (
        {chr(code): small for code, small in _small_letters().items() if small in letters} if typed else {}
    )
    return {**query, **typed, "capitals": "".join(cases), "smalls": "".join(cases.values())}


def named(column: str) -> str:
    return f"(CAST(:name AS text) IS NULL OR {_folded(column)} = :name)"


def exactly(column: str) -> str:
    return f"(CAST(:q AS text) IS NULL OR {_folded(column)} = btrim(:q))"


def matching(names: str, ids: str) -> str:
    """Each word of `q` is part of a name or begins an id. A very short word would begin ids by chance."""
    return f"""(CAST(:q AS text) IS NULL OR NOT EXISTS (
        SELECT FROM string_to_table(:q, ' ') word
        WHERE strpos({_folded(f"concat_ws(' ', {names})")}, word) = 0
            AND (length(word) < 4 OR strpos(concat_ws(' ', '', {ids}), ' ' || word) = 0)
    ))"""
