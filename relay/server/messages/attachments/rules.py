"""What a file may be called, what it is, and how its entry speaks of it. No I/O."""

import codecs
import hashlib
import re
from collections.abc import Sequence
from typing import NamedTuple

from relay.server.messages.attachments.schemas import MediaType
from relay.shared.errors import Code, Refusal

NAME_BYTES = 255
# As JSON a byte may take six, and a page must still fit in an answer.
PAGE_BYTES = 32 * 1024

# What could end the name's line, or turn the text around it.
_NOT_IN_NAME = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_SIGNATURES: dict[MediaType, re.Pattern[bytes]] = {
    "image/png": re.compile(rb"\x89PNG\r\n\x1a\n"),
    "image/jpeg": re.compile(rb"\xff\xd8\xff"),
    "image/gif": re.compile(rb"GIF8[79]a"),
    "image/webp": re.compile(rb"RIFF....WEBPVP8", re.DOTALL),
}
_SIGNATURE_BYTES = 16


class Held(NamedTuple):
    """A whole file that an entry is about to take."""

    attachment_id: str
    name: str
    size: int


class Examination:
    """What a file's bytes say of it, worked out as they pass."""

    def __init__(self) -> None:
        self._hash = hashlib.sha256()
        self._head = b""
        self._decoder = codecs.getincrementaldecoder("utf-8")()
        self._is_text = True

    def add(self, chunk: bytes) -> None:
        self._hash.update(chunk)
        self._head += chunk[: _SIGNATURE_BYTES - len(self._head)]
        try:
            self._is_text = self._is_text and "\0" not in self._decoder.decode(chunk)
        except UnicodeDecodeError:
            self._is_text = False

    @property
    def sha256(self) -> bytes:
        return self._hash.digest()

    @property
    def is_text(self) -> bool:
        return self._is_text and not self._decoder.getstate()[0]

    @property
    def media_type(self) -> MediaType | None:
        # Prose may begin with "GIF89a", and no real image is text throughout.
        found = (kind for kind, signature in _SIGNATURES.items() if signature.match(self._head))
        return None if self.is_text else next(found, None)


def check_name(name: str) -> None:
    if _NOT_IN_NAME.search(name) or not name.strip() or len(name.encode()) > NAME_BYTES:
        rule = f"1 to {NAME_BYTES} UTF-8 bytes, not blank, with no control character"
        raise Refusal(Code.INVALID_REQUEST, f"A file's name must be {rule}. Rename the file.")


def check_size(size: int, most: int) -> None:
    if size > most:
        message = f"The file is {size:,} bytes, and this relay takes at most {most:,}. Compress or split it."
        raise Refusal(Code.TOO_LARGE, message)


def page_end(data: bytes) -> int:
    """Where to cut UTF-8 that may go on past a page: after a line if there is one, else after a character."""
    if len(data) <= PAGE_BYTES:
        return len(data)
    end = data.rfind(b"\n", 0, PAGE_BYTES) + 1 or PAGE_BYTES
    while data[end] & 0xC0 == 0x80:
        end -= 1
    return end


def caption(files: Sequence[Held]) -> str:
    """The text of a message that has only files."""
    return f"Sent {files[0].name}" + (f" and {len(files) - 1} more" if len(files) > 1 else "")


def notice(room_id: str, entry_id: int, files: Sequence[Held]) -> tuple[str, str]:
    """The list and the directions that follow an entry's text. A gateway's agent learns no more of files."""
    lines = [
        f"{number}. `{file.name.replace('`', chr(39))}`, {file.size:,} byte{'s' * (file.size != 1)}"
        for number, file in enumerate(files, 1)
    ]
    one = len(files) == 1
    address = f"/relay/v1/rooms/{room_id}/entries/{entry_id}/attachments/{1 if one else 'NUMBER'}"
    how = f"\n\nTo get {'it' if one else 'them'}: `relay fetch {entry_id}`, or as a member `GET {address}`."
    return "\n".join(["\n\nAttached:", *lines]), how
