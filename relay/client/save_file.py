"""Putting another member's file on this machine. Its name is their text, and never a path."""

import hashlib
import os
import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from unicodedata import normalize
from uuid import uuid4

from relay.client.errors import FileError, FileExists

# What some system takes for a path or forbids. Windows also drops dots and spaces at the end.
_UNSAFE = r'[\x00-\x1f\x7f/\\:*?"<>|]|[. ]$'
# What would be hidden and perhaps obeyed as settings, taken for an option, or a device on Windows.
_SPECIAL = r"(?i)[.~ -]|$|(?:con|conin\$|conout\$|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³]) *(?:\.|$)"
# Of the 255 that a name may have, some are left for a number.
_NAME_BYTES = 240
_SUFFIX_CHARACTERS = 12


def plain_name(name: str) -> str:
    # A character that this system's file names cannot hold becomes a question mark, which is unsafe.
    encoding = sys.getfilesystemencoding()
    name = re.sub(_UNSAFE, "_", name.encode(encoding, "replace").decode(encoding))
    name = f"_{name}" if re.match(_SPECIAL, name) else name
    if len(name.encode()) <= _NAME_BYTES:
        return name
    suffix = Path(name).suffix[:_SUFFIX_CHARACTERS]
    return name.encode()[: _NAME_BYTES - len(suffix.encode())].decode(errors="ignore") + suffix


def places(folder: Path, names: Sequence[str]) -> list[Path]:
    """A different one for each, even where a file system ignores case and the form of accents."""
    taken: dict[str, Path] = {}
    for name in names:
        place = first = folder / plain_name(name)
        count = 1
        while (key := normalize("NFD", place.name).casefold()) in taken:
            count += 1
            place = first.with_stem(f"{first.stem}-{count}")
        taken[key] = place
    return list(taken.values())


def holds(path: Path, size: int, sha256: str) -> bool:
    with suppress(OSError):
        if not path.is_symlink() and path.is_file() and path.stat().st_size == size:
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest() == sha256
    return False


def check_free(paths: Iterable[Path]) -> None:
    if in_the_way := [path for path in paths if os.path.lexists(path)]:
        raise FileExists(in_the_way)


def write(pieces: Iterable[bytes], path: Path, overwrite: bool) -> None:
    """A link that is in the way is replaced, and never followed."""
    unfinished = path.parent / f".relay-{uuid4().hex}.part"
    try:
        _make_folder(path.parent)
        with unfinished.open("xb") as file:
            file.writelines(pieces)
        if overwrite:
            unfinished.replace(path)
        else:
            _claim(unfinished, path)
    except OSError as error:
        raise FileError(f"{path} cannot be written: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            unfinished.unlink()


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except FileExistsError:
        raise FileError(f"{folder} is a file. Name a folder to save into.") from None


def _claim(whole: Path, path: Path) -> None:
    """Of two who race for the name, one fails, and finds the other's file whole."""
    try:
        os.link(whole, path)
    except OSError:
        check_free([path])
        # This file system has no hard links.
        path.touch(exist_ok=False)
        whole.replace(path)
