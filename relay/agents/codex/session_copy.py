"""A copy of a session of Codex."""

from collections.abc import Iterator
from contextlib import contextmanager

from relay.agents.codex.usage import transcripts
from relay.agents.responder.mirror import Copy
from relay.agents.responder.programs import Invocation
from relay.agents.responder.session_copy import ReadOnly, transcript_among


def is_saved(session: str) -> bool:
    return transcript_among(transcripts(session), b'"type":"token_count"') is not None


@contextmanager
def copied(session: str, read_only: ReadOnly, copy: Copy) -> Iterator[Invocation]:
    (*command, stdin), variables = read_only(None)
    yield Invocation([*command, "fork", session, stdin], variables)
