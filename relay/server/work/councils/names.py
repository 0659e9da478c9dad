"""What an agenda may call a step or a role. No I/O."""

import unicodedata

LETTERS = 32
# So that a question has room for every name, however many marks its letters carry.
_BYTES = 4 * LETTERS
# They decide how Persian, Indic and Mongolian words are spelled. Other unseen characters come from pasting.
_JOINERS = "\u200c\u200d\u180e"
# Apostrophes, and what Catalan, Hebrew, Tibetan, Ethiopic and Japanese put within or between words.
_SEPARATORS = " '\u2019\xb7\u05f3\u05f4\u0f0b\u1361\u30fb\uff65"


def as_name(typed: str) -> str | None:
    """The name as it is stored and shown, or None if that is no name."""
    words = " ".join(typed.split())
    if len(words) > 4 * _BYTES:
        return None
    seen = "".join(each for each in words if each in _JOINERS or unicodedata.category(each) != "Cf")
    name = unicodedata.normalize("NFC", " ".join(seen.split()))
    letters = [each for each in name if not (each in _JOINERS or unicodedata.category(each)[0] == "M")]
    is_name = (
        _is_letter(name[:1])
        and all(_is_letter(each) or _is_separator(each) for each in letters)
        # A move's line could not tell it from a closing quotation mark.
        and not name.endswith(("'", "\u2019"))
    )
    return name if is_name and len(letters) <= LETTERS and len(name.encode()) <= _BYTES else None


def _is_letter(character: str) -> bool:
    return character.isalnum() or character == "_"


def _is_separator(character: str) -> bool:
    return character in _SEPARATORS or unicodedata.category(character) == "Pd"
