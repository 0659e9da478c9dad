"""A copy of a session of Claude Code."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from glob import escape
from pathlib import Path

from relay.agents.responder.mirror import Copy
from relay.agents.responder.programs import Invocation, events
from relay.agents.responder.session_copy import ReadOnly, transcript_among

# Its snapshot would bring back the original's instructions and list of tools.
_FLAGS = ("--fork-session", "--no-session-persistence", "--system-prompt-snapshot=off")
# Each message has a uuid. Other records could bring back the original's worktree, mode or agent.
_ABOUT_MESSAGES = ("summary", "last-prompt", "content-replacement")


def _transcript(session: str) -> Path | None:
    own = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    return transcript_among(own.glob(f"projects/*/{escape(session)}.jsonl"), b'"type":"assistant"')


def is_saved(session: str) -> bool:
    return _transcript(session) is not None


@contextmanager
def copied(session: str, read_only: ReadOnly, copy: Copy) -> Iterator[Invocation]:
    path = copy.root.with_name("session.jsonl")
    with path.open("w") as file:
        for record in events(Path(_transcript(session) or session).read_text("utf-8", "replace")):
            if "uuid" in record or record.get("type") in _ABOUT_MESSAGES:
                print(json.dumps(record, separators=(",", ":")), file=file)
    command, variables = read_only(str(path))
    yield Invocation([*command, *_FLAGS], variables)
