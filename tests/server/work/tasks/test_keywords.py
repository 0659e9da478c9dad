"""Taking part in words, as an unchanged gateway does."""

import pytest

from relay.server.work.tasks import keywords
from tests.server.work.rounds.test_real_client import Gateway


@pytest.mark.parametrize(
    ("text", "action", "rest"),
    [
        ("TAKE", "take", ""),
        ("\ufeff**Take.** On it.", "take", "On it."),
        ("`TAKE`\r\nStarting now.", "take", "Starting now."),
        ("TAKE I'll start now.", "take", "I'll start now."),
        ("TAKE #12 — starting", "take", "starting"),
        ("**BLOCK:** no schema", "block", "no schema"),
        ("**Blocked**: no schema", "block", "no schema"),
        ("## Finish\n\nIt works.", "finish", "It works."),
        ("✅ FINISHED - it works", "finish", "it works"),
        ("- drop\uff1a not mine", "drop", "not mine"),
        ("TAKE\n\nFINISH: it works", "finish", "it works"),
        ("I ran the tests.\n\n**FINISH:** they pass", "finish", "they pass"),
        ("FINISH: done\nDROP: nothing", "finish", "done\nDROP: nothing"),
        ("TAKE\nFINISH: later\nBLOCK: or this", "take", "FINISH: later\nBLOCK: or this"),
    ],
)
def test_a_keyword_is_read_as_it_is_really_typed(text, action, rest):
    said = keywords.read(text, any_line=True)
    assert (said.action, text[said.start :].strip()) == (action, rest)


@pytest.mark.parametrize(
    "text",
    [
        "Take your time.",
        "TAKE CARE with this",
        "DROP TABLE users fails",
        "drop-in support is missing",
        "Block.size is wrong",
        "Finishing soon: an hour",
        "> FINISH: your result",
        "The log:\n```\nDROP: 3 packets\n```",
        "Status\nblocked: no",
        "You said:\nFINISH: result\nBLOCK: need",
        "TA\u212aE",
    ],
)
def test_prose_is_no_keyword(text):
    assert keywords.read(text, any_line=True) is None


def test_the_real_client_carries_a_task_to_review_in_the_words_that_its_offer_explains(relay, room, lead):
    vis, rival = Gateway(relay, room, "vis"), Gateway(relay, room, "rival")
    task_id = lead.add(to="vis")
    [offer] = vis.owed()
    assert all(word in offer.content for word in ("TAKE", "BLOCK:", "FINISH:", "DROP:"))
    vis.say("**TAKE**", reply_to=offer.entry_id)
    assert (lead.stands(task_id), vis.owed()) == (("working", "vis"), ())

    rival.say("FINISH: mine", thread_id=task_id)
    assert lead.stands(task_id) == ("working", "vis")
    assert "held by `vis`" in rival.client.inbox(room.id, rival.id).entries[0].content

    vis.say("Block: no schema", thread_id=task_id)
    assert [each["summary"] for each in lead.needs()] == ["Cart API: blocked: no schema"]
    lead.change("return", task_id, "It is in db/.")
    assert vis.owed()
    first, again = (vis.say("All green.\nFINISH: done", thread_id=task_id, idempotency_key="k") for _ in "12")
    assert (first.entry_id, first.content) == (again.entry_id, "All green.\nFINISH: done")
    assert (lead.concerns(), vis.owed()) == ({task_id: "review"}, ())

    other = lead.add()
    rival.say("take", thread_id=other)
    rival.say("DROP: too hard", thread_id=other)
    assert (lead.stands(other), lead.concerns()[other]) == (("open", None), "dropped")


def test_an_offer_that_is_only_answered_needs_its_requester(lead, scout):
    task_id = lead.add(to="scout")
    scout.reply({"entry_id": task_id}, "Sure, will do.")
    assert (lead.stands(task_id), lead.concerns()) == (("offered", "scout"), {task_id: "replied"})
    scout.do("post", "TAKE", thread=task_id)
    assert lead.concerns() == {}


def test_a_preview_says_what_the_words_will_do(lead, scout):
    task_id = lead.add()

    def preview(beginning):
        return scout.machine.post(f"{scout.path}/preview", {"thread": task_id, "beginning": beginning})

    assert "Take it first" in preview("FINISH:")["task_refusal"]
    for words, counts_as, state in [("Take", "take", "working"), ("FINISH: it works", "finish", "review")]:
        before, effect = lead.stands(task_id), preview(words)["effect"]
        assert (effect["counts_as"], lead.stands(task_id)) == (counts_as, before)
        scout.do("post", words, thread=task_id, comment=True, expect=effect)
        assert lead.task(task_id)["state"] == state
