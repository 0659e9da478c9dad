"""What the relay is told in place of a path. No I/O.

The key is a commit's id, which is never sent. So only one who has the repository can test a guess at a path.
The room is part of the key, so that nothing links two rooms.
"""

import hmac
import unicodedata

from relay.shared.overlaps import REPOSITORY_DIGITS


def _hash(commit: str, room_id: str, *parts: str) -> str:
    # macOS may spell a name's accents apart.
    text = unicodedata.normalize("NFC", "\0".join(parts)).encode(errors="surrogatepass")
    return hmac.digest(f"{commit} {room_id}".encode(), text, "sha256").hex()


def of_repository(commit: str, room_id: str) -> str:
    return _hash(commit, room_id, "repository")[:REPOSITORY_DIGITS]


def of_file(commit: str, room_id: str, path: str) -> str:
    return of_repository(commit, room_id) + _hash(commit, room_id, "file", path)[:16]


def of_version(commit: str, room_id: str, path: str, blob: str) -> str:
    return _hash(commit, room_id, "version", path, blob)[:8]
