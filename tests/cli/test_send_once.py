"""A command that is typed again is stored once, and commands that run side by side are each stored."""

import json
import signal
from contextlib import ExitStack

import pytest

from relay.cli.participant.send_once import once
from relay.client import Participant
from tests.cli.colleague import Colleague
from tests.support.builders import make_room
from tests.support.server import RelayProcess
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow


@pytest.fixture
def ops(relay, room, tmp_path):
    return Colleague(tmp_path / "home", relay.url).join(room, "ops")


@pytest.fixture
def members(room):
    return room.standing("a"), room.standing("b")


def records(ops):
    return list(json.loads((ops.home / "state.json").read_text())["names"][0]["unconfirmed"].values())


def kill_while_waiting(ops, *typed, by=signal.SIGKILL):
    with ops.started(*typed, "--wait") as process:
        wait_until(lambda: any(each.get("asked") for each in records(ops)), 60)
        process.send_signal(by)
        process.wait()


def make_older(ops, seconds):
    state = json.loads((ops.home / "state.json").read_text())
    for each in state["names"][0]["unconfirmed"].values():
        each["at"] -= seconds
    (ops.home / "state.json").write_text(json.dumps(state))


def questions(room):
    own = (each for each in room.entries()["entries"] if each["content"].startswith("Which?"))
    return [each for each in own if each["entry_id"] == each["thread_id"]]


@pytest.mark.parametrize(
    ("command", "by"), [("ask", signal.SIGINT), ("round", signal.SIGKILL), ("council", signal.SIGTERM)]
)
def test_a_killed_wait_is_rejoined_for_as_long_as_it_is_open(ops, room, members, command, by):
    typed = (command, "Which?", "--to", "a", "--to", "b")
    kill_while_waiting(ops, *typed, by=by)
    for _ in range(2):
        again = ops.run(*typed, "--timeout", 0)
        assert (again.exit_code, "stored only once" in again.stderr) == (124, True), again.stderr
        make_older(ops, 3601)
    assert len(questions(room)) == 1


def test_an_answer_that_came_meanwhile_is_printed_and_the_next_question_is_new(ops, room, members):
    typed = ("ask", "Which?", "--to", "a")
    kill_while_waiting(ops, *typed)
    members[0].publish("This one.", reply_to=questions(room)[0]["entry_id"])
    assert "This one." in ops.text(*typed, "--wait")
    assert records(ops) == list(ops.home.glob("*.sending")) == []
    ops.text(*typed)
    assert len(questions(room)) == 2


@pytest.mark.parametrize("command", ["round", "council"])
def test_what_was_interrupted_and_then_cancelled_is_asked_anew(ops, room, members, command):
    typed = (command, "Which?", "--to", "a", "--to", "b")
    kill_while_waiting(ops, *typed, by=signal.SIGINT)
    first = questions(room)[0]["entry_id"]
    ops.text("cancel", first)
    assert ops.json(*typed)[f"{command}_id"] > first


def test_a_plain_question_cannot_be_cancelled(ops, members):
    assert "no council or round" in ops.failure("cancel", ops.json("ask", "Which?", "--to", "a")["entry_id"])


@pytest.mark.parametrize("ending", ["timeout", "long ago"])
def test_an_old_answer_is_not_taken_for_a_new_one(ops, room, members, ending):
    typed = ("ask", "Which?", "--to", "a")
    if ending == "timeout":
        ops.run(*typed, "--timeout", 0)
    else:
        kill_while_waiting(ops, *typed)
        make_older(ops, 3601)
    members[0].publish("This one.", reply_to=questions(room)[0]["entry_id"])
    again = ops.run(*typed, "--timeout", 0)
    assert (again.exit_code, "This one." in again.stdout, len(questions(room))) == (124, False, 2)


def test_the_same_words_with_a_changed_file_are_a_new_question(ops, room, members):
    typed = ("ask", "Which?", "--to", "a", "--attach", "-", "--timeout", 0)
    assert [ops.run(*typed, stdin=each).exit_code for each in ("old", "old", "new")] == [124] * 3
    assert len(questions(room)) == 2


def test_the_same_post_from_several_commands_at_once_is_stored_for_each(ops, room, relay_database):
    with ExitStack() as stack:
        with relay_database.transaction() as run:
            run(f"SELECT FROM rooms WHERE room_id = '{room.id}' FOR UPDATE")
            started = [stack.enter_context(ops.started("post", "Passed.", "--force")) for _ in range(4)]
            wait_until(lambda: len(records(ops)) == 4, 60)
        assert [each.wait() for each in started] == [0] * 4
    assert [each["content"] for each in room.entries()["entries"]] == ["Passed."] * 4


def test_a_repeat_whose_file_finds_no_room_is_still_stored_once(scratch, database, tmp_path):
    with RelayProcess(scratch, database, RELAY_UPLOAD_ALLOWANCE_BYTES="100 kB") as relay:
        room = make_room(relay.api)
        room.standing("a")
        ops = Colleague(tmp_path / "home", relay.url).join(room, "ops")
        filler = ops.json("post", "Old.", "--attach", "-", stdin="x" * 40_000)["entry_id"]
        typed = ("ask", "Which?", "--to", "a", "--attach", "-", "--timeout", 0)
        assert ops.run(*typed, stdin="y" * 40_000).exit_code == 124
        assert "allowance" in ops.run(*typed, stdin="y" * 40_000).stderr
        Participant.load(home=ops.home).room.redact(filler)
        assert ops.run(*typed, stdin="y" * 40_000).exit_code == 124
        assert len(questions(room)) == 1


def test_what_a_command_noted_is_kept_when_its_old_question_gives_way_to_a_new_one(ops, members):
    me = Participant.load(home=ops.home)
    asked = []
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt), once(me, "council") as attempt:
            attempt.note(seats=["claude"])
            asked.append(attempt.ask(lambda key: me.ask("Which?", "a", key=key)).entry_id)
            members[0].publish("This one.", reply_to=asked[-1])
            raise KeyboardInterrupt
        make_older(ops, 3601)
    assert asked[0] != asked[1]
    assert [each.get("seats") for each in records(ops)] == [["claude"]]
