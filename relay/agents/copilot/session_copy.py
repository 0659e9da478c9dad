"""A copy of a session of Copilot CLI. It has no command for that, and resumes any log of events."""

import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

from relay.agents.copilot.headless import SESSIONS, SESSIONS_ON_CALL
from relay.agents.copilot.settings import own
from relay.agents.responder.mirror import Copy
from relay.agents.responder.programs import Invocation, events
from relay.agents.responder.session_copy import ReadOnly, transcript_among

# What makes up the conversation. Other events would bring back its permissions, folders and schedules.
_KEPT = re.compile(
    r"(user|assistant|tool|subagent|skill)\..*|abort|system\.notification"
    r"|session\.(start|compaction_\w+|truncation|snapshot_rewind|context_cleared)"
)


def _transcript(session: str) -> Path:
    return own(SESSIONS) / session / "events.jsonl"


def is_saved(session: str) -> bool:
    return transcript_among([_transcript(session)], b'"type":"assistant.message"') is not None


def _conversation(session: str, new: str, folder: Path) -> Iterator[dict[str, Any]]:
    parent = None
    for event in events(_transcript(session).read_text("utf-8", "replace")):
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
        with (folder / "events.jsonl").open("w", encoding="utf-8") as file:
            for event in _conversation(session, new, copy.project):
                print(json.dumps(event, separators=(",", ":")), file=file)
        yield invocation
    finally:
        shutil.rmtree(folder, ignore_errors=True)
