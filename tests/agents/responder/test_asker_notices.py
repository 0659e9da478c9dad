"""What `relay ask --wait` shows of a question that must wait."""

import json

import pytest

from tests.agents.responder.desk import stop

pytestmark = pytest.mark.slow


def test_the_asker_sees_the_notice_while_it_waits_and_then_the_answer(desk):
    first = desk.script("cat", "--per-hour", 1)
    desk.ask("One")
    with desk.owner.started("ask", "Two", "--to", "oncall", "--wait") as asking:
        assert any("waits until about" in line for line in asking.stdout)
        stop(first)
        assert asking.poll() is None
        desk.script("cat", "--per-hour", 2)
        rest = asking.stdout.read()
        assert (asking.wait(), rest.split()[-1], "Not yet" in rest) == (0, "Two", False)
    assert desk.owner.contents("inbox") == []


def test_a_script_gets_a_shared_notice_beside_its_json_and_not_as_an_answer(desk):
    first = desk.script("cat", "--per-hour", 1)
    desk.ask("One")
    stop(first)
    with desk.owner.started("ask", "Two", "--to", "oncall", "--wait", "--json") as asking:
        assert "will not hear" in asking.stderr.readline()
        desk.owner.text("ask", "Three", "--to", "oncall")
        second = desk.script("cat", "--per-hour", 1)
        assert "Your 2 questions" in asking.stderr.readline()
        stop(second)
        desk.script("cat", "--per-hour", 2)
        assert [each["content"] for each in json.load(asking.stdout)["answers"]] == ["Two"]
