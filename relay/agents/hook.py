"""What an agent runs as its hook: `python -m relay.agents.hook AGENT HOME`, with the event on stdin.

Most runs have nothing to say, and end here, after reading two files. Each of `json`, `pathlib` and `typing`
would double the time that they take.

It fails open. Whatever goes wrong, it ends with status 0, and leaves the cause for `relay connect --check`.
"""

# ruff: noqa: PTH108, PTH110, PTH116, PTH118, PTH123

from __future__ import annotations

import os
import sys
import time
from _json import make_scanner

from relay.agents.event import CHECK_VARIABLE, NEWS_KEEPS_SECONDS, ON_CALL_VARIABLE, Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from relay.agents.adapters import Hooks


class _Json:
    """The options with which `json.loads` calls the same parser."""

    strict = True
    object_hook = object_pairs_hook = None
    parse_int = int
    parse_float = parse_constant = float


def _parse(data: bytes) -> Any:
    return make_scanner(_Json)(data.decode("utf-8-sig").lstrip(), 0)[0]  # type: ignore[arg-type]


def _read(path: str) -> Any:
    with open(path, "rb") as file:
        return _parse(file.read())


def _passes_quietly(base: str, event: Event) -> bool:
    """`base` begins the names of the window's files, which `windows.Place` describes."""
    is_plain = event.session.isascii() and event.session.replace("-", "").replace("_", "").isalnum()
    if event.moment not in ("tool", "prompt") or not is_plain:
        return False
    try:
        window = _read(f"{base}.window")
    except FileNotFoundError:
        # Some agents have one set of hooks for all folders. In one that is connected, a prompt came first.
        return event.moment == "tool"
    if window.get("subagents"):
        return event.moment == "tool"
    try:
        is_kept = abs(time.time() - os.stat(f"{base}.news").st_mtime) < NEWS_KEEPS_SECONDS
        if not (is_kept and window["open"] and window["introduced"]) or os.path.exists(f"{base}.notices"):
            return False
        news = _read(f"{base}.news")
        if any(each["entry_id"] not in window["shown"] for each in news["entries"]):
            return False
        if any(each["pin_id"] > window.get("pinned", 0) for each in news.get("pins", ())):
            return False
    except FileNotFoundError:
        return False
    os.utime(f"{base}.window")
    if os.path.exists(f"{base}.idle"):
        os.unlink(f"{base}.idle")
    return True


def _run(agent: str, home: str, flags: list[str]) -> int:
    hooks: Hooks = __import__(f"relay.agents.{agent}.hooks", fromlist=["understand"])
    if os.environ.get(CHECK_VARIABLE):
        from relay.agents.hook_events import answer_check

        return answer_check(home, agent)
    event = hooks.understand(_parse(sys.stdin.buffer.read()), flags)
    if event is None or os.environ.get(ON_CALL_VARIABLE):
        return 0
    if _passes_quietly(os.path.join(home, "agents", f"{agent}-{event.session}"), event):
        return 0
    from relay.shared.quick_imports import quick_imports

    with quick_imports():
        from relay.agents.hook_events import answer

    return answer(home, agent, event)


def main() -> int:
    agent, home, *flags = sys.argv[1:]
    try:
        return _run(agent, home, flags)
    except Exception as error:
        from pathlib import Path

        from relay.agents.windows import note_failure

        note_failure(Path(home), agent, error)
        return 0


if __name__ == "__main__":
    sys.exit(main())
