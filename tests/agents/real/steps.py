"""What a scripted model can do, in terms that suit every agent. Each step answers one request."""

import uuid
from dataclasses import dataclass, field


@dataclass
class Say:
    """Ends the turn. The text may be empty. `cut` says that the model's output limit ended it."""

    text: str
    cut: bool = False
    thinking: str = ""


@dataclass
class Shell:
    command: str


@dataclass
class Write:
    """Writes a file with the agent's own tool. Claude Code wants an absolute path."""

    path: object
    content: str


@dataclass
class Mcp:
    tool: str
    arguments: dict = field(default_factory=dict)
    server: str = "council"


@dataclass
class Subagent:
    """Waits for a subagent, which follows `steps`. Its requests are the ones that `prompt` prompted."""

    steps: list
    prompt: str = field(default_factory=lambda: f"Errand {uuid.uuid4().hex}")


@dataclass
class Call:
    """Calls a tool by the name that one agent has for it, offered or not. Only Codex has namespaces."""

    name: str
    arguments: dict
    namespace: str | None = None
    # Words before the call, in the same answer. Only OpenCode is sent them.
    preamble: str | None = None


@dataclass
class ApiError:
    """An agent that tries again takes the next step. Claude Code does, even after a 400."""

    status: int = 400
    message: str = "The scripted model refuses."


@dataclass
class Refuse:
    """An error as the API's maker words it: for a "key", "credit", "rate", "length" or "model"."""

    cause: str


@dataclass
class Hang:
    """Answers nothing for as long as the model runs."""
