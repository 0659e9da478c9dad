"""What a hook with nothing to say costs an agent, against starting Python at all."""

import signal
import subprocess
import sys
import time
import venv
from pathlib import Path
from statistics import median

import relay as package
from tests.agents.connect.window import Window, connect
from tests.benchmarks import report
from tests.cli.colleague import Colleague
from tests.support.builders import make_room
from tests.support.server import clean_environment

TARGET = 5
GIVING_UP_MS = 1000
_RUNS = 10


def _plain_python(folder):
    """Without the start-up files of the test tools, which would slow the bare interpreter and flatter us."""
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    ours = next(each for each in sys.path if each.endswith("site-packages"))
    (packages / "relay.pth").write_text(f"{Path(package.__file__).parents[1]}\n{ours}\n")
    return str(folder / "bin" / "python")


def _milliseconds(command, given=""):
    environment, began = clean_environment(PYTHONDONTWRITEBYTECODE=None), time.perf_counter()
    done = subprocess.run(command, input=given, env=environment, capture_output=True, text=True, check=True)
    assert done.stdout == done.stderr == ""
    return (time.perf_counter() - began) * 1000


def run(stage, options):
    python = _plain_python(stage.folder / "plain")
    with stage.relay() as relay:
        room = make_room(relay.api)
        window = Window(connect(Colleague(stage.folder / "home", relay.url), room, "scout"))
        window.open()
        hook, met = [python, *window.launch.hook[1:]], []
        report.heading("Hook", "ms", "Bare interpreter, ms", "Times as long", "Target")
        for name in ("PostToolBatch", "UserPromptSubmit", "Stop"):
            rounds = []
            for _ in range(options.rounds):
                bare = [python, "-EP", "-c", "pass"]
                pairs = [(_milliseconds(hook, window.event(name)), _milliseconds(bare)) for _ in range(_RUNS)]
                rounds.append([median(each) for each in zip(*pairs, strict=True)])
            ratios = [ours / bare for ours, bare in rounds]
            met.append(median(ratios) <= TARGET)
            times = (f"{median(each):.0f}" for each in zip(*rounds, strict=True))
            report.row(name, *times, report.spread(ratios, ".1f"), report.verdict(TARGET, met[-1]))
        # A hook that had failed would have been quiet and quick too.
        room.session().ask(*(each["session_id"] for each in room.sessions() if each["title"] == "scout"))
        assert "May I merge?" in window.after_tool()
        relay.process.send_signal(signal.SIGSTOP)
        try:
            first, second = (_milliseconds(hook, window.event("PostToolBatch")) for _ in range(2))
        finally:
            relay.process.send_signal(signal.SIGCONT)
    met.append(first < GIVING_UP_MS)
    print(
        report.verdict(f"\nWith the relay hung, one takes {first:.0f} ms, and the next {second:.0f}", met[-1])
    )
    return all(met)
