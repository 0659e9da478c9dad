"""Deciding on a thread that is no round or council."""

from tests.support.api import refused
from tests.support.participants import Actor
from tests.support.rounds import Round


def decide(session, entry_id, decision="Postgres.", **fields):
    body = {"session_id": session.id, "decision": decision} | fields
    return session.machine.post(f"{session.room.relay_path}/threads/{entry_id}/decision", body)


def test_whoever_began_a_thread_a_person_or_a_moderator_decides_it_and_the_last_word_stands(room):
    ann, bob, pat, lead = (
        *(Actor(room, each) for each in ("ann", "bob", "pat")),
        Actor(room, "lead", room.owner),
    )
    room.mark_person(pat.session)
    question = ann.do("ask", "Which queue?", to=["bob"])
    answer = bob.reply(question)["entry_id"]
    with refused(403, "forbidden"):
        decide(bob.session, answer)
    first = decide(ann.session, answer, dissent="Bob wants Redis.", idempotency_key="once")
    assert decide(ann.session, answer, dissent="Bob wants Redis.", idempotency_key="once") == first
    assert (first["round_id"], first["title"], first["on_thread"]) == (
        question["entry_id"],
        "Which queue?",
        True,
    )
    decide(pat.session, answer, "SQLite.")
    decide(lead.session, answer, "Files.")
    listed = room.owner.get(f"{room.relay_path}/decisions")["entries"]
    assert [(each["decision"], each["superseded"]) for each in listed] == [
        ("Files.", False),
        ("SQLite.", True),
        ("Postgres.", True),
    ]
    assert room.owner.get(f"{room.relay_path}/decisions", q="redis")["entries"] == listed[2:]


def test_a_round_keeps_its_own_rules(room):
    lead, ana, bo = (room.standing(each) for each in ("lead", "ana", "bo"))
    round = Round(lead, ana, bo)
    with refused(409, "conflict"):
        decide(lead, round.id)
    for member in (ana, bo):
        round.answer(member)
    with refused(403, "forbidden"):
        decide(ana, round.id)
    decided = decide(lead, round.id)
    assert "on_thread" not in decided and round.get()["decision_entry_id"] == decided["entry_id"]
