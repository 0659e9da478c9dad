"""What a command prints is read only if the reader of its output takes it all."""

import os
import pty
import shlex
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.cli.colleague import Colleague
from tests.support.participants import Actor
from tests.support.server import clean_environment

pytestmark = pytest.mark.slow

RELAY = [sys.executable, "-m", "relay"]
WORDS = [f"note {number}" for number in range(50)]


@pytest.fixture
def ops(relay, tmp_path, room, author):
    ops = Colleague(tmp_path / "ops", relay.url).join(room, "ops")
    for words in WORDS:
        author.publish(words, ping=[ops.id])
    return ops


def script(line):
    return ["bash", "-c", f"set -o pipefail; {line.replace('relay', shlex.join(RELAY), 1)}"]


def shell(ops, line):
    options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": 60}
    return subprocess.run(script(line), env=clean_environment(**ops.settings), **options)


def unread(ops):
    return ops.json("status")["unread"]


def test_a_reader_that_stops_early_or_an_output_that_fails_leaves_everything_unread(ops):
    for line in (
        "relay read | head -3",
        "relay inbox --json | head -3",
        "relay wait --limit 2 | head -4",
        "relay watch --json | head -1",
        "relay read | (head -3; sleep 1)",
        "relay read | (sleep 2; head -1)",
        "relay read --last 50 | true",
    ):
        done = shell(ops, line)
        assert (done.returncode, "not read to its end" in done.stderr, unread(ops)) == (0, True, 50), line
    assert shell(ops, "relay read 2>&1 | head -3").returncode == 0
    for line, cause in (("relay read >/dev/full", "No space left"), ("relay read >&-", "is closed")):
        done = shell(ops, line)
        assert (done.returncode, len(done.stderr.splitlines()), cause in done.stderr) == (1, 1, True)
    assert unread(ops) == 50


def test_a_reader_that_takes_everything_has_it_whole_and_marks_it(ops, tmp_path):
    for number, line in enumerate(
        (
            "relay read --limit 2 | cat",
            'echo "$(relay inbox --limit 2 --json)"',
            "relay wait --limit 2 | head -100",
            'relay read --limit 2 | while read -r line; do echo "$line"; sleep 0.1; done',
            f"relay read --limit 2 >{tmp_path}/out; cat {tmp_path}/out",
        )
    ):
        printed = shell(ops, line).stdout
        assert all(words in printed for words in WORDS[2 * number :][:2]), line
        assert unread(ops) == 48 - 2 * number, line


def test_output_that_is_read_only_after_the_command_has_ended_is_marked(ops):
    with ops.started("read") as reading:
        assert (reading.wait(60), reading.stdout.read().count("note")) == (0, 50)
    assert unread(ops) == 0


@pytest.mark.parametrize(("reader", "left"), [("head -3", 50), ("cat", 0)])
def test_a_socket_tells_as_a_pipe_does(ops, reader, left):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        reading = subprocess.Popen(reader.split(), stdin=theirs, stdout=subprocess.DEVNULL)
        writing = subprocess.Popen([*RELAY, "read"], stdout=ours, env=clean_environment(**ops.settings))
    assert (writing.wait(60), reading.wait(60), unread(ops)) == (0, 0, left)


def test_a_pipeline_typed_at_a_terminal_waits_for_a_reader_that_is_slow_to_begin(ops):
    screen, terminal = pty.openpty()
    late = "import select, time; select.select([0], [], []); time.sleep(1)"
    typed = script(f"set -m; relay read | {shlex.join([sys.executable, '-c', late])}")
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    try:
        subprocess.run(
            ["setsid", "-wc", *typed], env=clean_environment(**ops.settings), timeout=60, **streams
        )
        assert b"not read to its end" in os.read(screen, 4096)
    finally:
        os.close(terminal)
        os.close(screen)
    assert unread(ops) == 50


@pytest.mark.parametrize("asking", ["ask", "round"])
def test_answers_that_were_waited_for_and_cut_off_stay_unread(ops, room, asking):
    members = [Actor(room, "ann"), Actor(room, "bob")]
    with ThreadPoolExecutor(1) as thread:
        waiting = thread.submit(shell, ops, f"relay {asking} Ship? --to ann --to bob --wait --json | head -3")
        for each in members:
            held = {"params": {"scope": "owed"}, "headers": {"Prefer": "wait=25"}}
            each.reply(each.machine.call("GET", f"{each.path}/unread", **held)["entries"][0], "Ship it.")
        assert "not read to its end" in waiting.result().stderr
    assert sum("Ship it." in each for each in ops.contents("read", "--limit", 100)) == 2
