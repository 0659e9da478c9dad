"""What a hook with nothing to say costs an agent, against starting Python at all."""

import os
import signal
import subprocess
import sys
import time
import venv
from pathlib import Path
from statistics import median
from unittest.mock import patch

import relay as package
from tests.agents.connect.window import Window, connect
from tests.benchmarks import report
from tests.cli.colleague import Colleague
from tests.support.builders import make_room
from tests.support.far_proxy import FarProxy
from tests.support.server import clean_environment

TARGET = 2
_RUNS = 10


def plain_python(folder):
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


def _measure(python, window, name, options):
    hook, bare, rounds = [python, *window.launch.hook[1:]], [python, "-EP", "-c", "pass"], []
    for _ in range(options.rounds):
        pairs = [(_milliseconds(hook, window.event(name)), _milliseconds(bare)) for _ in range(_RUNS)]
        rounds.append([median(each) for each in zip(*pairs, strict=True)])
    times = [f"{median(each):.0f}" for each in zip(*rounds, strict=True)]
    return times, [ours / bare for ours, bare in rounds]


def _at(label, origin, relay, folder, python, options):
    """Give whether each target is met."""
    room = make_room(relay.api)
    window, met = Window(connect(Colleague(folder, origin), room, "scout", origin=origin)), []

    def row(name, label):
        times, ratios = _measure(python, window, name, options)
        met.append(median(ratios) <= TARGET)
        report.row(f"{name}, {label}", *times, report.spread(ratios, ".1f"), report.verdict(TARGET, met[-1]))

    with window.bridged():
        stop = _milliseconds([python, *window.launch.hook[1:]], window.event("Stop"))
        row("UserPromptSubmit", label)
        row("PostToolBatch", label)
        report.row(f"Stop, {label}", f"{stop:.0f}", "", "", "")
        # A hook that had failed would have been quiet and quick too.
        scout = next(each["session_id"] for each in room.sessions() if each["title"] == "scout")
        window.has_heard(room.session().ask(scout))
        assert "May I merge?" in window.after_tool()
        relay.process.send_signal(signal.SIGSTOP)
        try:
            row("PostToolBatch", f"{label}, relay hung")
        finally:
            relay.process.send_signal(signal.SIGCONT)
    return met


def run(stage, options):
    python = plain_python(stage.folder / "plain")
    with (
        stage.relay() as relay,
        FarProxy(relay.url, stage.folder) as far,
        patch.dict(os.environ, SSL_CERT_FILE=str(far.authority)),
    ):
        report.heading("Hook", "ms", "Bare interpreter, ms", "Times as long", "Target")
        near = _at("loopback", relay.url, relay, stage.folder / "near-home", python, options)
        return all(near + _at("400 ms", far.url, relay, stage.folder / "far-home", python, options))
