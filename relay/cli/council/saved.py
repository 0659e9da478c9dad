"""What this computer keeps of councils, in RELAY_HOME/councils.

One held with no room is there whole, as L1, L2 and so on. Of one in a room there is only its line-up.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple
from uuid import UUID

from relay.agents import state_files
from relay.agents.responder import route
from relay.cli.council.line_up import LineUp
from relay.cli.output import warn
from relay.cli.participant.options import saved_number
from relay.client import Participant
from relay.client.home import Home
from relay.shared.errors import CommandError

FORMAT = 1
_LISTED = ("council_id", "title", "outcome", "cancelled", "created_at")


class Saved(NamedTuple):
    # What --json printed.
    result: dict[str, Any]
    brief: str
    # What a council that follows it is told.
    advice: str
    line_up: LineUp
    # Where its agents read.
    folder: str


def save(result: dict[str, Any], brief: str, advice: str, line_up: LineUp) -> str:
    """Give its number. That of a deleted council is not used again."""
    from filelock import FileLock

    try:
        with FileLock(_made_folder() / "lock", timeout=10, mode=0o600):
            last = max([0, *_counts()])
            with suppress(ValueError, TypeError):
                last = max(last, int(state_files.read(_folder() / "last.json")))
            state_files.write(_folder() / "last.json", last + 1)
            number = f"L{last + 1}"
            kept = {"result": result | {"council_id": number}, "brief": brief, "advice": advice}
            _write(_folder() / f"{number}.json", line_up, **kept, folder=str(Path.cwd()))
    except OSError as error:
        raise CommandError(f"Cannot write in {_folder()}: {error.strerror or 'it is in use'}.") from None
    return number


def read(number: str) -> Saved:
    path = _folder() / f"{number}.json"
    with _reading(path):
        if (record := _record(path)) is None:
            raise _missing(number)
        result = {key: record["result"][key] for key in _LISTED} | record["result"]
        return Saved(result, str(record["brief"]), str(record["advice"]), _line_up(record), record["folder"])


def every() -> Iterator[dict[str, Any]]:
    """The summary of each, newest first. One that cannot be read hides no other."""
    for count in sorted(_counts(), reverse=True):
        try:
            result = read(f"L{count}").result
        except CommandError as error:
            warn(f"relay: {error}")
        else:
            yield {key: result[key] for key in _LISTED}


def check_exists(number: str) -> None:
    if int(number[1:]) not in _counts():
        raise _missing(number)


def delete(number: str) -> None:
    try:
        (_folder() / f"{number}.json").unlink(missing_ok=True)
    except OSError as error:
        raise CommandError(f"Cannot delete {number} from {_folder()}: {error.strerror}.") from None


def remember(me: Participant, council_id: int, line_up: LineUp) -> None:
    """Its seats leave the room when it ends, and the relay never knows their routes."""
    try:
        _made_folder()
        _write(_line_up_file(me, council_id), line_up)
    except OSError as error:
        warn(f"relay: --follow will not know this line-up. Cannot write in {_folder()}: {error.strerror}.")


def remembered(me: Participant, council_id: int) -> LineUp | None:
    with _reading(path := _line_up_file(me, council_id)):
        return None if (record := _record(path)) is None else _line_up(record)


def _folder() -> Path:
    return Home().folder / "councils"


def _made_folder() -> Path:
    for each in (_folder().parent, _folder()):
        each.mkdir(mode=0o700, parents=True, exist_ok=True)
    return _folder()


def _line_up_file(me: Participant, council_id: int) -> Path:
    return _folder() / f"room-{UUID(me.room.room_id)}-{council_id}.json"


def _counts() -> list[int]:
    return [int(each.stem[1:]) for each in _folder().glob("L*.json") if saved_number(each.stem) == each.stem]


def _missing(number: str) -> CommandError:
    return CommandError(f"No council {number} is saved on this computer. `relay councils` lists them.")


def _write(path: Path, line_up: LineUp, **more: object) -> None:
    spelled = line_up._asdict() | {"routes": [*map(str, line_up.routes)]}
    state_files.write(path, {"format": FORMAT, "line_up": spelled, **more})


def _record(path: Path) -> Any:
    record = state_files.read(path)
    if record is not None and record["format"] != FORMAT:
        raise CommandError(f"{path} was written by another version of relay. Upgrade this one.")
    return record


def _line_up(record: Any) -> LineUp:
    return LineUp.of([*map(route.parse, record["line_up"]["routes"])], record["line_up"])


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CommandError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, LookupError, TypeError, AttributeError):
        raise CommandError(f"{path} is damaged. Restore it, or delete it.") from None
