"""Names that a reader would take for one another, by the skeletons of Unicode's UTS 39."""

import asyncio
import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

import orjson

from relay.server.access.presence.access import LIVE
from relay.server.access.rooms.lock import LockedRoom
from relay.server.platform.db.sql import Sql
from relay.shared.errors import Code, Refusal
from relay.shared.names import name_key

# Unicode's Default_Ignorable_Code_Point, which `unicodedata` does not give.
_UNSEEN = re.compile(
    "[\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164"
    "\ufe00-\ufe0f\ufeff\uffa0\ufff0-\ufff8\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)
# The table lacks the blank Braille cell, and takes the Cyrillic palochka for i, though fonts draw it as l.
_CORRECTIONS = {0x2800: " ", 0x04CF: "l"}

_TITLES = Sql(f"""
    SELECT session_id, title, (SELECT name FROM machines WHERE machine_id = session.machine_id)
    FROM sessions session
    WHERE room_id = :room_id AND ({LIVE} OR session_id = :session_id)
""")


async def refuse_lookalike(room: LockedRoom, session_id: str, name: str, reserved: Iterable[str]) -> None:
    """A name that the session already has is never refused."""
    rows = await _TITLES.rows(room.db, room_id=room.room_id, session_id=session_id)
    titles = {row["session_id"]: row["title"] for row in rows}
    if titles.pop(session_id, "").split() == name.split():
        return
    addresses = [f"{row['name']}/{row['title']}" for row in rows if row["session_id"] != session_id]
    # Off the event loop: the table may have to be read, and members choose how long the titles are.
    await asyncio.to_thread(_refuse_imitation, name, reserved, titles.values(), addresses)


def _refuse_imitation(
    name: str, reserved: Iterable[str], titles: Iterable[str], addresses: Iterable[str]
) -> None:
    if not _skeleton(name):
        raise Refusal(Code.INVALID_REQUEST, "name is blank.")
    if "/" in (looks := _skeleton(name)) and any(_looks(looks) & _looks(each) for each in addresses):
        raise Refusal(Code.CONFLICT, "That name looks like another's machine/name. Choose another.")
    if _imitates(name, reserved):
        raise Refusal(Code.CONFLICT, "That name looks like a reserved one. Choose another.")
    if _imitates(name, titles):
        raise Refusal(
            Code.CONFLICT, "That name looks like another in this room. Choose one that differs more."
        )


def _imitates(name: str, others: Iterable[str]) -> bool:
    """The very same name is no imitation: a gateway's session may have it, and `machine/name` tells which."""
    looks, key = _looks(name), name_key(name)
    return any(looks & _looks(other) and name_key(other) != key for other in others)


def _looks(name: str) -> set[str]:
    """As written and in lower case, since names have no case: `Ian` passes for `lan`, and `ian` does not."""
    written = _skeleton(name)
    folded = unicodedata.normalize("NFKC", name).casefold()
    return {_skeleton(written.casefold()), _skeleton(folded)}


def _skeleton(text: str) -> str:
    seen = _UNSEEN.sub("", unicodedata.normalize("NFD", text))
    return " ".join(unicodedata.normalize("NFKD", seen.translate(_prototypes())).split())


@cache
def _prototypes() -> dict[int, str]:
    """Read on first use, and from the library's file: its module would keep 17 MB in every worker."""
    table = orjson.loads((files("confusable_homoglyphs") / "confusables.json").read_bytes())
    prototypes = {}
    # Each pair is listed both ways, so a prototype is the side with more partners, or else more letters.
    for listed, partners in table.items():
        other = partners[0]["c"]
        # Right-to-left letters are listed between two direction marks.
        character, prototype = listed.strip("\u200e"), other.strip("\u200e")
        is_source = len(table[other]) > 1 or len(prototype) > 1 or prototype < character
        if len(partners) == 1 and len(character) == 1 and is_source:
            prototypes[ord(character)] = prototype
    return prototypes | _CORRECTIONS
