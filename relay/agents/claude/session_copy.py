"""A copy of a session of Claude Code."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from glob import escape
from pathlib import Path

from relay.agents.responder.mirror import Copy
from relay.agents.responder.programs import Invocation
from relay.agents.responder.session_copy import ReadOnly, Record, transcript_among, write_transcript

# Its snapshot would bring back the original's instructions and list of tools.
_FLAGS = ("--fork-session", "--no-session-persistence", "--system-prompt-snapshot=off")
# Each message has a uuid. Other records could bring back the original's worktree, mode or agent.
_ABOUT_MESSAGES = ("summary", "last-prompt", "content-replacement")


def _transcript(session: str) -> Path | None:
    own = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    return transcript_among(own.glob(f"projects/*/{escape(session)}.jsonl"), b'"type":"assistant"')


def is_saved(session: str) -> bool:
    return _transcript(session) is not None


def _conversation(records: Iterable[Record]) -> Iterator[Record]:
    return (each for each in records if "uuid" in each or each.get("type") in _ABOUT_MESSAGES)


@contextmanager
def copied(session: str, read_only: ReadOnly, copy: Copy) -> Iterator[Invocation]:
    path = copy.root.with_name("session.jsonl")
    write_transcript(Path(_transcript(session) or session), path, _conversation)
    command, variables = read_only(str(path))
    yield Invocation([*command, *_FLAGS], variables)
