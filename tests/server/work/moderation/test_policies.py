import pytest

from tests.support.api import refused


@pytest.fixture
def person(room):
    return room.mark_person(room.session(title="person"))


def pinged(entry):
    return set(entry["ping"])


def test_a_change_is_announced_once_by_an_unlisted_author_and_pings_nobody(room, author):
    for _ in range(2):
        room.set_policy("roundtable")
    (notice,) = room.entries()["entries"]
    assert "roundtable" in notice["title"] and notice["ping"] == []
    assert [each["session_id"] for each in room.sessions()] == [author.id] != [notice["author_session_id"]]
    with refused(409, "conflict"):
        room.session(id=notice["author_session_id"])


def test_at_a_round_table_a_post_to_nobody_pings_every_other_agent_that_can_hear(
    room, author, reviewer, person
):
    dozing = room.session(state="idle", wake_allowed=True)
    room.session(state="idle")
    room.set_policy("roundtable")
    assert (
        pinged(author.publish())
        == pinged(author.publish(ping=[], reply_required=True))
        == {reviewer.id, dozing.id}
    )
    request = author.ask(reviewer)
    assert pinged(request) == {reviewer.id}
    assert pinged(reviewer.publish(thread_id=request["entry_id"])) == {author.id}
    assert pinged(reviewer.publish(reply_to=request["entry_id"])) == set()
    assert pinged(dozing.wake()) == {dozing.id}
    room.set_policy("open")
    assert pinged(author.publish()) == set()


def test_in_a_directed_room_members_speak_to_the_director_or_a_person_and_may_always_reply(
    room, author, reviewer, person
):
    tester = room.session(title="tester")
    earlier = tester.ask(reviewer)
    room.set_policy("directed", director=author.id)
    assert pinged(author.publish()) == {reviewer.id, tester.id}
    assert pinged(author.publish(ping=[tester])) == {tester.id}
    assert pinged(reviewer.publish()) == {author.id}
    assert pinged(reviewer.ask(author, person)) == {author.id, person.id}
    for ping in ([tester], [author, tester], "all"):
        with refused(400, "invalid_recipient") as caught:
            reviewer.publish(ping=ping)
        assert "its director, author, or" in caught.value.message
    assert pinged(reviewer.publish(reply_to=earlier["entry_id"])) == {tester.id}
    room.remove(reviewer.machine, by=reviewer.machine)


@pytest.mark.parametrize(
    "leave", [lambda session: session.drop(), lambda session: session.room.remove(session.machine)]
)
def test_a_room_whose_director_goes_is_open_and_says_so(room, author, reviewer, leave):
    room.set_policy("directed", director=reviewer.id)
    leave(reviewer)
    assert room.owner.get(room.relay_path)["mode"] == "open"
    assert "now open" in room.entries()["entries"][-1]["title"]
    assert pinged(author.publish()) == set()


def test_a_director_goes_with_its_mode_and_must_be_in_the_room(room, author):
    for mode, fields in (("directed", {}), ("open", {"director": author.id}), ("anarchy", {})):
        with refused(400, "invalid_request"):
            room.set_policy(mode, **fields)
    with refused(400, "invalid_recipient"):
        room.set_policy("directed", director=room.id)
