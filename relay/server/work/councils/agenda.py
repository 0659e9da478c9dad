"""Reading and checking an agenda. The command line uses this too, with no relay."""

import re
import tomllib
from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches
from importlib.resources import files
from typing import Any, Literal, NamedTuple, get_args

from relay.server.messages.entries.text import check_text
from relay.server.work.councils.names import LETTERS, as_name
from relay.shared.durations import duration
from relay.shared.errors import Code, Refusal
from relay.shared.names import name_key

PRESETS = ("council", "review", "debate")
MoveKind = Literal["revisit", "reexecute", "finish", "task", "council"]
MOVES: tuple[MoveKind, ...] = get_args(MoveKind)
MEMBERS, CHAIR, CRITIC = ROLES = ("members", "chair", "critic")
MOST_STEPS = 32
# A task's answer, where its step has no limit of its own.
TASK_WORDS = 500
LENS_BYTES = 200
MOST_PARTICIPANTS = 64

_BYTES = 65_536
_PROMPT_BYTES = 8192
_ROUTE_BYTES = 500
# The parser's time grows with the square of a dotted key's parts, and with a table's times its keys.
_KEY_PART = r"""(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')"""
_DEEP_KEY = re.compile(rf"(?:^[ \t\[]*+|[{{,][ \t]*+)(?:{_KEY_PART}[ \t]*+\.[ \t]*+){{12}}", re.MULTILINE)
_LONGEST_DEADLINE = 7 * 86_400
# What a chat or a word processor leaves in a file, and is hard to see there.
_PASTED = {
    "`": "Take out the lines of backticks around it.",
    "\r": "A line ends in CR alone. Save it with LF or CRLF.",
    "\xa0\u202f\u3000": "A no-break or wide space is there. Type an ordinary one.",
    "\u2018\u2019\u201c\u201d\u201e": 'A curly quotation mark is there. Type "straight" ones.',
}
_STEP_KEYS = (
    *("name", "ask", "prompt", "sealed", "sees", "may", "budget"),
    *("deadline", "max_words", "required", "alone", "gate"),
)


class Step(NamedTuple):
    name: str
    ask: str
    prompt: str
    sealed: bool = False
    sees: Sequence[str] = ()
    may: Sequence[str] = ()
    budget: int = 0
    # In seconds. None leaves it to the convener.
    deadline: int | None = None
    max_words: int | None = None
    required: bool = True
    gate: bool = False
    # Whether it is asked when only one member is to be heard.
    alone: bool = True


class Member(NamedTuple):
    """For whoever convenes to seat. A route may hold an address, so the relay never stores or repeats one."""

    route: str
    roles: Sequence[str] = ()
    lens: str | None = None


class Agenda(NamedTuple):
    steps: Sequence[Step]
    # How many councils may run one inside another, below this one.
    depth: int = 1
    preset: str | None = None
    blind: bool = False
    members: Sequence[Member] = ()

    def as_json(self) -> dict[str, Any]:
        steps = [step._asdict() for step in self.steps]
        return {"steps": steps, "depth": self.depth, "preset": self.preset, "blind": self.blind}

    def place_of(self, name: str) -> int:
        return [step.name for step in self.steps].index(name)


def preset_source(name: str) -> str:
    if name_key(name) not in PRESETS:
        raise _refusal(f"No preset is called {_quoted(name)}. Give {_listed(PRESETS)}, or a TOML file.")
    return files(__package__).joinpath("presets", f"{name_key(name)}.toml").read_text("utf-8")


def read(given: str) -> Agenda:
    """`given` is a preset's name, or TOML."""
    if name := as_name(given):
        return _parse(preset_source(name))._replace(preset=name_key(name))
    return _parse(given.removeprefix("\ufeff"))


def check_roles(agenda: Agenda, filled: Collection[str]) -> None:
    """`filled` are the roles that the convener named someone for."""
    for step in agenda.steps:
        if step.ask not in (*ROLES, *filled):
            advice = _nearest(step.ask, [*ROLES, *filled]) or f"Ask {_listed(ROLES)}"
            raise _refusal(
                f'Step "{step.name}" asks the unknown role "{step.ask}". {advice}, or name somebody for it.'
            )
    for role in filled:
        if all(step.ask != role for step in agenda.steps):
            raise _refusal(f"No step asks the role {_quoted(role)}. Check its spelling, or leave it out.")


