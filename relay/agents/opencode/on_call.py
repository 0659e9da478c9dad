"""What both versions of OpenCode are given on call."""

import json
import os
from pathlib import Path
from typing import Any
from uuid import uuid4

from relay.agents.responder.mirror import Copy
from relay.agents.responder.programs import NotReadOnly
from relay.shared.errors import CommandError

TOOLS = ("read", "grep", "glob")
SETTINGS = "OPENCODE_CONFIG_CONTENT"
NO_PROJECT_SETTINGS = {"OPENCODE_DISABLE_PROJECT_CONFIG": "true", "OPENCODE_CONFIG_PROJECT_DISABLE": "true"}


def own_folder(variable: str, usual: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / usual, "opencode")


def new_agent() -> str:
    """An agent's own permissions outrank all others. Settings would be merged into one with a known name."""
    return f"on-call-{uuid4().hex}"


def owners_settings(refusal: type[CommandError] = NotReadOnly) -> dict[str, Any]:
    try:
        return {**json.loads(os.environ.get(SETTINGS) or "{}")}
    except (ValueError, TypeError):
        raise refusal(f"{SETTINGS} is not a plain JSON object, so our settings cannot be added.") from None


def instructions(copy: Copy | None) -> list[str]:
    """It loads AGENTS.md no more once the project's settings are off."""
    if not copy:
        return [str(Path.cwd() / "AGENTS.md")]
    (note := copy.root / "note.md").write_text(copy.note, errors="replace")
    return [str(copy.project / "AGENTS.md"), str(note)]


def readable(files: Path | None, copy: Copy | None) -> list[str]:
    """The patterns of what it may read outside its folder."""
    return [str(each / "*") for each in (files, copy and copy.outside) if each]
