"""What was read, who has read, and taking part from a sandbox or after a move."""

import json
import os
import resource
import subprocess
import sys

import pytest

from tests.cli.colleague import Colleague, link_to
from tests.support.builders import make_room
from tests.support.participants import Actor
from tests.support.server import RelayProcess, clean_environment, free_port

pytestmark = pytest.mark.slow


@pytest.fixture
def ops(relay, tmp_path, room):
    return Colleague(tmp_path / "ops", relay.url).join(room, "ops")


def in_a_process(colleague, *arguments, before=(), **options):
    command = [*before, sys.executable, "-m", "relay", *map(str, arguments)]
    environment = clean_environment(**colleague.settings)
    return subprocess.run(command, env=environment, capture_output=True, text=True, **options)


def test_read_prints_again_from_an_entry_or_a_time(ops, author, clock):
    clock.advance(-9 * 3600)
    old = author.publish("old")["entry_id"]
    clock.advance(9 * 3600)
    author.show()
    for number in range(55):
        author.publish(str(number))
    recent = [str(number) for number in range(55)]
    assert ops.contents("read", "--limit", 100) == ["old", *recent]
    assert ops.contents("read", "--since", "8h") == ops.contents("read", "--from", old + 1) == recent
    assert ops.contents("read", "--since", "2020-01-01", "--limit", 1) == ["old"]
    assert ops.contents("read", "--from", old, "--thread", old) == ["old"]
    assert "such as 8h" in ops.run("read", "--since", "lately").stderr


@pytest.mark.parametrize("command", ["read", "inbox", "wait"])
def test_through_a_pipe_a_command_says_how_to_see_its_messages_again(ops, author, command):
    first = author.publish("one", ping=[ops.id])["entry_id"]
    author.publish("two", ping=[ops.id])
    assert f"`relay read --from {first}`" in in_a_process(ops, command).stderr
    assert (ops.contents("read"), ops.contents("read", "--from", first)) == ([], ["one", "two"])


def test_a_limit_holds_for_a_thread_and_for_the_latest_and_the_rest_stays_unread(ops, author):
    thread = author.publish("one")["entry_id"]
    for text in ("two", "three", "four"):
        author.publish(text, thread_id=thread)
    printed = ops.text("read", "--thread", thread, "--limit", 1)
    assert "  one\n" in printed and f"There is more. Add --from {thread + 1}." in printed
    assert ops.contents("read", "--last", 3, "--limit", 1) == ["four"]
    assert ops.contents("read") == ["two", "three"]


def test_the_way_to_see_a_thread_again_keeps_to_the_thread(ops, author):
    thread = author.publish("one")["entry_id"]
    hint = f"`relay read --thread {thread} --from {thread}`"
    assert hint in in_a_process(ops, "read", "--thread", thread).stderr


def test_status_and_a_timeout_say_who_has_read_and_claim_nothing_of_a_gateway(ops, room, author):
    ann, _ = Actor(room, "ann"), Actor(room, "bob")
    done = ops.run("ask", "Ship?", "--to", "all", "--timeout", 0)
    assert "No answer from ann (not read yet), author, bob (not read yet) in 0 s" in done.stderr
    (question,) = ann.unread()["entries"]
    ann.mark(question)
    assert f"#{question['entry_id']} asked author, bob (not read yet), ann (read)\n" in ops.text("status")
    ann.reply(question)
    assert "ann (answered)" in ops.text("status")


def test_status_counts_for_every_room_of_the_machine(api, ops, room, author):
    author.publish()
    author.ask(ops.id)
    ops.join(make_room(api, "other"), "qa")
    assert f"review ({room.id}): ops (2 unread, 1 owed)" in ops.text("status")
    counts = [
        [(each["name"], each["unread"]) for each in room["counts"]] for room in ops.json("status")["rooms"]
    ]
    assert counts == [[("ops", 2)], [("qa", 0)]]


def read_only(home):
    for path in (*home.iterdir(), home):
        path.chmod(0o500 if path.is_dir() else 0o400)
    # Root may write anywhere, unless it gives that up.
    return {"before": ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []}


def full(home):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))}


@pytest.mark.parametrize(("sandbox", "cause"), [(read_only, "Permission denied"), (full, "File too large")])
def test_a_home_that_cannot_be_written_stops_only_what_must_be_saved(api, ops, room, author, sandbox, cause):
    file = ops.home / "state.json"
    state = json.loads(file.read_text())
    state["names"][0]["renewed_at"] -= 7200
    file.write_text(json.dumps(state))
    question, options = author.ask(ops.id), sandbox(ops.home)
    for arguments in (["read"], ["reply", question["entry_id"], "Yes."], ["post", "Done."]):
        done = in_a_process(ops, *arguments, **options)
        assert done.returncode == 0, done.stderr
    assert [each["content"] for each in room.entries()["entries"]] == ["May I merge?", "Yes.", "Done."]
    other = make_room(api)
    for arguments in (["join", link_to(other), "--as", "ops"], ["leave"]):
        error = in_a_process(ops, *arguments, **options).stderr
        assert cause in error and "nothing was changed" in error
    assert (len(other.member_ids()), len(room.member_ids())) == (1, 2)
    assert json.loads(file.read_text()) == state


def test_members_follow_a_relay_that_moved_but_not_to_one_that_does_not_know_them(relay, scratch, database):
    with RelayProcess(scratch, database) as old:
        room = make_room(old.api)
        ops = Colleague(scratch / "ops", old.url).join(room, "ops")
        room.standing("lead").ask(ops.id)
    saved = (ops.home / "state.json").read_text()
    assert "does not know this machine" in ops.failure("moved", old.url, relay.url)
    assert "Nothing was changed" in ops.failure("moved", old.url, f"http://127.0.0.1:{free_port()}")
    assert (ops.home / "state.json").read_text() == saved
    with RelayProcess(scratch, database) as new:
        room.owner.api = new.api
        assert f"relay moved {old.url} {new.url}" in ops.failure("join", link_to(room), "--as", "ops")
        assert ops.json("moved", f"{old.url}/", new.url) == ops.json("moved", old.url, new.url)
        assert ops.contents("inbox") == ["May I merge?"]


def test_an_entry_may_be_typed_as_it_is_printed_but_a_time_needs_its_unit(ops, author):
    question = author.ask(ops.id)["entry_id"]
    assert ops.json("reply", f"#{question}", "bell\a, erased\b\fcut\x1b[3")["content"] == "bell, erased\ncut"
    assert len(ops.contents("read", "--from", f"#{question}")) == 2
    assert ops.run("read", "--since", "8").exit_code == 2


def test_ask_says_who_is_away_and_prints_why_they_decline(ops, relay, room, tmp_path):
    lead = Colleague(tmp_path / "lead", relay.url).join(room, "lead")
    assert "desk/ops (standing) away since 20" in lead.text("status")
    with lead.started("ask", "May I merge?", "--to", "ops", "--wait") as asking:
        assert "ops (away since 20" in asking.stderr.readline()
        (question,) = ops.json("inbox")["entries"]
        ops.text("decline", question["entry_id"], "Ask the reviewer.")
        assert (asking.wait(20), "Ask the reviewer." in asking.stdout.read()) == (1, True)
    assert "ops (declined in #" in lead.text("status")
