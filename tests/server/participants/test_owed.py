"""No list of what is owed ends in silence."""

import pytest

from tests.cli.colleague import Colleague
from tests.support.builders import ids
from tests.support.participants import Actor


@pytest.fixture
def ops(relay, tmp_path, room):
    return Colleague(tmp_path / "ops", relay.url).join(room, "ops")


def paged(reader, **query):
    found = [reader.unread(**query)]
    while found[-1]["has_more"]:
        found.append(reader.unread(**query, after=ids(found[-1])[-1]))
    return [entry_id for page in found for entry_id in ids(page)]


def test_paging_gives_every_question_and_ping_once_and_the_rest_are_counted(ann, author):
    old = [author.ask(ann.id) for _ in range(53)]
    ann.mark(*old)
    pings, new = [author.publish(ping=[ann.id]) for _ in range(8)], author.ask(ann.id)
    author.publish()
    for limit in (7, 50):
        assert paged(ann, scope="inbox", limit=limit) == ids([*old, *pings, new])
        assert paged(ann, scope="owed", limit=limit) == ids([*old, new])
    assert (ann.unread()["owed"], ann.unread()["more_owed"]) == (ids(old[:50]), 4)
    assert ann.machine.post(f"{ann.path}/check-in", {"attention": "working"})["more_owed"] == 4
    for question in old[:4]:
        ann.reply(question)
    assert "more_owed" not in ann.unread()


def test_new_pings_hide_no_question_from_the_inbox(ops, author):
    owed = [author.ask(ops.id) for _ in range(3)]
    ops.text("inbox")
    pings = [author.publish(ping=[ops.id]) for _ in range(60)]
    found = ops.json("inbox", "--limit", 500)
    assert (ids(found), found["has_more"]) == (ids([*owed, *pings]), False)
    for _ in range(3):
        author.publish(ping=[ops.id])
    assert "Not shown: 3 questions that you owe. Run `relay inbox --owed`." in ops.text("inbox", "--limit", 3)


def test_two_hundred_questions_hide_no_ping_and_are_all_counted_and_listed(ops, author):
    owed = [author.ask(ops.id) for _ in range(203)]
    assert ids(ops.json("inbox", "--owed")) == ids(owed)
    ping = author.publish(ping=[ops.id])
    found = ops.json("inbox")
    assert (ids(found), found["has_more"], found["more_owed"]) == (ids([*owed[:49], ping]), True, 153)
    assert "Not shown: 153 questions that you owe." in ops.text("inbox")
    status, text = ops.json("status"), ops.text("status")
    assert (status["more_owed"], status["rooms"][0]["counts"][0]["owed"]) == (153, 203)
    assert ids(status["needs"]) == ids(owed[::-1])
    assert "and 153 more, which `relay inbox --owed` lists" in text and "There are 183 more." in text
    assert "203" in ops.text("leave")


def test_needs_go_on_between_two_names_that_owe_one_question(room, author):
    names = [Actor(room, name, room.owner) for name in ("ann", "bob", "cat")]
    asked = [author.ask(*(each.id for each in names)) for _ in range(67)]
    first = room.owner.get("/relay/v1/needs")
    rest = room.owner.get("/relay/v1/needs", after=first["next"])
    assert (len(first["entries"]), first["has_more"], rest["has_more"]) == (200, True, False)
    found = [(each["entry_id"], each["session_id"]) for each in first["entries"] + rest["entries"]]
    assert sorted(found) == sorted((entry_id, each.id) for entry_id in ids(asked) for each in names)


def test_an_asker_sees_every_open_question_whatever_others_have_asked_since(ops, ann, author):
    asked = [ops.json("ask", f"Ship {number}?", "--to", "ann") for number in range(27)]
    for _ in range(21):
        author.ask(ann.id)
    assert ids(ops.json("status")["sent"]) == ids(asked[::-1])
    assert "There are 2 more. `relay status --json` lists them." in ops.text("status")


def test_a_catch_up_says_which_of_its_lists_go_on(ops, ann, bob):
    def hold_round():
        round = ann.do("rounds", to=["ops", "bob"])
        for name in ("ops", "bob"):
            ann.machine.post(f"{ann.room.relay_path}/rounds/{round['round_id']}/skips", {"name": name})

    for _ in range(20):
        hold_round()
    assert "relay rounds" not in ops.text("status", "--since", "1h")
    hold_round()
    assert "There are more. `relay rounds` lists them." in ops.text("status", "--since", "1h")
