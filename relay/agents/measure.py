"""Timing an agent or a model on a few fixed tasks, whose answers can be checked."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from relay.agents.responder.adapter import Adapter, Failure, Kind, NotNow, Question, Usage
from relay.agents.responder.attempts import Attempts, Clock
from relay.agents.responder.mirror import Mirror
from relay.agents.responder.readable import Readable
from relay.agents.responder.route import Route
from relay.agents.responder.route_adapter import adapter_of
from relay.shared.answer_marks import UNFINISHED

_PORTS = "\n".join(f"{name}: {8100 + 37 * n}" for n, name in enumerate(["auth", "mail", "queue", "search"]))
_MEAN = """\
1 def mean(numbers):
2     total = 0
3     for number in numbers:
4         total = number
5     return total / len(numbers)"""
# Each question, and its answer.
TASKS = {
    "arithmetic": ("What is 17 times 23?", "391"),
    "lookup": (f"{_PORTS}\n\nWhich port does queue use?", "8174"),
    "bug": (f"{_MEAN}\n\nWhich line has the bug?", "4"),
}


class Result(NamedTuple):
    task: str
    passed: bool
    usage: Usage
    # Why it gave no answer.
    problem: str | None = None


def measured(route: Route, seconds: float) -> Iterator[Result]:
    """Each task has `seconds`. A failure that the next task would meet too ends them."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        (folder / "empty").mkdir()
        # A coding agent is held to an empty folder, so that no project's files or rules bear on its time.
        with closing(Mirror(Readable(folder / "empty", [], []), folder / "copy")) as mirror:
            yield from _results(adapter_of(route, mirror), seconds)


def _results(adapter: Adapter, seconds: float) -> Iterator[Result]:
    for task, (question, right) in TASKS.items():
        attempts = Attempts(adapter, Clock(seconds))
        try:
            said = attempts.answer(Question(f"{question} Answer with the number alone.")).text
        except NotNow as error:
            yield Result(task, False, attempts.usage, error.cause)
            return
        except Failure as failure:
            problem = failure.detail.partition("\n")[0] or failure.reason.capitalize()
            yield Result(task, False, attempts.usage, problem)
            if failure.kind not in (Kind.CUT_OFF, Kind.TIMED_OUT):
                return
        else:
            numbers = re.findall(r"\d+", said)
            yield Result(task, numbers[-1:] == [right] and not said.endswith(UNFINISHED), attempts.usage)
