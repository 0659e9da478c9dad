"""What an entry's text may be."""

import re

from relay.shared.errors import Code, Refusal

CONTENT_BYTES = 65_536
TITLE_BYTES = 256
KEY_BYTES = 256
ATTACH_HINT = "Attach long text as a file."

# What JavaScript's trim() removes, which is how the protocol's clients judge a blank.
_SPACE = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200B))
)
# Compiled on first use, since every command loads this file.
_FORBIDDEN = "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff]"
_BREAK = re.compile("[\t\r\n]")


def _check_characters(field: str, text: str) -> None:
    if re.search(_FORBIDDEN, text):
        rule = "has a broken character, or a control character other than a tab or a line's end. Remove it"
        raise Refusal(Code.INVALID_REQUEST, f"{field} {rule}.")


def too_long(field: str, size: int, most_bytes: int, advice: str = "Shorten it.") -> Refusal:
    return Refusal(Code.INVALID_REQUEST, f"{field} is {size:,} bytes. The limit is {most_bytes:,}. {advice}")


def check_text(field: str, text: str, most_bytes: int) -> None:
    _check_characters(field, text)
    if not text.strip(_SPACE):
        raise Refusal(Code.INVALID_REQUEST, f"{field} is blank.")
    if (size := len(text.encode())) > most_bytes:
        raise too_long(field, size, most_bytes)


def clean_title(title: str) -> str:
    _check_characters("The title", title)
    title = title.strip(_SPACE)
    check_text("The title", title, TITLE_BYTES)
    if _BREAK.search(title):
        raise Refusal(Code.INVALID_REQUEST, "The title must be one line, without tabs.")
    return title


def title_from(content: str) -> str:
    line = content.lstrip(_SPACE).partition("\n")[0].rstrip(_SPACE)[:TITLE_BYTES]
    return _BREAK.sub(" ", line).encode()[:TITLE_BYTES].decode(errors="ignore")


def quoted_title(title: str) -> str:
    """A title is its session's own text, and must not read as the relay's."""
    return "`" + (" ".join(title[:40].replace("`", "'").split()) or "untitled") + "`"
