"""When two typed names are the same name."""

import unicodedata

NAME_CHARACTERS = 80
ABOUT_CHARACTERS = 200
EVERYONE = "all"
PEOPLE = "@human"


def name_key(name: str) -> str:
    """Names that differ only in case, spacing, width or unseen characters are one name."""
    seen = unicodedata.normalize("NFKC", name)
    if not seen.isprintable():
        seen = seen.translate({ord(each): None for each in set(seen) if unicodedata.category(each) == "Cf"})
    return " ".join(seen.casefold().split())
