"""A copy of a session of Gemini CLI."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from glob import escape
from pathlib import Path

from relay.agents.gemini.headless import home
from relay.agents.responder.mirror import Copy
from relay.agents.responder.programs import Invocation
from relay.agents.responder.session_copy import ReadOnly, Record, transcript_among, write_transcript


def _transcript(session: str) -> Path | None:
    named = home().glob(f".gemini/tmp/*/chats/session-*-{escape(session[:8])}.jsonl")
    return transcript_among(named, b'"type":"gemini"')


def is_saved(session: str) -> bool:
    return _transcript(session) is not None


def _without_added_folders(records: Iterable[Record]) -> Iterator[Record]:
    for record in records:
        record.get("$set", record).pop("directories", None)
        yield record


@contextmanager
def copied(session: str, read_only: ReadOnly, copy: Copy) -> Iterator[Invocation]:
    path = copy.root.with_name("session.jsonl")
    write_transcript(Path(_transcript(session) or session), path, _without_added_folders)
    command, variables = read_only(None)
    try:
        yield Invocation([*command, f"--session-file={path}"], variables)
    finally:
        for mark in home().glob(".gemini/tmp/*/.project_root"):
            with suppress(OSError):
                if mark.read_bytes().strip() == bytes(copy.project):
                    shutil.rmtree(mark.with_name("chats"))
