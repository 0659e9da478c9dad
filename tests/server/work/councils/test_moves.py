from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.api import refused
from tests.support.builders import ids
from tests.support.councils import Council, agenda, step


def checked(**keys):
    return agenda(
        step("propose", "chair"), step("check", "critic", sees=["propose"], **keys), step("end", "chair")
    )


def opened(lead, ann, bob, **keys):
    council = Council(lead, ann, bob, agenda=checked(**keys))
    council.answer(ann, "First thought.")
    return council


def at_gate(lead, ann, bob):
    council = opened(lead, ann, bob, may=["revisit"], gate=True, deadline=20)
    council.answer(bob, "REVISIT propose: Wrong figure.")
    return council, council.until(lambda found: "gate" in found)["gate"]["request_entry_id"]


def test_a_revisit_is_a_new_revision_that_carries_its_reason_until_the_budget_is_spent(room, lead, ann, bob):
    council = opened(lead, ann, bob, may=["revisit"])
    assert "Budget left: 1" in (question := council.question()["content"]) and "FINISH" not in question
    council.answer(bob, "REVISIT propose: the load figure was wrong")
    again = council.question()["content"]
    assert (
        "> the load figure was wrong" in again and "> First thought." in again and "Reconsider only" in again
    )
    assert council.get()["open_round"]["reconsider"] is True
    council.answer(ann, "Second thought.")
    question = council.question()["content"]
    assert (
        "> Second thought." in question and "First thought." not in question and "No move is open" in question
    )
    over = council.answer(bob, "REVISIT propose: still wrong")
    assert "reconsider" not in council.until(lambda found: found["last_step"] == "end.1")["open_round"]
    council.answer(ann)
    assert council.path_taken() == "propose.1 check.1 propose.2 check.2 end.1"
    assert f"entry {over['entry_id']} is an ordinary answer: this step's budget of moves (1)" in council.log()


@pytest.mark.parametrize(
    ("line", "why"),
    [("REEXECUTE propose: go", "does not grant reexecute"), ("REVISIT end: on", "names a later step")],
)
def test_a_move_that_is_not_open_is_an_ordinary_answer(lead, ann, bob, line, why):
    council = opened(lead, ann, bob, may=["revisit"])
    council.answer(bob, line)
    council.answer(ann)
    assert council.path_taken() == "propose.1 check.1 end.1" and why in council.log()


def test_a_granted_reexecute_may_change_things(lead, ann, bob):
    council = opened(lead, ann, bob, may=["reexecute"])
    council.answer(bob, "REEXECUTE propose: go")
    assert "do the work again" in council.question()["content"]
    assert "reconsider" not in council.get()["open_round"]


def test_the_first_move_of_a_sealed_step_wins_and_shows_only_at_the_close(room, lead, ann, bob):
    council = Council(lead, ann, bob, agenda=agenda(step("one", sealed=True, may=["finish"]), step("two")))
    council.answer(bob, "FINISH: Ship it.")
    assert "Ship" not in str(room.entries()) and "move" not in council.get()["steps"][0]
    council.answer(ann, "FINISH: Hold it.")
    assert (council.path_taken(), council.ended()["outcome"]) == ("one.1", "complete")
    assert "> Ship it.\n" in council.section("Recommendation") and "moved first" in council.log()


def test_a_tasks_result_comes_back_to_the_step_that_asked(lead, ann, bob):
    council = opened(lead, ann, bob, may=["task"])
    council.answer(bob, "TASK ann: How many jobs a day?")
    task = council.question()
    assert task["ping"] == [ann.id] and "> How many jobs a day?" in task["content"]
    council.answer(ann, "FINISH: 40,000.")
    back = council.question()
    assert back["ping"] == [bob.id] and "> FINISH: 40,000." in back["content"]
    council.answer(bob)
    council.answer(ann)
    assert council.path_taken() == "propose.1 check.1 check/task.1 check.2 end.1"


