"""What the relay says of a seat, for every client to show."""

from tests.support.builders import Machine, Session
from tests.support.participants import Actor
from tests.support.rounds import Round


def statuses(revision):
    return {seat["title"]: seat["status"] for seat in revision["members"]}


def test_a_seat_has_one_status_from_its_asking_to_the_close(room, clock):
    lead, ann, bob, cat, dan = (Actor(room, name) for name in ("lead", "ann", "bob", "cat", "dan"))
    round = Round(lead.session, ann, bob, cat, dan)
    round.answer(ann.session)
    round.skip(bob)
    cat.do("decline", entry_id=round.id)
    assert statuses(round.get()) == {"ann": "sealed", "bob": "skipped", "cat": "unavailable", "dan": "owed"}

    clock.advance(601)
    closed = {"ann": "answered", "bob": "skipped", "cat": "unavailable", "dan": "missed_deadline"}
    assert statuses(round.wait()) == closed
    again = round.as_convener("revisit", reason="New figures.")
    assert statuses(again["earlier_revisions"][0]) == closed
    assert set(statuses(again).values()) == {"owed"}


def test_namesakes_are_shown_with_the_start_of_their_ids_and_answer_to_that(api, room):
    lead, laptop = Actor(room, "lead"), room.admit(Machine(api, "laptop"))
    members = [room.session(laptop, title=title) for title in ("twin", "twin", "single")]
    shown = {each.id: f"laptop/twin ({each.id[:8]})" for each in members[:2]}
    shown[members[2].id] = "laptop/single"
    seats = Round(lead.session, *members).get()["members"]
    for listed in (seats, room.owner.get(f"{room.relay_path}/sessions")["sessions"]):
        assert {each["session_id"]: each["display_name"] for each in listed}.items() >= shown.items()
    for session_id, name in shown.items():
        assert lead.do("post", to=[name])["ping"] == [session_id]


def test_a_round_that_is_larger_than_a_page_is_listed_by_itself(api, room):
    lead, members = Actor(room, "lead"), []
    for _ in range(2):
        machine = room.admit(Machine(api, "🐝" * 80))
        room.present(machine, sessions := [Session(room, machine, title="🐝" * 80) for _ in range(110)])
        members += sessions
    rounds = [Round(lead.session, *members).id for _ in range(2)]
    page = room.owner.get(f"{room.relay_path}/rounds")
    assert ([each["round_id"] for each in page["entries"]], page["has_more"]) == (rounds[1:], True)
