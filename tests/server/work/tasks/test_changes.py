"""A task from its adding to its end, and who may do what on the way."""

import pytest

from tests.support.api import refused
from tests.support.attachments import names, uploads
from tests.support.keys import Key
from tests.support.tasks import Worker


def test_a_task_is_followed_to_done_and_needs_its_requester_at_each_stop(room, lead, scout):
    task_id = lead.add("Cart API\nSee the spec.", to="scout", files=["src/cart/**"], done_when="Tests pass")
    task = lead.task(task_id)
    assert (task["title"], task["files"], task["done_when"]) == ("Cart API", ["src/cart/**"], "Tests pass")
    assert (task["requester"], task["requester_machine_id"]) == ("lead", lead.machine.id)
    assert lead.stands(task_id) == ("offered", "scout")
    assert [(each["kind"], each["task_id"]) for each in scout.needs()] == [("question", task_id)]

    assert scout.change("take")["state"] == "working"
    assert scout.needs() == lead.needs() == lead.machine.get(f"{lead.path}/sent") == []
    members = lead.machine.get(f"{room.relay_path}/sessions")["sessions"]
    present = {"task_id": task_id, "title": "Cart API", "state": "working", "status": "working"}
    assert {each["title"]: each.get("task") for each in members} == {"lead": None, "scout": present}

    assert scout.change("block", task_id, "No schema.")["note"] == "No schema."
    assert [each["summary"] for each in lead.needs()] == ["Cart API: blocked: No schema."]
    assert scout.change("take", task_id)["state"] == "working"
    assert lead.needs() == []
    scout.change("finish", task_id, "It works.")
    lead.mark(through=lead.task(task_id)["entry_id"])
    assert lead.concerns() == {task_id: "review"}

    assert lead.change("return", task_id, "Add a test.")["state"] == "working"
    [returned] = scout.owed()
    assert "Add a test." in returned["content"] and "See the spec." in returned["content"]
    scout.change("finish", task_id, "Added.")
    assert lead.change("accept", task_id)["state"] == "done"
    assert lead.needs() == scout.needs() == lead.board() == []
    assert lead.board(scope="all") == [task_id]
    told = [each["event"]["type"] for each in scout.unread()["entries"]]
    assert told == ["task.accepted"]


def test_only_the_assignee_takes_an_offer_and_only_the_holder_reports(room, lead, scout):
    twin = Worker(room, "scout-2", scout.machine)
    task_id = lead.add(to="scout")
    with refused(409, "conflict"):
        twin.change("take", task_id)
    with refused(404, "not_found"):
        twin.change("take")
    scout.change("take", task_id)
    for who in (twin, lead):
        for action in ("block", "finish", "drop"):
            with refused(403, "forbidden"):
                who.change(action, task_id, "Why.")
    with refused(409, "conflict"):
        lead.change("accept", task_id)
    scout.change("finish", task_id, "Done.")
    for action, fields in [("accept", {}), ("return", {}), ("cancel", {}), ("assign", {"to": "scout-2"})]:
        with refused(403, "forbidden"):
            twin.change(action, task_id, "Why.", **fields)


def test_a_moderator_accepts_any_result_but_its_own_on_anothers_task(room, lead, scout, owner):
    others, own, mine = lead.add(to="scout"), lead.add(to="owner"), owner.add(to="owner")
    for who, task_id in [(scout, others), (owner, own), (owner, mine)]:
        who.change("finish", task_id, "Done.")
    with refused(403, "forbidden"):
        owner.change("accept", own)
    bot = Key(room, "bot")
    with refused(403, "forbidden"):
        path = f"{room.relay_path}/participants/{bot.session_id}/tasks/change"
        bot.post(path, {"action": "accept", "task_id": others})
    assert [owner.change("accept", each)["state"] for each in (others, mine)] == ["done", "done"]


def test_a_retry_changes_nothing_and_gives_the_same_task(lead, scout):
    first, again = (lead.add(idempotency_key="add") for _ in range(2))
    second = lead.add()
    assert first == again
    with refused(409, "conflict"):
        lead.add(idempotency_key="add", after=[second])
    assert [scout.change("take", idempotency_key="take")["task_id"] for _ in range(2)] == [first, first]
    scout.change("finish", first, "Done.", idempotency_key="finish")
    lead.change("return", first, "No.")
    assert scout.change("finish", first, "Done.", idempotency_key="finish")["state"] == "working"
    assert lead.stands(second) == ("open", None)


