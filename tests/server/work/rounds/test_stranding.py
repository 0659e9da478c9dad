import pytest

from tests.support.api import refused
from tests.support.rounds import Round


@pytest.fixture
def convener(room):
    return room.session(room.admit(), title="convener")


def decide(round, session):
    return session.machine.post(f"{round.path}/decision", {"session_id": session.id, "decision": "Postgres."})


@pytest.mark.parametrize("how", ["is removed", "ends"])
def test_a_moderator_decides_only_once_the_convener_is_gone(room, author, convener, reviewer, tester, how):
    round = Round(convener, reviewer, tester)
    round.answer(reviewer), round.answer(tester)
    assert "convener_gone" not in round.get()
    with refused(403, "forbidden"):
        decide(round, author)
    room.remove(convener.machine) if how == "is removed" else convener.drop()
    assert round.get()["convener_gone"]
    with refused(403, "forbidden"):
        decide(round, reviewer)
    assert "decision_entry_id" in decide(round, author) and "Postgres." in round.brief()


def test_another_machine_that_takes_a_removed_conveners_id_is_not_the_convener(
    room, convener, reviewer, tester
):
    round = Round(convener, reviewer, tester)
    round.answer(reviewer), round.answer(tester)
    room.remove(convener.machine)
    other = room.session(room.admit(), id=convener.id)
    with refused(403, "forbidden"):
        decide(round, other)
    with refused(403, "forbidden"):
        other.machine.post(f"{round.path}/revisit", {"session_id": other.id, "reason": "Again."})


def test_cancelling_keeps_the_answers_that_were_given_and_frees_the_rest(room, convener, reviewer, tester):
    round = Round(convener, reviewer, tester)
    round.answer(reviewer, "Redis.")
    room.remove(convener.machine)
    with refused(403, "forbidden"):
        tester.machine.post(f"{round.path}/cancel")
    cancelled = room.owner.post(f"{round.path}/cancel")
    assert (cancelled["state"], cancelled["outcome"], tester.pending()) == ("closed", "partial", [])
    log = [each["content"] for each in round.thread()]
    assert "Redis." in log and sum("was cancelled by the machine" in each for each in log) == 1
    assert room.owner.post(f"{round.path}/cancel") == cancelled and len(round.thread()) == len(log)


def test_cancelling_drops_a_revisit_that_awaits_approval(room, convener, reviewer, tester):
    round = Round(convener, reviewer, tester, revisit_needs_approval=True)
    round.answer(reviewer), round.answer(tester)
    round.as_convener("revisit", reason="New facts.")
    assert "request_entry_id" not in convener.machine.post(f"{round.path}/cancel")
    with refused(409, "conflict"):
        room.owner.post(f"{round.path}/approve")


@pytest.mark.parametrize("how", ["is marked", "says so"])
def test_a_persons_own_round_does_not_pass_the_ping_budget(room, reviewer, tester, how):
    room.set_policy("open", ping_budget=1)
    person = room.standing("pat", room.admit())
    if how == "is marked":
        room.mark_person(person)
    question = {"content": "Ship?", "to": [reviewer.id, tester.id], "by_person": how == "says so"}
    opened = person.machine.post(f"{room.relay_path}/participants/{person.id}/rounds", question)
    for member in (reviewer, tester):
        member.publish(reply_to=opened["entry_id"])
    assert not room.owner.get(room.relay_path)["paused"]


def test_a_round_typed_at_a_terminal_may_be_retried_by_a_script(room, reviewer, tester):
    person = room.standing("pat", room.admit())
    path = f"{room.relay_path}/participants/{person.id}/rounds"
    question = {"content": "Ship?", "to": [reviewer.id, tester.id], "idempotency_key": "ship"}
    opened = person.machine.post(path, question | {"by_person": True})
    assert person.machine.post(path, question)["round_id"] == opened["round_id"]
