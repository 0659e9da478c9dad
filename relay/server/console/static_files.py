"""The pages' scripts, style sheets and icon. An address names its content, so a browser may keep it."""

import gzip
import hashlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from relay.server.console import scripts

_FOLDER = Path(__file__).with_name("static")
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}

# Read at the start, so that every worker has the same release, whatever is installed over it later.
_SOURCES = {
    each.relative_to(_FOLDER).as_posix(): each.read_text("utf-8")
    for each in _FOLDER.rglob("*")
    if each.suffix in _TYPES
}


class StaticFile(NamedTuple):
    address: str
    media_type: str
    content: bytes
    gzipped: bytes


@cache
def named(name: str) -> StaticFile:
    kind = Path(name).suffix
    content = (scripts.joined(name, _SOURCES.__getitem__) if kind == ".js" else _SOURCES[name]).encode()
    address = f"/static/{hashlib.sha256(content).hexdigest()[:16]}/{name}"
    return StaticFile(address, _TYPES[kind], content, gzip.compress(content, 6, mtime=0))


def at(path: str) -> StaticFile | None:
    """None for another release's address, which this release's content must never be kept under."""
    name = path.partition("/")[2]
    return named(name) if name in _SOURCES and named(name).address == f"/static/{path}" else None
