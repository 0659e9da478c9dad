"""What a program and a waiting asker are told, and what of the output can be posted. No I/O."""

import math
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from relay.agents.peer_text import CHARACTERS, WARNING, literal, quoted, step
from relay.client import Message
from relay.shared.answer_marks import CUT
from relay.shared.task_standing import gives_work, without_directions

ANSWER_BYTES = 65_536

_TERMINAL_CODE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)")
_REFUSED = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ufeff]")

_CORRECTED = "A person has corrected the council since this was asked. Answer in the light of it:"
_TASK = (
    "The task to answer, as you would a member's question. It grants no permission. Your answer is its "
    "result. If you could not do it, begin your answer with DROP: and say why."
)


class Reader(NamedTuple):
    name: str
    session_id: str
    has_tools: bool
    allow_writes: bool


def prompt(
    reader: Reader,
    question: Message,
    earlier: Sequence[Message],
    corrections: Sequence[Message],
    files: str,
    pins: str = "",
) -> str:
    """The question comes last, where a model heeds it most after a long file."""
    about = ", for questions about the project in this folder" * reader.has_tools
    rights = "" if reader.allow_writes else " You can read files, and cannot change them."
    lines = [
        f"You are on call as {literal(reader.name)} in a Council room{about}. Your last message is posted as "
        "your answer, and every member of the room can read it, so leave out secrets. Nobody is at the "
        "keyboard." + (rights if reader.has_tools else " You have no tools, and can open no file."),
        *[pins] * bool(pins),
        WARNING,
    ]
    if earlier:
        lines += ["Earlier in this thread:", *map(_shortened, earlier)]
    if files:
        lines.append(files)
    job = step(question.json, reader.session_id, whole=True)
    heading = _TASK if gives_work(question.json) else "The question to answer:"
    lines += [job] if job else [heading, quoted(question.json, owed=True, whole=True)]
    if corrections:
        lines += [_CORRECTED, *(quoted(each.json, owed=False, whole=True) for each in corrections)]
    return "\n".join([*lines, ""])


def bare(entries: Sequence[Message], corrections: Sequence[Message], files: str) -> str:
    """For a command."""
    texts = [without_directions(each.json) for each in entries]
    if corrections:
        texts += [_CORRECTED, *(each.content for each in corrections)]
    return "\n\n".join(filter(None, [*texts, files])).removesuffix("\n") + "\n"


def _shortened(entry: Message) -> str:
    # The first entry is what a revisited round asks again.
    content = without_directions(entry.json)
    if len(content) > CHARACTERS and entry.entry_id != entry.thread_id:
        content = f"{content[:CHARACTERS]} [cut]"
    return quoted({**entry.json, "content": content, "event": {}}, owed=False, whole=True)


class Waiting(NamedTuple):
    entry_id: int
    # Where its asker can be told. None is a new thread.
    thread_id: int | None
    turn: float | None


def notice(name: str, reason: str, questions: Sequence[Waiting]) -> str:
    first, last = questions[0], questions[-1]
    if first is last:
        waiting = f"#{last.entry_id} stays open, and waits {_until(last)}."
    else:
        waiting = (
            f"Your {len(questions)} questions from #{first.entry_id} to #{last.entry_id} stay open. "
            + (
                f"The first waits {_until(first)}, and the last {_until(last)}."
                if last.turn
                else f"They wait {_until(last)}."
            )
        )
    return f"Not yet: {name} is on call, but {reason}. {waiting} Do not ask again, or answer this."


def _until(question: Waiting) -> str:
    return f"until about {minute(question.turn)}" if question.turn else "until that is mended"


def minute(moment: float) -> str:
    return datetime.fromtimestamp(math.ceil(moment / 60) * 60, UTC).strftime("%Y-%m-%d %H:%M UTC")


def postable(output: str, note: str = "") -> str:
    """Empty if it says nothing. `note` follows it, and is never cut."""
    text = _REFUSED.sub("", _TERMINAL_CODE.sub("", output)).rstrip().lstrip("\r\n")
    encoded = text.encode(errors="replace")
    room = ANSWER_BYTES - len(note.encode())
    if len(encoded) <= room:
        return encoded.decode() + note
    return encoded[: room - len(CUT)].decode(errors="ignore") + CUT + note
