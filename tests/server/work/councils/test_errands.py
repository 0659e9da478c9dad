"""Whom a task reaches, and what a task or a child council may do."""

import pytest

from tests.support.councils import Council, agenda, step

TASKS = step("one", "chair", may=["task"])


@pytest.mark.parametrize(
    "title", ["Work out why the nightly build of the queue is so slow", "Fix `make`", "ann: tests"]
)
def test_a_task_finds_a_participant_by_the_name_that_the_question_lists(room, lead, ann, title):
    gateway = room.session(room.admit(), title=title)
    council = Council(lead, ann, gateway, agenda=TASKS)
    listed = council.question()["content"].split("Names: `ann`, ")[1].split("`")[1]
    council.answer(ann, f"TASK `{listed}`: How many?")
    assert council.question()["ping"] == [gateway.id]


@pytest.mark.parametrize("title", ["ann\uff1a tests", "*ann*", "ann: tests"])
def test_a_task_by_route_reaches_whom_it_names(room, lead, ann, title):
    gateway = room.session(room.admit(), title=title)
    council = Council(lead, ann, gateway, agenda=TASKS)
    council.move(ann, "task", target=title)
    assert council.question()["ping"] == [gateway.id]


def test_a_task_within_a_revisit_is_told_to_change_nothing(lead, ann, bob):
    council = Council(lead, ann, bob, agenda=step("one", "chair", may=["revisit", "task"], budget=2))
    council.answer(ann, "REVISIT one: Again.")
    council.answer(ann, "TASK bob: How many?")
    assert "Reconsider only" in council.question()["content"] and council.get()["open_round"]["reconsider"]


def test_no_title_stands_in_for_the_id_of_a_tasks_participant(room, lead, ann, bob):
    council = Council(lead, ann, bob, room.session(room.admit(), title=bob.id), agenda=TASKS)
    council.answer(ann, f"TASK {bob.id}: How many?")
    assert council.question()["ping"] == [bob.id]


@pytest.mark.parametrize(("move", "bound"), [("REVISIT", True), ("REEXECUTE", False)])
def test_a_child_council_within_a_revisit_may_change_as_much_as_its_parent(lead, ann, bob, move, bound):
    steps = agenda(step("one", "chair", may=["reexecute", "council"], budget=2), step("two", "chair"))
    council = Council(lead, ann, bob, agenda=steps)
    council.answer(ann, f"{move} one: Again.")
    council.answer(ann, "COUNCIL: Which index?")
    for expected in (bound, bound, bound, False):  # The child's two steps, one.3 and two.1.
        assert council.question()["content"].count("Reconsider only") == expected
        assert council.get()["open_round"].get("reconsider", False) == expected
        council.answer(ann)
    assert council.path_taken() == "one.1 one.2 one/council.1 one.3 two.1"
