"""Files: sending them ahead of an entry, and getting an entry's."""

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from io import BytesIO, IOBase
from pathlib import Path
from threading import Lock
from typing import IO, Any, cast

from relay.client import save_file
from relay.client.calls import Calls
from relay.client.errors import FileError, FileExists, Invalid, RelayError, Unreachable
from relay.client.shapes import Attachment
from relay.client.transfers import move_all


@dataclass(frozen=True)
class Copy:
    """A file as it was at one moment. So a pipe, or a log that grows, is the same for every try."""

    name: str
    file: IO[bytes]
    sha256: str


# A file's path, or a name and what it holds.
Source = str | os.PathLike[str] | tuple[str, bytes | IO[bytes]] | Copy
Attach = Source | Sequence[Source]

_PATIENCE_SECONDS = 15
_PIECE_BYTES = 2**16


def write_with_files(calls: Calls, path: str, key: str | None, attach: Attach, **fields: object) -> Any:
    """Upload, then write as the participant. If the relay refuses either, it keeps none of the files."""
    uploaded: dict[int, str] = {}

    def upload(place: int) -> None:
        with readers[staged[place]]:
            uploaded[place] = _upload(calls, staged[place].name, staged[place].file)

    try:
        with _staged(calls, _sources(attach)) as staged:
            # One copy may be attached twice, and its file has one position.
            readers = {each: Lock() for each in staged}
            move_all(calls, upload, range(len(staged)), _PATIENCE_SECONDS)
        upload_ids = [uploaded[place] for place in range(len(staged))]
        return calls.write(f"{calls.own}/{path}", key, attachments=upload_ids or None, **fields)
    except RelayError as error:
        with suppress(RelayError):  # The relay sweeps what is left.
            for upload_id in () if isinstance(error, Unreachable) else uploaded.values():
                calls.connection.call("DELETE", calls.path(f"/attachments/{upload_id}"))
        raise


def _sources(attach: Attach) -> Sequence[Source]:
    match attach:
        case str() | os.PathLike() | Copy():
            return [attach]
        case (str(), bytes() | IOBase()):
            return [cast(Source, attach)]
    return cast(Sequence[Source], attach)


def _upload(calls: Calls, name: str, file: IO[bytes]) -> str:
    # A name in an older encoding has bytes that are no text.
    sent = re.sub("[\ud800-\udfff]", "_", name)
    try:
        return str(calls.connection.upload(calls.path("/attachments"), file, name=sent)["attachment_id"])
    except Invalid as refusal:
        refusal.add_note(f"The file is {name!r}.")
        raise


@contextmanager
def _staged(calls: Calls, sources: Sequence[Source]) -> Iterator[list[Copy]]:
    """All are copied before any is sent."""
    if len(copies := [each for each in sources if isinstance(each, Copy)]) == len(sources):
        yield copies
        return
    from tempfile import TemporaryFile

    with calls.patiently(_PATIENCE_SECONDS):
        limits = calls.get("/attachment-limits")
    if len(sources) > limits["max_files"]:
        raise FileError(f"An entry takes at most {limits['max_files']} files. Put them in an archive.")
    with ExitStack() as stack:
        staged = []
        for source in sources:
            if isinstance(source, Copy):
                staged.append(source)
                continue
            shown, digest = source[0] if isinstance(source, tuple) else os.fspath(source), hashlib.sha256()
            try:
                copy: IO[bytes] = stack.enter_context(TemporaryFile())
                with _opened(source) as opened:
                    while copy.tell() <= limits["max_bytes"] and (piece := opened.read(_PIECE_BYTES)):
                        copy.write(piece)
                        digest.update(piece)
            except OSError as error:
                raise FileError(f"{shown} cannot be attached: {error.strerror}.") from None
            if copy.tell() > limits["max_bytes"]:
                limit = f"This relay takes at most {limits['max_bytes']:,} bytes a file"
                raise FileError(f"{shown} is too large. {limit}: compress or split it.")
            name = shown if isinstance(source, tuple) else Path(shown).name
            staged.append(Copy(name, copy, digest.hexdigest()))
        yield staged


def _opened(
    source: str | os.PathLike[str] | tuple[str, bytes | IO[bytes]],
) -> AbstractContextManager[IO[bytes]]:
    if not isinstance(source, tuple):
        return Path(source).open("rb")
    return BytesIO(source[1]) if isinstance(source[1], bytes) else nullcontext(source[1])


class Files:
    def __init__(self, calls: Calls) -> None:
        self._calls = calls

    def copies(self, attach: Attach) -> AbstractContextManager[list[Copy]]:
        """Read files once, within the relay's limits, to attach them within this block."""
        return _staged(self._calls, _sources(attach))

    def of(self, entry_id: int) -> list[Attachment]:
        """An entry's files, then those of its round's or council's question and of what it quotes."""
        return [Attachment.read(each) for each in self._calls.get(f"/entries/{entry_id}/attachments")]

    def read(self, file: Attachment) -> bytes:
        return self._calls.again(lambda: b"".join(self._pieces(file)))

    def save(self, file: Attachment, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """The file appears whole or not at all."""
        self._calls.again(lambda: save_file.write(self._pieces(file), Path(path), overwrite))

    def fetch(
        self, entry_id: int, folder: str | os.PathLike[str] = ".", *, overwrite: bool = False
    ) -> dict[Path, Attachment]:
        """Save them all in a folder. If a different file is in the way, it is `FileExists`, and none is."""
        files = self.of(entry_id)
        places = dict(zip(save_file.places(Path(folder), [each.name for each in files]), files, strict=True))
        missing = [path for path, file in places.items() if not save_file.holds(path, file.size, file.sha256)]
        if not overwrite:
            save_file.check_free(missing)

        def save(path: Path) -> None:
            file = places[path]
            try:
                save_file.write(self._pieces(file), path, overwrite)
            except FileExists:
                # Another fetch may have saved the same file meanwhile.
                if not save_file.holds(path, file.size, file.sha256):
                    raise

        move_all(self._calls, save, missing)
        return places

    def _pieces(self, file: Attachment) -> Iterator[bytes]:
        found = hashlib.sha256()
        path = self._calls.path(f"/entries/{file.entry_id}/attachments/{file.number}")
        for piece in self._calls.connection.pieces(path):
            found.update(piece)
            yield piece
        if found.hexdigest() != file.sha256:
            raise Unreachable(f"File {file.number} of #{file.entry_id} was cut short or damaged. Try again.")