def _parse(source: str) -> Agenda:
    if len(source.encode(errors="replace")) > _BYTES:
        raise _refusal(f"An agenda holds at most {_BYTES:,} bytes. Shorten its prompts.")
    if deep := _DEEP_KEY.search(source):
        line = source.count("\n", 0, deep.end()) + 1
        raise _refusal(f"Line {line} of the agenda joins a dozen words with dots. Take the dots out.")
    try:
        document = tomllib.loads(source)
    except (ValueError, RecursionError) as error:
        raise _not_toml(source, error) from None
    top = _Table("The agenda", document, ("step", "depth", "blind", "member", "agenda"))
    if "agenda" in document or ("member" in document and "step" not in document):
        if "step" in document or not isinstance(name := document.get("agenda", PRESETS[0]), str):
            raise top.refusal('needs either steps, or a preset such as agenda = "review". Give one of them.')
        agenda = _parse(preset_source(name))._replace(preset=name_key(name))
    else:
        agenda = Agenda(_steps(document.get("step")))
    return agenda._replace(
        depth=top.number("depth", 0, 3) if "depth" in document else agenda.depth,
        blind=top.flag("blind", agenda.blind),
        members=_members(document.get("member", []), agenda.steps),
    )


def _members(tables: object, steps: Sequence[Step]) -> list[Member]:
    if not (isinstance(tables, list) and all(isinstance(each, dict) for each in tables)):
        raise _refusal("Begin each of the agenda's members with [[member]], in double brackets.")
    if len(tables) > MOST_PARTICIPANTS:
        raise _refusal(f"An agenda has at most {MOST_PARTICIPANTS} members. Drop some.")
    known = list(dict.fromkeys([CHAIR, CRITIC, *(step.ask for step in steps if step.ask != MEMBERS)]))
    members = []
    for number, values in enumerate(tables, 1):
        table = _Table(f"Member {number}", values, ("route", "role", "lens"))
        route = table.line("route", _ROUTE_BYTES, '"claude:opus"')
        roles = [each for each in table.names("role") if each not in (MEMBERS, "member")]
        for role in roles:
            if role not in known:
                advice = _nearest(role, known) or f"Give {_listed(known)}"
                raise table.refusal(f"has the role {_quoted(role)}, which no step asks. {advice}.")
        lens = table.line("lens", LENS_BYTES, '"cost"') if "lens" in values else None
        members.append(Member(route, roles, lens))
    return members


def _steps(tables: object) -> list[Step]:
    if not (tables and isinstance(tables, list) and all(isinstance(each, dict) for each in tables)):
        raise _refusal("The agenda has no steps. Begin each with [[step]], in double brackets.")
    if len(tables) > MOST_STEPS:
        raise _refusal(
            f"Step {MOST_STEPS + 1} is one too many: an agenda has {MOST_STEPS}. Join or drop some."
        )
    steps: list[Step] = []
    every = [name for each in tables if isinstance(name := each.get("name"), str)]
    for table in tables:
        steps.append(_step(table, [each.name for each in steps], every))
    return steps


def _not_toml(source: str, error: Exception) -> Refusal:
    place = re.search(r"\(at (line (\d+), column (\d+)|end of document)\)$", str(error))
    advice = 'Begin each step with [[step]], give a key once, and put text in "quotes".'
    if place and place[2]:
        culprit = source.replace("\r\n", "\n").split("\n")[int(place[2]) - 1][int(place[3]) - 1 :][:1]
        advice = next((remedy for marks, remedy in _PASTED.items() if culprit in list(marks)), advice)
    return _refusal(f"The agenda is not valid TOML{f', at {place[1]}' if place else ''}. {advice}")


