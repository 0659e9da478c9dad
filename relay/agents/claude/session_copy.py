"""A copy of a session of Claude Code."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from glob import escape
from pathlib import Path

from relay.agents.responder.mirror import Copy
from relay.agents.responder.programs import Invocation
from relay.agents.responder.session_copy import ReadOnly, transcript_among


def _transcript(session: str) -> Path | None:
    own = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    return transcript_among(own.glob(f"projects/*/{escape(session)}.jsonl"), b'"type":"assistant"')


def is_saved(session: str) -> bool:
    return _transcript(session) is not None


@contextmanager
def copied(session: str, read_only: ReadOnly, copy: Copy) -> Iterator[Invocation]:
    path = copy.root.with_name("session.jsonl")
    shutil.copyfile(_transcript(session) or session, path)
    command, variables = read_only(str(path))
    yield Invocation([*command, "--fork-session", "--no-session-persistence"], variables)
