"""A copy of a session of Gemini CLI."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from glob import escape
from pathlib import Path

from relay.agents.gemini.headless import home
from relay.agents.responder.mirror import Copy
from relay.agents.responder.programs import Invocation, events
from relay.agents.responder.session_copy import ReadOnly, transcript_among


def _transcript(session: str) -> Path | None:
    named = home().glob(f".gemini/tmp/*/chats/session-*-{escape(session[:8])}.jsonl")
    return transcript_among(named, b'"type":"gemini"')


def is_saved(session: str) -> bool:
    return _transcript(session) is not None


@contextmanager
def copied(session: str, read_only: ReadOnly, copy: Copy) -> Iterator[Invocation]:
    path = copy.root.with_name("session.jsonl")
    with path.open("w") as file:
        for record in events(Path(_transcript(session) or session).read_text("utf-8", "replace")):
            # The folders that were added to the session.
            record.get("$set", record).pop("directories", None)
            print(json.dumps(record), file=file)
    command, variables = read_only(None)
    try:
        yield Invocation([*command, f"--session-file={path}"], variables)
    finally:
        for mark in home().glob(".gemini/tmp/*/.project_root"):
            with suppress(OSError):
                if mark.read_bytes().strip() == bytes(copy.project):
                    shutil.rmtree(mark.with_name("chats"))
