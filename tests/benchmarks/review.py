"""How long `relay review` takes to ask its first model, when it must start a relay of its own."""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from tests.agents.models.scripted import Scripted
from tests.benchmarks import report
from tests.support.repository import Repository
from tests.support.server import clean_environment

TARGET = 2


def _seconds(repo, home):
    """From the command's start to the question, and to its end."""
    asked = []

    def answer(request):
        asked.append(time.perf_counter())
        return "FINDING high pay.py:2 It rounds twice."

    with Scripted(answer) as model:
        command = [Path(sys.executable).with_name("relay"), "review", "--with", model.openai]
        environment = clean_environment(RELAY_HOME=home, PYTHONDONTWRITEBYTECODE=None)
        began = time.perf_counter()
        done = subprocess.run(command, cwd=repo.folder, env=environment, capture_output=True, text=True)
        ended = time.perf_counter()
    assert done.returncode == 0 and "It rounds twice." in done.stdout, done.stderr
    return asked[0] - began, ended - began


def run(stage, options):
    repo = Repository(stage.folder / "reviewed").commit({"pay.py": "net = 1\n"})
    repo.write({"pay.py": "net = 1\ntotal = round(round(net))\n"})
    first, *later = (_seconds(repo, stage.folder / "review-home") for _ in range(1 + options.rounds))
    report.heading("Review", "To its first question, s", "To its end, s", "Target")
    met = []
    for name, runs in ("First", [first]), ("Later", later):
        asked, ended = zip(*runs, strict=True)
        met.append(median(asked) <= TARGET)
        report.row(
            name, report.spread(asked, ".2f"), report.spread(ended, ".2f"), report.verdict(TARGET, met[-1])
        )
    return all(met)
