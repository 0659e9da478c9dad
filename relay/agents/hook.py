"""What an agent runs as its hook: `python -m relay.agents.hook AGENT HOME`, with the event on stdin.

It fails open. Whatever goes wrong, it ends with status 0, and leaves the cause for `relay connect --check`.
"""

import json
import os
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from relay.agents import hook_client, hook_events, state_files
from relay.agents.adapters import ON_CALL_VARIABLE, hooks_of
from relay.agents.windows import Place
from relay.client.errors import RelayError


def failure_file(home: Path, agent: str) -> Path:
    return state_files.folder(home) / f"{agent}.failure"


def _run(agent: str, home: Path, flags: list[str]) -> int:
    hooks = hooks_of(agent)
    event = hooks.understand(json.loads(sys.stdin.buffer.read()), flags)
    if event is None or os.environ.get(ON_CALL_VARIABLE):
        return 0
    place = Place(home, agent, event.session)
    if event.moment == "idle":
        from relay.agents import waker

        return waker.wake_when_asked(place, event, hooks)
    try:
        hook_events.hear(place, event, partial(hooks.say, event))
    except RelayError:
        with suppress(FileNotFoundError):
            hook_client.back_off(place)
            hook_events.note_moment(place, event)
        raise
    return 0


def main() -> int:
    agent, home, *flags = sys.argv[1:]
    try:
        return _run(agent, Path(home), flags)
    except Exception as error:
        # Only our own errors are known to quote no message.
        cause = str(error) if isinstance(error, RelayError | OSError) else type(error).__name__
        with suppress(OSError):
            state_files.write(failure_file(Path(home), agent), {"at": time.time(), "cause": cause})
        return 0


if __name__ == "__main__":
    sys.exit(main())
