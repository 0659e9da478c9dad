"""Finding invitation links in text, whatever a chat, a mail or an editor has put around them."""

import re
import unicodedata
from collections.abc import Iterator
from urllib.parse import unquote

from relay.shared import fingerprints

# The address is bounded, so that the search stays linear, and stops at the next scheme, as in Markdown.
ORIGIN = r"(?P<origin>https?://(?:(?!https?://)\S){1,300}?)"
_LINK = rf"(?ai)(?P<emphasis>_{{0,3}}){ORIGIN}/rooms/join/?#invite=(?P<token>[\w-]+){fingerprints.SUFFIX}"
_TOKEN_LENGTHS = range(43, 129)


def as_sent(text: str) -> str:
    """Undo percent escapes and the backslashes of Markdown and shells, and drop invisible characters."""
    unescaped = re.sub(r"\\(?=[-_#=./:])", "", unquote(text))
    return "".join(each for each in unescaped if unicodedata.category(each) != "Cf")


def invitations_in(text: str) -> Iterator[tuple[str, str, str | None]]:
    """The address, the token and the unchecked fingerprint of each."""
    for found in re.finditer(_LINK, as_sent(text)):
        # A token may end in an underscore, so only those that also open the link are Markdown's.
        token = found["token"].removesuffix(found["emphasis"] if found["fingerprint"] is None else "")
        if len(token) in _TOKEN_LENGTHS:
            yield found["origin"], token, found["fingerprint"]
