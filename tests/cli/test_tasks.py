"""Tasks on the command line, and what `relay status` says of them to each side."""

import re
import shlex
from unittest.mock import patch

import pytest

from relay.client import Participant, Unreachable
from relay.client.connection import Connection
from relay.shared import task_standing
from tests.cli.colleague import Colleague


@pytest.fixture
def join(room, tmp_path):
    return lambda name: Colleague(tmp_path / name, room.owner.api.url).join(room, name)


@pytest.fixture
def lead(join):
    return join("lead")


@pytest.fixture
def coder(join):
    return join("coder")


def add(lead, *arguments):
    return lead.json("task", "add", *arguments)["task_id"]


def board(colleague, *arguments):
    return [
        (each["task_id"], each["state"], each["holder"])
        for each in colleague.json("tasks", *arguments)["tasks"]
    ]


def suggested(colleague):
    """The commands under "Needs you", ready to run."""
    lines = re.findall(r"^      relay (.*)", colleague.text("status"), re.MULTILINE)
    return {shlex.split(each)[1]: shlex.split(each) for each in lines}


def test_status_is_true_for_both_at_every_step_and_its_commands_work(lead, coder, tmp_path):
    cart = add(
        lead, "Cart API\nUse cents.", "--to", "coder", "--files", "src/cart/**", "--done-when", "Green"
    )
    page = add(lead, "Cart page", "--to", "coder", "--after", f"#{cart}")
    assert board(lead) == [(cart, "offered", "coder"), (page, "offered", "coder")]
    assert "Nothing needs you." in lead.text("status")
    assert f"#{cart} a task offered by desk/lead" in coder.text("status")
    assert f"task take {page}" not in coder.text("status")
    offer = coder.text("inbox")
    assert f"relay task take {cart}" in offer and "FINISH:" not in offer and "relay reply" not in offer

    taken = coder.text(*suggested(coder)["take"])
    assert all(each in taken for each in ("Use cents.", "src/cart/**", "Green", f"task finish {cart}"))
    assert f"task #{cart} [working] Cart API" in lead.text("status")
    assert "Nothing needs you but your tasks." in coder.text("status")

    coder.text("task", "block", cart, "No schema")
    assert "No schema" in lead.text("status") and "Nothing needs you" not in lead.text("status")
    lead.text(*suggested(lead)["return"])
    assert f"#{cart} a task returned by desk/lead" in coder.text("status")
    assert "Nothing needs you." in lead.text("status")

    (log := tmp_path / "test.log").write_text("12 passed")
    coder.text(*suggested(coder)["finish"], "--attach", log)
    assert board(lead)[0] == (cart, "review", "coder")
    assert "test.log" in lead.text("task", "show", cart)
    lead.text(*suggested(lead)["accept"])

    coder.text(*suggested(coder)["drop"])
    assert board(lead) == [(page, "open", None)]
    lead.text(*["coder" if each == "NAME" else each for each in suggested(lead)["assign"]])
    assert coder.json("task", "take")["task_id"] == page
    coder.text("leave")
    lead.text(*suggested(lead)["cancel"])
    assert [each[1] for each in board(lead, "--all")] == ["done", "cancelled"]
    assert "Nothing needs you." in lead.text("status") and "no unfinished task" in lead.text("tasks")


def test_a_take_whose_answer_was_lost_takes_no_second_task(lead, coder):
    one, two = add(lead, "One"), add(lead, "Two")
    call = Connection.call

    def lose(connection, method, *rest, **options):
        answer = call(connection, method, *rest, **options)
        if method == "POST":
            connection.abort()
            raise Unreachable("The answer was lost.")
        return answer

    with patch.object(Connection, "call", lose):
        assert "Run the same command again" in coder.failure("task", "take")
    assert coder.json("task", "take")["task_id"] == one
    assert board(lead) == [(one, "working", "coder"), (two, "open", None)]


def test_a_long_board_comes_in_pages_and_status_still_has_your_own(lead, coder):
    adding = Participant.load(home=lead.home).tasks.add
    ids = [adding(f"Job {n}").task_id for n in range(3)]
    assert f"--from {ids[1] + 1}" in lead.text("tasks", "--limit", 2)
    assert board(lead, "--from", ids[1] + 1) == [(ids[2], "open", None)]
    last = [adding("More").task_id for _ in range(98)][-1]
    coder.text("task", "take", last)
    status = coder.text("status")
    assert re.search(f"Your tasks:\n  #{last} ", status) and "There are more." in status


def test_each_command_makes_one_request(lead, coder):
    def requests(colleague, *arguments):
        with patch.object(Connection, "_exchange", autospec=True, side_effect=Connection._exchange) as spy:
            colleague.text(*arguments)
        return spy.call_count

    assert requests(lead, "task", "add", "One") == requests(lead, "tasks") == 1
    [(number, *_)] = board(lead)
    assert requests(coder, "task", "take") == requests(lead, "task", "show", number) == 1
    assert requests(coder, "task", "finish", number, "Done") == requests(lead, "task", "accept", number) == 1


def test_an_agent_is_told_whose_task_it_is_and_a_person_is_not(lead, coder):
    number = add(lead, "Cart", "--to", "coder")
    showing = [["tasks"], ["task", "show", number], ["inbox"], ["status"]]
    assert not any("no permission" in coder.text(*each) for each in showing)
    reader = task_standing.Reader("another machine")
    with patch("relay.cli.participant.task_text.task_reader", return_value=reader):
        for each in [*showing, ["task", "take"]]:
            assert task_standing.OTHER in coder.text(*each)
            assert task_standing.OTHER in coder.text(*each, *[number] * ("take" in each), "--json")


def test_status_says_what_each_member_is_for(room, lead, coder):
    coder.text("join", room.id, "--as", "coder", "--about", "Parsers")
    assert re.search(r"desk/coder .*\n      about: Parsers\n", lead.text("status"))


def test_status_names_those_who_changed_the_same_file(lead, coder):
    for each, mark in ((lead, "a"), (coder, "b")):
        Participant.load(home=each.home).overlaps.report(mark * 32, {"f" * 24: mark * 8})
    assert re.search(r"Changed by both:\n  \S+ and \S+: 1 file\n", lead.text("status"))


def test_status_knows_a_returned_task_of_another_name_of_the_machine(room, lead, coder):
    number = add(lead, "Cart", "--to", "coder")
    coder.text("task", "take")
    coder.text("task", "finish", number, "Done")
    lead.text("task", "return", number, "Again")
    coder.text("join", room.id, "--as", "other")
    status = coder.text("status", "--as", "other")
    assert "a task returned by" in status and f"task finish {number}" in status


def test_a_tasks_directions_are_neither_pinned_nor_evidence(lead, coder):
    lead.text("pin", add(lead, "Cart", "--to", "coder"))
    assert [(each["text"], each["is_cut"]) for each in lead.json("pins")["entries"]] == [("Cart", False)]
    assert [each["snippet"] for each in lead.json("who", "cart")["entries"][0]["evidence"]] == ["Cart"]
