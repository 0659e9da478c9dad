from tests.support.councils import Council, agenda, step

ONE_STEP = agenda(step("sum", "chair"))


def listed(room, **query):
    return room.owner.get(f"{room.relay_path}/decisions", **query)["entries"]


def decide(council, who, **fields):
    body = {"session_id": who.id, "decision": "Redis after all."} | fields
    return who.machine.request("POST", f"{council.path}/decision", json=body)


def test_a_recommendation_is_listed_as_advice_until_someone_decides(room, lead, ann, bob):
    Council(lead, ann, bob).cancel()
    council = Council(lead, ann, bob, agenda=ONE_STEP)
    assert decide(council, lead).status_code == 409
    council.answer(ann, "Options: two.\nRecommendation: Postgres.\nDissent: Bob.")
    council.ended()

    [advice] = listed(room)
    expected = {"advice": True, "council_id": council.id, "decision": "Postgres.", "dissent": "Bob."}
    assert advice.items() >= expected.items() and listed(room, q="postgres") == [advice]

    assert decide(council, ann).status_code == 403
    first, again = (decide(council, lead, idempotency_key="once").json() for _ in range(2))
    [decision] = listed(room)
    assert first["decision_entry_id"] == again["decision_entry_id"] == decision["entry_id"]
    assert "advice" not in decision and decision["council_id"] == council.id
    assert listed(room, q="postgres") == [] and listed(room, q="redis") == [decision]
    assert "> Redis after all." in council.section("Decision")


def test_advice_is_paged_with_decisions_and_redacted_with_its_answer(room, lead, ann, bob):
    councils = [Council(lead, ann, bob, agenda=ONE_STEP) for _ in range(3)]
    answers = [(each.answer(ann, "hunter2"), each.ended())[0] for each in councils]
    decide(councils[0], lead)
    room.owner.post(f"{room.relay_path}/entries/{answers[1]['entry_id']}/redact")
    first = listed(room, limit=2)
    found = first + listed(room, before=first[-1]["entry_id"])
    assert [each["decision"] for each in found] == ["Redis after all.", "hunter2", "[redacted]"]


def test_a_councils_number_means_the_step_that_is_owed_and_is_told_from_a_rounds(room, lead, ann, bob):
    council = Council(lead, ann, bob, agenda=agenda(step("one", sealed=True)))
    asked = council.question()["entry_id"]
    ann.machine.post(f"{council.own(ann)}/reply", {"entry_id": council.id, "content": "Postgres."})
    bob.machine.post(f"{council.own(bob)}/decline", {"entry_id": council.id, "content": "Busy."})
    assert council.ended()["outcome"] == "partial"
    for path, way in ((f"rounds/{council.id}", "councils"), (f"councils/{asked}", "rounds")):
        answer = room.owner.request("GET", f"{room.relay_path}/{path}")
        assert answer.status_code == 404 and f"`relay {way} " in answer.json()["error"]["message"]
