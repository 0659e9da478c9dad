"""Any command on call: what it is given, and what becomes of its output."""

import sys

import pytest

from relay.agents.adapters import ON_CALL_VARIABLE
from relay.agents.responder.prompt_text import ANSWER_BYTES, CUT
from tests.agents.responder.desk import stop
from tests.cli.colleague import link_to
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow

# The asker says what happens, so that one responder serves for many cases.
OBEYING = "echo run >> runs; exec sh"


def test_a_question_goes_in_as_text_and_the_output_is_the_reply(desk):
    responder = desk.start("--", "cat")
    question = "--help $(touch made) `touch made`; touch made\n'Zoë' \"秘密\" %PATH%"
    assert desk.ask(question) == question
    assert not list(desk.project.iterdir())
    stop(responder)
    assert "Whatever it can read, the room's members can ask it for" in responder.log()
    assert "from tower/lead" in responder.log()
    assert "touch" not in responder.log()
    assert desk.owner.json("post", "Still me.", "--force")["author_session_id"] == desk.owner.id


def test_the_child_is_told_who_asks_and_gets_none_of_the_relays_variables(desk):
    desk.environment |= {"RELAY_ADMIN_TOKEN": "secret", "ROOMS_ADMIN_TOKEN": "secret", "relay_x": "secret"}
    desk.script("env | grep -i -e ^relay_ -e ^rooms_ -e ^council_ -e ^path=")
    first = desk.lead.post("A thread.")
    question = desk.lead.ask("Which?", "oncall", thread=first.entry_id)
    given = dict(line.split("=", 1) for line in desk.outcome(question).splitlines())
    assert given.pop(ON_CALL_VARIABLE)
    assert given == {
        "PATH": desk.environment["PATH"],
        "COUNCIL_ENTRY_ID": str(question.entry_id),
        "COUNCIL_THREAD_ID": str(first.entry_id),
        "COUNCIL_FROM": "tower/lead",
    }


def test_an_empty_answer_is_tried_once_more(desk):
    desk.script(OBEYING)
    assert desk.ask("test -e tried && echo Second; touch tried") == "Second"
    assert desk.ask(r"printf ' \n\033[0m\0'").endswith("gave an empty answer twice.")
    assert len(desk.lines("runs")) == 4


def test_a_crash_is_told_to_the_asker_and_its_output_only_to_the_owner(desk):
    responder = desk.script(OBEYING)
    told = desk.ask("echo hunter2; echo swordfish >&2; exit 3")
    assert told.split(": ", 1)[1] == "oncall is on call, but its program failed with exit status 3."
    wait_until(lambda: "declined" in responder.log())
    (kept,) = desk.owner.home.rglob("*.failure.txt")
    assert str(kept) in responder.log()
    assert kept.stat().st_mode & 0o077 == 0
    for secret in ("hunter2", "swordfish"):
        assert secret in kept.read_text()
        assert secret not in responder.log()
    assert desk.ask("kill -9 $$").endswith("was killed by signal 9.")
    assert len(desk.lines("runs")) == 2


def test_any_output_becomes_a_reply_or_a_refusal(desk):
    desk.script(OBEYING)
    assert desk.ask(r"printf '\033[31mcaf\351\033[0m\0\007\n\tend\n'") == "caf\ufffd\n\tend"
    assert desk.ask("echo one > /dev/stdout; echo two > /dev/stdout") == "one\ntwo"
    assert desk.ask(f"yes a | tr -d '\\n' | head -c {ANSWER_BYTES}") == "a" * ANSWER_BYTES
    long = desk.ask("yes 語 | tr -d '\\n' | head -c 300000")
    assert long == "語" * ((ANSWER_BYTES - len(CUT)) // 3) + CUT
    assert desk.ask("head -c 1000000 /dev/zero >&2; echo Loud") == "Loud"
    assert desk.ask("head -c 40000000 /dev/zero").endswith("printed more than 32 MiB.")


def test_a_command_need_not_read_its_question_and_may_vanish(desk):
    script = desk.project / "status.sh"
    script.write_text("#!/bin/sh\necho Green.\n")
    script.chmod(0o755)
    desk.start("--", "./status.sh")
    assert desk.ask("x" * ANSWER_BYTES) == "Green."
    moved = script.rename(desk.project / "moved")
    question = desk.lead.ask("Now?", "oncall")
    assert "its program cannot be started" in desk.notice().content
    moved.rename(script)
    assert desk.outcome(question) == "Green."


def test_a_failure_counts_as_no_answer_in_a_round_and_a_revisit_repeats_the_question(desk):
    desk.start("--", "cat")
    desk.start("--", "false", name="broken")
    round = desk.lead.rounds.open("Which queue?", ["oncall", "broken"], wait=60)
    assert round.outcome == "partial"
    assert [each.content.split("\n")[0] for each in round.answers] == ["Which queue?"]
    desk.lead.rounds.revisit(round.round_id, "Think of cost.")
    (again,) = desk.lead.rounds.wait(round.round_id, 60).answers
    assert again.content.index("Which queue?") < again.content.index("Think of cost.")


def test_it_joins_by_a_link_and_answers_a_gateway(desk, author):
    desk.environment["RELAY_HOME"] = str(desk.folder / "new")
    desk.start(link_to(desk.room), "--machine", "builder", "--", "cat")
    oncall = next(each for each in desk.lead.room.sessions() if each.machine_name == "builder")
    asked = author.publish("Green?", ping=[oncall.session_id], reply_required=True)
    assert [each.content for each in desk.lead.question(asked["entry_id"], timeout=60).answers] == ["Green?"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "name either claude"),
        (["cursor"], "name either claude"),
        (["codex", "--", "cat"], "name either claude"),
        (["codex", "--acp"], "--acp needs"),
        (["a", "b", "--", "cat"], "give one link"),
        (["--", "./missing.sh"], "./missing.sh is not a program"),
        (["--acp", "--", sys.executable], "give --allow-writes"),
        (["--per-hour", "0", "--", "cat"], "--per-hour"),
    ],
)
def test_what_cannot_run_is_refused_before_the_name_is_taken(desk, arguments, words):
    done = desk.owner.run("agent", "--as", "oncall", *arguments)
    assert done.exit_code != 0
    assert words in done.stderr
    assert "oncall" not in [each.title for each in desk.lead.room.sessions()]
