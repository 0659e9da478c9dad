"""The pages' scripts, style sheets and icon. An address names its content, so a browser may keep it."""

import gzip
import hashlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from relay.server.console import scripts

_FOLDER = Path(__file__).with_name("static")
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


class StaticFile(NamedTuple):
    address: str
    media_type: str
    content: bytes
    gzipped: bytes


@cache
def _sources() -> dict[str, str]:
    """Read together, so that an upgrade under a running relay cannot mix two releases."""
    found = (each for each in _FOLDER.rglob("*") if each.suffix in _TYPES)
    return {each.relative_to(_FOLDER).as_posix(): each.read_text("utf-8") for each in found}


@cache
def named(name: str) -> StaticFile:
    sources, kind = _sources(), Path(name).suffix
    content = (scripts.joined(name, sources.__getitem__) if kind == ".js" else sources[name]).encode()
    address = f"/static/{hashlib.sha256(content).hexdigest()[:16]}/{name}"
    return StaticFile(address, _TYPES[kind], content, gzip.compress(content, 6, mtime=0))


def at(path: str) -> StaticFile | None:
    """None for another release's address, which this release's content must never be kept under."""
    name = path.partition("/")[2]
    return named(name) if name in _sources() and named(name).address == f"/static/{path}" else None
