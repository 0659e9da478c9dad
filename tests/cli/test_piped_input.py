"""Input that is piped to a command is sent when that was asked for, and never dropped in silence."""

import shlex
import subprocess
import sys

import pytest

from relay.client import Participant
from tests.cli.colleague import Colleague
from tests.support.server import clean_environment

pytestmark = pytest.mark.slow


@pytest.fixture
def ops(relay, room, tmp_path):
    room.standing("a"), room.standing("b")
    return Colleague(tmp_path / "home", relay.url).join(room, "ops")


def shell(ops, script, **settings):
    script = f'relay() {{ {shlex.quote(sys.executable)} -m relay "$@"; }}; {script}'
    environment = clean_environment(**ops.settings, **settings)
    return subprocess.run(
        ["sh", "-c", script],
        cwd=ops.home,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )


def contents(room):
    return [each["content"] for each in room.entries()["entries"]]


@pytest.mark.parametrize(
    "script",
    [
        "echo +diff | relay council Safe? --to a --to b",
        "echo +diff >d; relay round Safe? --to a --to b <d",
        "(sleep 1.5; echo +diff) | relay ask Safe? --to a",
    ],
)
def test_a_question_is_refused_while_input_waits(ops, room, script):
    done = shell(ops, script)
    assert (done.returncode, contents(room)) == (1, [])
    assert "`--attach -`" in done.stderr and "`</dev/null`" in done.stderr


def test_a_loops_input_is_left_to_the_loop(ops, room):
    done = shell(ops, r"printf 'one\ntwo\n' | while read -r line; do relay post $line; done")
    assert (contents(room), done.stderr.count("left unread")) == (["one", "two"], 1)


@pytest.mark.parametrize(
    "script", ["true | relay ask Safe? --to a", "echo Safe? | relay ask --file /dev/stdin --to a"]
)
def test_input_that_is_empty_or_named_is_no_obstacle(ops, room, script):
    done = shell(ops, script)
    assert (done.returncode, "tandard input" in done.stderr, len(contents(room))) == (0, False, 1)


def test_an_agenda_can_be_piped(ops):
    done = shell(
        ops, "relay agenda review >steps; relay council Safe? --agenda /dev/stdin --to a --to b <steps"
    )
    assert (done.returncode, "tandard input" in done.stderr) == (0, False), done.stderr


def test_input_that_is_merely_open_holds_nothing_up(ops):
    with ops.started("ask", "Safe?", "--to", "a", stdin=subprocess.PIPE) as process:
        assert process.wait() == 0
        assert "tandard input" not in process.stderr.read()


def test_piped_input_is_attached_byte_for_byte(ops, room):
    assert shell(ops, r"printf '+a\r\n\377' | relay council Safe? --to a --to b --attach -").returncode == 0
    files = Participant.load(home=ops.home).files
    (file,) = files.of(room.entries()["entries"][0]["entry_id"])
    assert (file.name, files.read(file)) == ("stdin", b"+a\r\n\xff")


def test_input_cannot_be_attached_if_it_is_empty_or_is_the_text(ops, room):
    assert "is empty" in ops.failure("ask", "Safe?", "--to", "a", "--attach", "-", stdin="")
    assert "only once" in ops.failure("post", "-", "--attach", "-", stdin="Text.")
    assert contents(room) == []


def test_a_file_is_fetched_where_names_are_not_utf_8(ops):
    entry = Participant.load(home=ops.home).post("Notes.", attach=("résumé 日本.txt", b"kept"))
    done = shell(ops, f"relay fetch {entry.entry_id}", LC_ALL="C", PYTHONUTF8=0, PYTHONCOERCECLOCALE=0)
    assert done.returncode == 0, done.stderr
    assert (ops.home / "r_sum_ __.txt").read_bytes() == b"kept"