def _step(values: dict[str, Any], earlier: Sequence[str], every: Sequence[str]) -> Step:
    typed = values.get("name")
    name = as_name(typed) if isinstance(typed, str) else None
    table = _Table(f'Step "{name}"' if name else f"Step {len(earlier) + 1}", values, _STEP_KEYS)
    if not name:
        raise table.refusal(
            f'needs a name of up to {LETTERS} letters, digits, spaces or dashes, such as name = "propose".'
        )
    known = {name_key(each): each for each in earlier}
    if name_key(name) in known:
        raise table.refusal("has the name of an earlier step. Rename one of them.")
    role = values.get("ask")
    if not (isinstance(role, str) and as_name(role)):
        raise table.refusal('needs one role to ask, in letters, digits or dashes, such as ask = "members".')
    prompt = values.get("prompt")
    if not isinstance(prompt, str):
        raise table.refusal('needs a prompt, such as prompt = "Propose a design."')
    check_text(f"{table.subject}: its prompt", prompt, _PROMPT_BYTES)
    sees, may = table.names("sees"), table.names("may")
    for seen in sees:
        if seen in known:
            continue
        if seen in map(name_key, every):
            raise table.refusal(f"sees {_quoted(seen)}, which does not come before it. Name an earlier step.")
        advice = _nearest(seen, known) or "Name an earlier step"
        raise table.refusal(f"sees the unknown step {_quoted(seen)}. {advice}.")
    for move in may:
        if move not in MOVES:
            raise table.refusal(f"grants the unknown move {_quoted(move)}. Give {_listed(MOVES)}.")
    return Step(
        name,
        name_key(role),
        prompt.strip(),
        table.flag("sealed", False),
        [known[each] for each in sees],
        [each for each in MOVES if each in may or (each == "revisit" and "reexecute" in may)],
        table.number("budget", 0, 10) if "budget" in values else int(bool(may)),
        table.seconds("deadline") if "deadline" in values else None,
        table.number("max_words", 1, 100_000) if "max_words" in values else None,
        table.flag("required", True),
        table.flag("gate", False),
        table.flag("alone", True),
    )


class _Table:
    def __init__(self, subject: str, values: Mapping[str, Any], keys: Sequence[str]) -> None:
        self.subject, self._values = subject, values
        for key in values:
            if key not in keys:
                advice = _nearest(key, keys) or f"Use {_listed(keys)}"
                if key in ("blind", "depth", "agenda"):
                    advice = "Put it at the top of the file"
                raise self.refusal(f"has the unknown key {_quoted(key)}. {advice}.")

    def refusal(self, problem: str) -> Refusal:
        return _refusal(f"{self.subject} {problem}")

    def flag(self, key: str, default: bool) -> bool:
        if not isinstance(value := self._values.get(key, default), bool):
            raise self.refusal(f"needs true or false, without quotes, for {key}.")
        return value

    def line(self, key: str, most_bytes: int, example: str) -> str:
        value = self._values.get(key)
        if not (isinstance(value, str) and len(value.strip().splitlines()) == 1):
            raise self.refusal(f"needs one line of text for {key}, such as {key} = {example}.")
        check_text(f"{self.subject}: its {key}", value.strip(), most_bytes)
        return value.strip()

    def number(self, key: str, least: int, most: int) -> int:
        value = self._values[key]
        if type(value) is not int or not least <= value <= most:
            raise self.refusal(f"needs a whole number from {least} to {most}, without quotes, for {key}.")
        return value

    def seconds(self, key: str) -> int:
        value = self._values[key]
        count = duration(value) if isinstance(value, str) else value
        if type(count) is not int or not 1 <= count <= _LONGEST_DEADLINE:
            raise self.refusal(f'needs a time from 1s to 7d for {key}, such as "90s", "10m" or "2h".')
        return count

    def names(self, key: str) -> list[str]:
        value = self._values.get(key, [])
        names = [value] if isinstance(value, str) else value
        if not (isinstance(names, list) and all(isinstance(each, str) for each in names)):
            raise self.refusal(f'needs a list of names for {key}, such as {key} = ["one", "two"].')
        return list(dict.fromkeys(map(name_key, names)))


def _nearest(typed: str, choices: Collection[str]) -> str | None:
    return next((f'Write "{each}"' for each in get_close_matches(typed[:40].lower(), choices, 1, 0.7)), None)


def _listed(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} or {names[-1]}"


def _quoted(typed: str) -> str:
    """Only what is too short to be a secret or a message is repeated."""
    return f'"{name}"' if (name := as_name(typed)) else "that was given"


def _refusal(message: str) -> Refusal:
    return Refusal(Code.INVALID_REQUEST, message)
