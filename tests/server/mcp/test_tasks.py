"""Tasks, pins and who knows what, as a model uses them."""

import pytest

from relay.shared import task_standing
from tests.server.mcp.agent import ToolFailed
from tests.support.keys import Key


@pytest.fixture
def lead(connect, room):
    return connect(Key(room, "lead"))


@pytest.fixture
def coder(connect, room):
    return connect(room.standing("coder", room.admit()).machine)


def member(agent, name):
    return next(each for each in agent("members")["members"] if each["name"].endswith(f"/{name}"))


def test_a_task_is_carried_to_done_and_always_says_that_it_grants_nothing(lead, coder):
    new = {"content": "Cart\nUse cents.", "to": "coder", "files": "src/**", "idempotency_key": "cart"}
    cart = lead("task", action="add", **new)["task_id"]
    assert lead("task", action="add", **new)["task_id"] == cart
    assert lead("task", action="add", content="Page", after=f"#{cart}")["waits_for"] == [cart]
    [offer], [need] = coder("wait", seconds=0)["entries"], coder("needs")["needs"]
    assert "FINISH:" not in offer["content"] and "tool task" in offer["note"]
    taken = coder("task", action="take", task_id=0, content="", after=[], to=[])
    assert "Use cents." in taken["content"]
    [read] = coder("read", entry_id=cart)["entries"]
    for shown in (offer, need, taken, read, coder("tasks")["tasks"][0], coder("tasks", task_id=cart)):
        assert (shown["task_id"], shown["standing"]) == (cart, task_standing.OTHER)
    assert member(lead, "coder")["task"] == {
        "task_id": cart,
        "title": "Cart",
        "state": "working",
        "status": "working",
    }

    coder("task", action="finish", task_id=cart, content="Pushed.", attach_text="12 passed")
    assert [(each["task_id"], each["concern"]) for each in lead("needs")["needs"]] == [(cart, "review")]
    result = lead("tasks", task_id=cart)["last_entry_id"]
    assert lead("read", entry_id=result, file=1)["text"] == "12 passed"
    assert lead("task", action="accept", task_id=cart)["state"] == "done"
    assert [len(lead("tasks", all=each)["tasks"]) for each in (False, True)] == [1, 2]


def test_the_bridges_header_says_whose_tasks_to_act_on(connect, room, lead):
    named = {task_standing.HEADER: task_standing.header([(room.owner.id, "lead")])}
    coder = connect(room.standing("coder", room.admit()).machine, named)
    lead("task", action="add", content="Cart", to=["coder"])
    assert coder("wait", seconds=0)["entries"][0]["standing"] == task_standing.NAMED


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ({"action": "finish", "task_id": 1}, "finish needs content"),
        ({"action": "take", "files": ["a"]}, "take takes no files"),
        ({"action": "add", "content": "A", "task_id": 1}, "add takes no task_id"),
    ],
)
def test_an_argument_that_is_missing_or_would_do_nothing_is_named(lead, arguments, error):
    with pytest.raises(ToolFailed, match=error):
        lead("task", **arguments)


def test_what_a_member_found_is_pinned_decided_and_found_again(lead, coder):
    coder("about", content="Parsers")
    found = coder("post", content="The parser regression came from the lexer.")["entry_id"]
    coder("pin", entry_id=found)
    assert [each["entry_id"] for each in lead("members")["pins"]] == [found]
    assert member(lead, "coder")["about"] == "Parsers"
    assert coder("pin", entry_id=found, remove=True) == {"pins": []}

    best = lead("who", q="the parser regression")["members"][0]
    assert best["name"].endswith("/coder") and found in [each.get("entry_id") for each in best["evidence"]]
    for everywhere in (False, True):
        some = lead("search", q="lexer zebra", all_rooms=everywhere)
        hit = next(each for each in some["entries"] if each["entry_id"] == found)
        assert ("note" in some, hit["lacks"], "room" in hit) == (True, ["zebra"], everywhere)

    decided = coder("decide", round_id=found, decision="Revert it.")
    assert [each["entry_id"] for each in lead("decisions")["decisions"]] == [decided["decision_entry_id"]]