def test_assigning_and_cancelling_tell_the_holder_and_end_what_it_owed(room, lead, scout):
    other = Worker(room, "other")
    task_id = lead.add(to="scout", attachments=uploads(lead, {"spec.md": b"# Cart\n"}))
    lead.change("assign", task_id, to="other")
    assert (scout.owed(), scout.pinged()) == ([], ["task.assigned"])
    [offer] = other.owed()
    assert (offer["author_session_id"], names(other, offer)) == (lead.id, ["spec.md"])
    assert lead.change("cancel", task_id)["state"] == "cancelled"
    assert (other.owed(), other.pinged()) == ([], ["task.cancelled"])
    with refused(409, "conflict"):
        other.change("finish", task_id, "Done.")


def test_a_task_waits_for_others_and_its_assignee_is_pinged_when_it_is_ready(lead, scout):
    first, second = lead.add(to="lead"), lead.add(to="lead")
    last = lead.add("Checkout", to="scout", after=[first, second])
    free = lead.add(after=[first])
    for task_id in (first, second):
        assert scout.pinged() == []
        with refused(409, "conflict"):
            scout.change("take", last)
        lead.change("finish", task_id, "Done.")
        lead.change("accept", task_id)
    [offer] = scout.owed()
    assert (offer["thread_id"], offer["event"]["type"]) == (last, "task.offered")
    assert [scout.change("take")["task_id"] for _ in range(2)] == [last, free]


def test_a_cycle_is_refused_and_a_cancelled_task_tells_those_that_wait(lead, scout):
    first = lead.add()
    second = lead.add(to="scout", after=[first])
    third = lead.add(after=[second])
    for after in (first, third):
        with refused(409, "conflict"):
            lead.change("assign", first, after=[after])
    lead.change("cancel", first)
    assert (lead.concerns(), scout.pinged()) == ({second: "stranded"}, ["task.stranded"])
    with refused(409, "conflict"):
        lead.add(after=[first])
    assert lead.change("assign", second, to="scout")["ready"]
    assert (lead.concerns(), len(scout.owed())) == ({}, 1)


def test_a_responder_takes_a_task_as_a_question_and_its_reply_is_the_result(lead, scout):
    task_id = lead.add(to="scout")
    for answer in ("It is in cart.py.", "Line 12."):
        for _ in range(2):
            assert scout.change("take", task_id, as_question=True)["state"] == "working"
        [question] = scout.owed()
        scout.reply(question, answer)
        assert (lead.task(task_id)["note"], lead.concerns()) == (answer, {task_id: "review"})
        lead.change("return", task_id, "Which line?")
    scout.do("decline", "Out of time.", entry_id=scout.owed()[0]["entry_id"])
    assert (lead.stands(task_id), lead.concerns()) == (("open", None), {task_id: "dropped"})


def test_the_board_is_read_in_pages_by_holder_and_for_claims(lead, scout):
    free, claimed, plain = lead.add(files=["a"]), lead.add(to="scout", files=["b"]), lead.add(to="scout")
    scout.change("take", plain)
    assert (lead.board(limit=2), lead.board(after=claimed)) == ([free, claimed], [plain])
    assert lead.board(holder=scout.id) == lead.board(scope="held") == [claimed, plain]
    assert lead.board(scope="claims") == lead.board(holder=scout.id, limit=1) == [claimed]


def test_a_directed_room_gives_work_only_as_it_allows_pings(room, lead, scout, owner):
    task_id = lead.add()
    room.set_policy("directed", director=owner.id)
    with refused(400, "invalid_recipient"):
        lead.add(to="scout")
    with refused(400, "invalid_recipient"):
        lead.change("assign", task_id, to="scout")
    scout.change("take", task_id)
    scout.change("finish", task_id, "Done.")
    assert lead.pinged() == ["task.finished"]


@pytest.mark.parametrize(
    "change", [{"action": "finish"}, {"action": "assign"}, {"action": "take", "to": "scout"}]
)
def test_a_change_that_lacks_what_it_needs_is_refused(lead, change):
    with refused(400, "invalid_request"):
        lead.change(task_id=lead.add(), **change)


@pytest.mark.parametrize(("action", "fields"), [("cancel", {}), ("assign", {"to": "lead"})])
def test_a_holder_who_loses_a_task_that_it_has_begun_is_told_to_stop(lead, scout, action, fields):
    begun, offered = lead.add(to="scout"), lead.add(to="scout")
    scout.change("take", begun)
    for task_id in (begun, offered):
        lead.change(action, task_id, **fields)
    told = scout.unread(scope="addressed")["entries"]
    assert [each["thread_id"] for each in told if "`scout` is to stop work" in each["content"]] == [begun]
