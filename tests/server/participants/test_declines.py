from tests.support.api import refused
from tests.support.builders import ids
from tests.support.participants import Actor


def test_a_gateway_that_asked_is_pinged_with_the_reason_and_waits_no_more(room, ann, author):
    question = author.ask(ann.session)
    request = {"entry_id": question["entry_id"], "idempotency_key": "once"}
    declined = ann.do("decline", "Not my code.", **request)
    assert ann.do("decline", "Not my code.", **request) == declined
    assert declined["content"] == f"No answer to #{question['entry_id']}: Not my code."
    assert ids(author.inbox()) == ids([declined])
    assert room.entry(question["entry_id"])["replies"] == [{"session_id": ann.id, "state": "unavailable"}]
    assert ann.unread() == {"entries": [], "has_more": False, "owed": []}


def test_only_what_is_owed_can_be_declined(ann, bob):
    remark, answered = bob.do("post", to=["ann"]), bob.do("ask", to=["ann"])
    ann.reply(answered)
    for entry in (remark, answered):
        with refused(409, "conflict"):
            ann.do("decline", entry_id=entry["entry_id"])


def test_declining_a_sealed_round_counts_as_no_answer_and_can_close_it(room, ann, bob):
    lead = Actor(room, "lead")
    round = lead.do("rounds", "Which?", to=["ann", "bob"])
    bob.reply(round, "Postgres.")
    ann.do("decline", "It crashed.", entry_id=round["round_id"])
    closed = lead.machine.get(f"{room.relay_path}/rounds/{round['round_id']}")
    assert (closed["state"], closed["outcome"]) == ("closed", "partial")
    assert {each["title"]: each["state"] for each in closed["members"]} == {
        "ann": "unavailable",
        "bob": "replied",
    }


def test_leaving_tells_each_asker_even_after_the_name_has_lapsed(room, ann, bob, clock):
    questions = [bob.do("ask", to=["ann"]) for _ in range(2)]
    clock.advance(6 * 86_400)
    bob.do("post")
    clock.advance(2 * 86_400)
    for _ in range(2):
        ann.machine.post(f"{ann.path}/leave", {"reason": "Its window closed."})
    assert [each["content"] for each in bob.unread(scope="addressed")["entries"]] == [
        f"No answer to #{each['entry_id']}: Its window closed." for each in questions
    ]
    assert [each["title"] for each in room.sessions()] == ["bob"]
