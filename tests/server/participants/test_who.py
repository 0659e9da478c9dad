"""What members say that they are for, and who knows about a subject."""

from tests.server.participants.test_attention import check_in, seen
from tests.support.api import refused
from tests.support.participants import Actor


def enter(actor, **fields):
    actor.machine.post(f"{actor.room.relay_path}/participants", {"name": actor.session.title} | fields)


def who(room, q="the parser regression", **query):
    return room.owner.get(f"{room.relay_path}/who", q=q, **query)["entries"]


def test_an_about_is_one_line_that_stays_until_it_is_changed_or_cleared(room, ann):
    enter(ann, about=" The cart,\r\n\tand payments ")
    enter(ann)
    for bad in ("x" * 201, "\0", "\x1b[31m"):
        with refused(400, "invalid_request"):
            enter(ann, about=bad)
    assert seen(room, ann)["about"] == "The cart, and payments"
    enter(ann, about="")
    assert "about" not in seen(room, ann)


def test_who_answered_or_wrote_comes_before_who_asked_or_talked_a_lot(room, ann, bob):
    chatty, gone, keeper = (Actor(room, each) for each in ("chatty", "gone", "keeper"))
    assert who(room) == []
    question = ann.do("ask", "Why the parser regression?", to=["bob"])
    bob.reply(question, "An off-by-one in the lexer.")
    finding = gone.do("post", "I bisected a regression in parser.py.")
    gone.machine.delete(f"{room.relay_path}/standing/{gone.id}")
    for _ in range(6):
        chatty.do("post", "The parser is nice.")
    enter(keeper, about="Regressions of parsers")
    check_in(bob, "listening")

    found = who(room)
    assert [
        (each["title"], each["evidence"][0]["how"], each["attention"], each["would_hear"]) for each in found
    ] == [
        ("bob", "answered", "listening", True),
        ("gone", "wrote", "gone", False),
        ("keeper", "about", "away", False),
        ("ann", "asked", "away", False),
        ("chatty", "wrote", "away", False),
    ]
    assert found[1]["evidence"][0]["snippet"] == finding["content"]
    assert [each["missing"] for each in found[4]["evidence"]] == [["regression"]] * 3
    assert who(room, limit=1) == found[:1]
    room.owner.post(f"{room.relay_path}/entries/{finding['entry_id']}/redact")
    assert "gone" not in [each["title"] for each in who(room)]
    assert who(room, "-parser") == who(room, "kubernetes") == []


def test_whoever_took_a_task_worked_on_it_and_one_who_only_declined_it_did_not(room, ann, bob):
    cy = Actor(room, "cy")
    task_id = ann.do("tasks", "Mend the parser regression", to="cy")["task_id"]
    for actor, action in ((cy, "drop"), (bob, "take"), (bob, "drop")):
        actor.machine.post(
            f"{actor.path}/tasks/change", {"action": action, "task_id": task_id, "content": "Hm."}
        )
    found = [
        (each["title"], item["how"], item["entry_id"]) for each in who(room) for item in each["evidence"]
    ]
    assert found == [("bob", "task", task_id), ("ann", "asked", task_id)]
