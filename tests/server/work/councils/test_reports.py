import pytest

from tests.support.councils import Council, agenda, step

TWO_STEPS = agenda(step("propose", sealed=True), step("sum", "chair", sees=["propose"]))
USAGE = {"model": "opus", "seconds": 1.5, "input_tokens": 900, "output_tokens": 120, "cost_usd": 0.25}


def send(council, who, action, **fields):
    body = {"entry_id": council.question()["entry_id"]} | fields
    return who.machine.post(f"{council.own(who)}/{action}", body)


def by_name(seats, key="name"):
    return {seat[key]: seat for seat in seats}


def test_usage_is_sealed_with_its_answer_and_summed_over_the_steps(room, lead, ann, bob):
    council = Council(lead, ann, bob, agenda=TWO_STEPS)
    said = {"content": "Postgres.", "idempotency_key": "once", "not_shown": "the last\n40 KB"}
    first = send(council, ann, "reply", **said, usage=USAGE)
    assert send(council, ann, "reply", **said, usage=USAGE | {"seconds": 9}) == first
    assert "opus" not in str(council.get()) + council.brief() and "40 KB" not in str(council.get())
    council.answer(bob, "Redis.")
    send(council, ann, "reply", content="Postgres, then.", usage=USAGE | {"seconds": 2})

    seats = by_name(council.ended()["seats"])
    assert seats["ann"] == {
        "session_id": ann.id,
        "name": "ann",
        "model": "opus",
        "seconds": 3.5,
        "input_tokens": 1800,
        "output_tokens": 240,
        "cost_usd": 0.5,
        "not_shown": ["the last 40 KB"],
        "failures": [],
    }
    assert (seats["bob"]["model"], seats["bob"]["input_tokens"]) == (None, None)


def test_a_failure_is_told_in_words_while_its_sealed_step_is_open(room, lead, ann, bob):
    council = Council(lead, ann, bob, agenda=TWO_STEPS)
    before = council.get()["progress"]
    entry = send(council, bob, "decline", failure="not_signed_in", usage={"seconds": 2}, idempotency_key="k")
    assert entry["content"].endswith(": It is not signed in.")
    assert send(council, bob, "decline", failure="timed_out", idempotency_key="k") == entry

    now, why = council.get(), {"failure": "not_signed_in", "reason": "It is not signed in."}
    assert now["progress"] != before
    assert by_name(now["open_round"]["members"], "title")["bob"].items() >= why.items()
    assert by_name(now["seats"])["bob"]["failures"] == [{"step": "propose.1", **why}]
    assert by_name(council.cancel()["seats"])["bob"]["failures"] == [{"step": "propose.1", **why}]


def test_what_was_reported_in_words_is_redacted_with_its_answer(room, lead, ann, bob):
    council = Council(lead, ann, bob, agenda=agenda(step("propose", sealed=True)))
    send(council, ann, "reply", content="Postgres.", usage=USAGE, not_shown="hunter2")
    council.answer(bob, "Redis.")
    assert "hunter2" in str(council.ended())
    [answer] = [each for each in room.entries()["entries"] if each["content"] == "Postgres."]
    lead.machine.post(f"{room.relay_path}/entries/{answer['entry_id']}/redact")
    seat = by_name(council.get()["seats"])["ann"]
    assert (seat["not_shown"], seat["model"], seat["input_tokens"]) == ([], None, 900)


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"failure": "bored"},
        {"content": "No.", "usage": {"seconds": -1}},
        {"content": "No.", "usage": {"model": "a\x00b"}},
        {"content": "No.", "not_shown": "x" * 501},
    ],
)
def test_a_bad_report_is_refused(room, lead, ann, bob, fields):
    council = Council(lead, ann, bob)
    body = {"entry_id": council.question()["entry_id"]} | fields
    assert ann.machine.request("POST", f"{council.own(ann)}/decline", json=body).status_code == 400


def test_a_cost_says_that_it_leaves_an_answer_out(lead, ann, bob):
    council = Council(lead, ann, bob, agenda=TWO_STEPS)
    send(council, ann, "reply", content="Postgres.", usage=USAGE)
    council.answer(bob)
    council.answer(ann)
    assert [each.get("unpriced_answers") for each in council.ended()["seats"]] == [1, None]
    assert "$0.2500 or more" in council.section("Members")