def test_a_child_councils_result_comes_back_and_depth_is_a_budget(room, lead, ann, bob):
    council = Council(lead, ann, bob, agenda=step("one", "chair", may=["council"], budget=3))
    council.answer(ann, "COUNCIL: Which index?")
    assert "> Which index?" in (inner := council.question()["content"]) and "`COUNCIL" not in inner
    council.answer(ann, "COUNCIL: Deeper?")
    assert "> > COUNCIL: Deeper?" in council.question()["content"]
    council.answer(ann, "Done.")
    ended = council.ended()
    assert council.path_taken() == "one.1 one/council.1 one.2"
    assert "budget of depth" in str(room.entries(thread_id=ended["steps"][1]["council_id"]))
    assert ids(lead.inbox()) == [ended["ending_entry_id"]]


def test_cancelling_a_council_cancels_its_child(room, lead, ann, bob):
    council = Council(lead, ann, bob, agenda=step("one", "chair", may=["council"]))
    council.answer(ann, "COUNCIL debate: Which index?")
    assert "position.1" in council.question()["title"]
    council.cancel()
    listed = room.owner.get(f"{room.relay_path}/councils")["entries"]
    assert [each["cancelled"] for each in listed] == [True, True] and bob.pending() == []


def test_a_move_by_route_is_the_same_answer(room, lead, ann, bob):
    council = opened(lead, ann, bob, may=["revisit"])
    council.question()
    move = council.move
    with refused(409, "conflict"):
        move(ann, "revisit")
    with refused(400, "invalid_request"):
        move(bob, "revisit", target="propse")
    moved = move(bob, "revisit", target="propose", idempotency_key="k")
    assert moved == move(bob, "revisit", target="propose", idempotency_key="k")
    assert moved["entry"]["content"] == "REVISIT propose: Why."
    assert (
        move(ann, "finish", entry_id=council.question()["entry_id"])["void"]
        == "this step does not grant finish"
    )


def test_only_a_person_who_moderates_opens_a_gate(room, lead, ann, bob, person):
    room.mark_person(ann)
    council, request = at_gate(lead, ann, bob)
    assert room.entry(request)["ping"] == [person.id] and "> Wrong figure." in room.entry(request)["content"]
    for agent_or_member in (lead, ann):
        with refused(403, "forbidden"):
            council.rule(agent_or_member)
    with refused(409, "conflict"):
        council.rule(person, request_entry_id=request - 1)
    assert council.rule(person, request_entry_id=request)["last_step"] == "propose.2"
    with refused(409, "conflict"):
        council.rule(person)


@pytest.mark.parametrize("state", ["refused", "lapsed"])
def test_without_approval_the_ordinary_next_step_follows(lead, ann, bob, person, clock, state):
    council, _ = at_gate(lead, ann, bob)
    if state == "refused":
        council.rule(person, False)
    else:
        clock.advance(21)
        with refused(409, "conflict"):
            council.rule(person)
    council.answer(ann)
    assert council.path_taken() == "propose.1 check.1 end.1"
    assert council.get()["steps"][1]["move"]["state"] == state and "goes on without it" in council.log()


def test_moves_that_race_their_deadline_start_each_step_once(room, lead, ann, bob, clock):
    steps = agenda(step("one", sealed=True, may=["revisit"], deadline=20), step("two", sees=["one"]))
    councils = [Council(lead, ann, bob, agenda=steps) for _ in range(8)]
    for council in councils:
        council.answer(ann, "Early.")

    def move(council):
        return bob.publish("REVISIT one: Raced.", reply_to=council.opened["open_round"]["entry_id"])

    clock.freeze()
    move(councils[0])
    councils[0].until(lambda found: len(found["steps"]) == 2)
    with ThreadPoolExecutor() as threads:
        racing = [threads.submit(move, each) for each in councils[1:-1]]
        clock.advance(20)
        for each in racing:
            each.result()
    move(councils[-1])
    seconds = []
    for council in councils:
        first, second, *_ = council.until(lambda found: len(found["steps"]) > 1)["steps"]
        seconds.append((first["outcome"], second["name"]))
        assert ("Raced." in room.entry(second["round_id"])["content"]) == (first["outcome"] == "complete")
    assert (seconds[0], seconds[-1]) == (("complete", "one"), ("partial", "two"))
    assert set(seconds) == {seconds[0], seconds[-1]}
    titles = [each["title"] for each in room.owner.get(f"{room.relay_path}/rounds", limit=50)["entries"]]
    assert len(titles) == len(set(titles))
