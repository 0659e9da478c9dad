"""A model that has been found at its address, whatever the style of its server."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any, Protocol

from relay.agents.responder.adapter import Usage
from relay.shared.errors import CommandError

# Code takes 3 to 4, and prose more. A server still refuses what is denser and does not fit.
BYTES_PER_TOKEN = 2.5
_MOST_ANSWER_TOKENS = 8192
_NAMES_SHOWN = 5


@dataclass
class Reply:
    # Thinking that came in a field of its own is not among them.
    pieces: list[str] = field(default_factory=list)
    has_thought: bool = False
    is_whole: bool = False
    usage: Usage = field(default_factory=Usage)


class Model(Protocol):
    # In tokens, if the server says.
    context: int | None

    async def chat(self, prompt: str, may_think: bool) -> Reply: ...

    async def opens_thinking(self, may_think: bool) -> bool | None:
        """Whether its chat's template does. None if the server does not show that."""


def room_for_answer(context: int | None) -> int:
    """In tokens, with those of its thinking."""
    return min(context // 4, _MOST_ANSWER_TOKENS) if context else _MOST_ANSWER_TOKENS


def count(value: Any) -> int | None:
    return value if isinstance(value, int) and value > 0 else None


def not_there(name: str, url: str, names: Iterable[str], advice: str = "") -> CommandError:
    nearest = get_close_matches(name, [each for each in names if each.isprintable()], _NAMES_SHOWN, 0)
    has = f"The nearest names there: {', '.join(nearest)}." if nearest else "It lists none."
    return CommandError(f"{url} has no model {name}. {has} {advice}".rstrip())
