"""Files: sending them ahead of an entry, and getting an entry's."""

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import IO, Any

from relay.client import saving
from relay.client.calls import Calls
from relay.client.errors import FileError, FileExists, Invalid, RelayError, Unreachable
from relay.client.shapes import Attachment

# A file's path, or a name and what it holds.
Source = str | os.PathLike[str] | tuple[str, bytes]
Attach = Source | Sequence[Source]

_PATIENCE_SECONDS = 15
_PIECE_BYTES = 2**16


def write_with_files(calls: Calls, action: str, key: str | None, attach: Attach, **fields: object) -> Any:
    """Upload, then write as the participant. If the relay refuses either, it keeps none of the files."""
    upload_ids: list[str] = []
    try:
        with _staged(calls, _sources(attach)) as staged:
            for name, file in staged:
                with calls.patiently(_PATIENCE_SECONDS):
                    upload_ids.append(calls.again(partial(_upload, calls, name, file)))
        return calls.write(f"{calls.own}/{action}", key, attachments=upload_ids or None, **fields)
    except RelayError as error:
        with suppress(RelayError):  # The relay sweeps what is left.
            for each in () if isinstance(error, Unreachable) else upload_ids:
                calls.connection.call("DELETE", calls.path(f"/attachments/{each}"))
        raise


def _sources(attach: Attach) -> Sequence[Source]:
    match attach:
        case str() | os.PathLike():
            return [attach]
        case (str(name), bytes(data)):
            return [(name, data)]
    return attach


def _upload(calls: Calls, name: str, file: IO[bytes]) -> str:
    # A name in an older encoding has bytes that are no text.
    sent = re.sub("[\ud800-\udfff]", "_", name)
    try:
        return str(calls.connection.upload(calls.path("/attachments"), file, name=sent)["attachment_id"])
    except Invalid as refusal:
        refusal.add_note(f"The file is {name!r}.")
        raise


@contextmanager
def _staged(calls: Calls, sources: Sequence[Source]) -> Iterator[list[tuple[str, IO[bytes]]]]:
    """Copies, all made before any is sent. So a pipe, or a log that grows, has one length for every try."""
    if not sources:
        yield []
        return
    from tempfile import TemporaryFile

    with calls.patiently(_PATIENCE_SECONDS):
        limits = calls.get("/attachment-limits")
    if len(sources) > limits["max_files"]:
        raise FileError(f"An entry takes at most {limits['max_files']} files. Put them in an archive.")
    with ExitStack() as stack:
        staged = []
        for source in sources:
            shown = source[0] if isinstance(source, tuple) else os.fspath(source)
            try:
                copy: IO[bytes] = stack.enter_context(TemporaryFile())
                with BytesIO(source[1]) if isinstance(source, tuple) else Path(source).open("rb") as opened:
                    while copy.tell() <= limits["max_bytes"] and (piece := opened.read(_PIECE_BYTES)):
                        copy.write(piece)
            except OSError as error:
                raise FileError(f"{shown} cannot be attached: {error.strerror}.") from None
            if copy.tell() > limits["max_bytes"]:
                limit = f"This relay takes at most {limits['max_bytes']:,} bytes a file"
                raise FileError(f"{shown} is too large. {limit}: compress or split it.")
            staged.append((shown if isinstance(source, tuple) else Path(shown).name, copy))
        yield staged


class Files:
    def __init__(self, calls: Calls) -> None:
        self._calls = calls

    def of(self, entry_id: int) -> list[Attachment]:
        """An entry's files, then those of its round's or council's question and of what it quotes."""
        return [Attachment.read(each) for each in self._calls.get(f"/entries/{entry_id}/attachments")]

    def read(self, file: Attachment) -> bytes:
        return self._calls.again(lambda: b"".join(self._pieces(file)))

    def save(self, file: Attachment, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """The file appears whole or not at all."""
        self._calls.again(lambda: saving.write(self._pieces(file), Path(path), overwrite))

    def fetch(
        self, entry_id: int, folder: str | os.PathLike[str] = ".", *, overwrite: bool = False
    ) -> dict[Path, Attachment]:
        """Save them all in a folder. If a different file is in the way, it is `FileExists`, and none is."""
        files = self.of(entry_id)
        places = dict(zip(saving.places(Path(folder), [each.name for each in files]), files, strict=True))
        missing = [path for path, file in places.items() if not saving.holds(path, file.size, file.sha256)]
        if not overwrite:
            saving.check_free(missing)
        for path in missing:
            file = places[path]
            try:
                self.save(file, path, overwrite=overwrite)
            except FileExists:
                # Another fetch may have saved the same file meanwhile.
                if not saving.holds(path, file.size, file.sha256):
                    raise
        return places

    def _pieces(self, file: Attachment) -> Iterator[bytes]:
        found = hashlib.sha256()
        path = self._calls.path(f"/entries/{file.entry_id}/attachments/{file.number}")
        for piece in self._calls.connection.pieces(path):
            found.update(piece)
            yield piece
        if found.hexdigest() != file.sha256:
            raise Unreachable(f"File {file.number} of #{file.entry_id} was cut short or damaged. Try again.")
