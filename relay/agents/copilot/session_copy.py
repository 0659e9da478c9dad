"""A copy of a session of Copilot CLI. It has no command for that, and resumes any log of events."""

import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from uuid import uuid4

from relay.agents.copilot.headless import SESSIONS, SESSIONS_ON_CALL
from relay.agents.copilot.settings import own
from relay.agents.responder.mirror import Copy
from relay.agents.responder.programs import Invocation
from relay.agents.responder.session_copy import ReadOnly, Record, transcript_among, write_transcript

# What makes up the conversation. Other events would bring back its permissions, folders and schedules.
_KEPT = re.compile(
    r"(user|assistant|tool|subagent|skill)\..*|abort|system\.notification"
    r"|session\.(start|compaction_\w+|truncation|snapshot_rewind|context_cleared)"
)


def _transcript(session: str) -> Path:
    return own(SESSIONS) / session / "events.jsonl"


def is_saved(session: str) -> bool:
    return transcript_among([_transcript(session)], b'"type":"assistant.message"') is not None


def _conversation(new: str, folder: Path, events: Iterable[Record]) -> Iterator[Record]:
    parent = None
    for event in events:
        if _KEPT.fullmatch(event["type"]):
            if event["type"] == "session.start":
                event["data"] |= {"sessionId": new, "context": {"cwd": str(folder)}, "remoteSteerable": False}
            yield event | {"parentId": parent}
            parent = event["id"]


@contextmanager
def copied(session: str, read_only: ReadOnly, copy: Copy) -> Iterator[Invocation]:
    new = str(uuid4())
    invocation, folder = read_only(new), own(SESSIONS_ON_CALL) / new
    folder.mkdir(mode=0o700)
    try:
        kept = partial(_conversation, new, copy.project)
        write_transcript(_transcript(session), folder / "events.jsonl", kept)
        yield invocation
    finally:
        shutil.rmtree(folder, ignore_errors=True)
