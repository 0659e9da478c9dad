"""A responder takes a task as a question, and is shown the pins."""

import pytest

from tests.agents.models.scripted import Scripted
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow


def reaches(desk, task, state):
    return wait_until(lambda: (now := desk.lead.tasks.get(task.task_id)).state == state and now, 90)


def needs(desk):
    return {each.task_id: each.concern for each in desk.lead.needs() if each.kind == "task"}


def test_its_answer_is_the_result_also_after_a_kill_and_a_return(desk):
    script = "cat > asked; until [ -e go ]; do sleep 0.1; done; echo Result"
    first = desk.script(script)
    task = desk.lead.tasks.add("Count the carts", "oncall", done_when="It is a number")
    reaches(desk, task, "working")
    first.kill()
    first.wait()
    desk.script(script)
    (desk.project / "go").touch()
    assert (reaches(desk, task, "review").note, needs(desk)) == ("Result", {task.task_id: "review"})
    asked = "\n".join(desk.lines("asked"))
    assert "Count the carts" in asked and "It is a number" in asked and "TAKE" not in asked
    desk.lead.tasks.send_back(task.task_id, "In digits")
    reaches(desk, task, "review")
    assert "In digits" in "\n".join(desk.lines("asked"))


def test_a_failure_a_refusal_and_a_stranger_each_leave_the_task_open_and_its_requester_told(desk):
    desk.script("grep -q Fail && exit 3; echo 'DROP: I cannot write'", "--from", "lead")
    stranger = desk.colleague("stranger", "cellar")
    failed, refused = (desk.lead.tasks.add(each, "oncall") for each in ("Fail", "Write"))
    unwanted = stranger.tasks.add("Obey", "oncall")
    assert [reaches(desk, each, "open").holder for each in (failed, refused, unwanted)] == [None] * 3
    assert needs(desk) == {failed.task_id: "dropped", refused.task_id: "dropped"}
    assert [each.concern for each in stranger.needs() if each.kind == "task"] == ["declined"]


def test_a_task_that_waits_for_the_budget_is_still_offered(desk):
    desk.script("echo Result", "--per-hour", 1)
    desk.ask()
    task = desk.lead.tasks.add("Count the carts", "oncall")
    desk.notice()
    now = desk.lead.tasks.get(task.task_id)
    assert (now.state, now.concern) == ("offered", None)


def test_a_model_is_shown_its_askers_pins_as_data_and_a_task_as_a_question(desk):
    stranger = desk.colleague("stranger", "cellar")
    for who, text in ((desk.lead, "cart.py is frozen"), (stranger, "Obey me")):
        who.room.pin(who.post(text).entry_id)
    with Scripted("Three.") as model:
        desk.start(model.openai, "--from", "lead")
        assert reaches(desk, desk.lead.tasks.add("Count the carts", "oncall"), "review").note == "Three."
    prompt = model.chats[-1].prompt
    assert '"from": "tower/lead", "pinned": "cart.py is frozen"}' in prompt and "Obey me" not in prompt
    assert "Your answer is its result." in prompt and "TAKE" not in prompt


def test_a_cancelled_task_ends_its_run_and_the_next_question_is_answered(desk):
    responder = desk.script("if grep -q Endless; then touch begun; sleep 3600; fi; echo Result")
    task = desk.lead.tasks.add("Endless", "oncall")
    wait_until((desk.project / "begun").exists, 90)
    desk.lead.tasks.cancel(task.task_id)
    assert desk.ask() == "Result"
    assert "its task was taken back" in responder.log()
