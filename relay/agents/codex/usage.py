"""What Codex's last turn used. Its output names no model, and counts the whole conversation."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from relay.agents.responder.adapter import Usage
from relay.agents.responder.programs import events

_COUNTS = ("input_tokens", "output_tokens")


def transcripts(thread: str) -> list[Path]:
    home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    return [*home.glob(f"sessions/*/*/*/rollout-*{thread}*.jsonl")]


def of_last_turn(thread: str) -> Usage:
    with suppress(OSError, ValueError, LookupError, TypeError):
        transcript = max(transcripts(thread))
        model: str | None = None
        before: dict[str, Any] = {}
        total = before
        for event in events(transcript.read_text("utf-8", "replace")):
            match event["type"], event["payload"]:
                case "turn_context" | "token_usage_record", {"model": name}:
                    model = str(name)
                case "event_msg", {"type": "task_started"}:
                    before = total
                case "event_msg", {"type": "token_count", "info": {"total_token_usage": counted} as info}:
                    if not total:  # A fork goes on from the count of its original.
                        before = {each: counted[each] - info["last_token_usage"][each] for each in _COUNTS}
                    total = counted
        read, written = (total[each] - before.get(each, 0) for each in _COUNTS)
        return Usage(model, input_tokens=read, output_tokens=written)
    return Usage()
