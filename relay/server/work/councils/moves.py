"""The line with which an answer makes a move. No I/O."""

import re
from typing import NamedTuple

from relay.server.messages.entries.text import quoted_title
from relay.server.work.councils.agenda import MOVES, PRESETS, Agenda
from relay.server.work.councils.cast import Cast, Participant, alias, by_id, holders
from relay.server.work.councils.names import as_name
from relay.server.work.councils.next_step import REVISITS, Move, Run
from relay.shared.names import name_key

# All of an answer that is needed to judge it.
OPENING_CHARACTERS = 2000

# Models like to set the line in bold, as code or as a heading. A quotation's `>` is not passed over.
# A name in backticks may hold a colon.
_LINE = re.compile(
    rf"[\s\ufeff#*_`]{{0,200}}({'|'.join(MOVES)})(?![^\W_])"
    r"((?: {1,4}`[^`\n]{1,80}`)?[^:\uff1a\n]{0,400})[:\uff1a](?:[*_`]+(?=\s|$))?",
    re.IGNORECASE | re.ASCII,
)
_DECORATION = " \t\xa0\u202f\u3000\u200e\u200f*`\"'<>@\xab\xbb\u2018\u2019\u201c\u201d\u201e\u300c\u300d"


class Void(NamedTuple):
    """What was meant as a move, and cannot be one."""

    kind: str
    reason: str


def line(move: Move, text: str, cast: Cast) -> str:
    """What `read` takes for that move."""
    target = move.target
    if move.kind == "task":
        who = by_id(cast, target)
        name = alias(cast, who) if _is_blind(cast) else as_name(who.title)
        target = name if name and _called(cast, name) == [who] else target
    return f"{move.kind.upper()}{f' {target}' if target else ''}: {text}"


def _is_blind(cast: Cast) -> bool:
    return any(each.label for each in cast)


def _called(cast: Cast, typed: str) -> list[Participant]:
    """Ids and labels come first, so that no title stands in for one. Last is a name as a question has it."""
    key = name_key(typed)
    return (
        [each for each in cast if key == each.session_id]
        or [each for each in cast if _is_blind(cast) and key == name_key(alias(cast, each))]
        or [each for each in cast if key in map(name_key, (each.title, f"{each.machine_name}/{each.title}"))]
        or holders(cast, key)
        or [each for each in cast if key == name_key(quoted_title(each.title).strip(_DECORATION))]
    )


def text_of(answer: str) -> str:
    found = _LINE.match(answer)
    return answer[found.end() :].strip() if found else answer


def read(answer: str, agenda: Agenda, run: Run, cast: Cast) -> Move | Void | None:
    """Whether the step grants the move is not judged here."""
    found = _LINE.match(answer)
    if found is None:
        return None
    kind, typed = found[1].lower(), found[2].strip(_DECORATION)
    meant = aimed(kind, typed, agenda, run, cast)
    if not found[1].isupper():
        # "Council: ..." may be prose, and "Revisit propose: ..." is not.
        return meant if isinstance(meant, Move) and typed and kind != "council" and text_of(answer) else None
    return meant if text_of(answer) else Void(kind, "it has no text after the colon")


def aimed(kind: str, typed: str, agenda: Agenda, run: Run, cast: Cast) -> Move | Void:
    key = name_key(typed)
    if kind in REVISITS:
        places = {name_key(step.name): place for place, step in enumerate(agenda.steps)}
        place = places.get(re.sub(r"\.\d+$", "", key)) if key else run.step
        if place is None:
            return Void(kind, "it names no step of this agenda")
        if place > run.step:
            return Void(kind, "it names a later step, and a revisit only goes back")
        return Move(kind, agenda.steps[place].name)
    if kind == "task":
        named = _called(cast, typed)
        if len(named) != 1:
            return Void(kind, "it must name exactly one of the council's participants")
        return Move(kind, named[0].session_id)
    if kind == "council" and key not in ("", *PRESETS):
        return Void(kind, f"it may name only a preset ({', '.join(PRESETS)}), or nothing")
    if kind == "finish" and key:
        return Void(kind, "nothing may stand between FINISH and the colon")
    return Move(kind, key or None)
