import pytest

from tests.server.route_table import PUBLIC, ROUTES
from tests.server.world import World
from tests.support.api import refused
from tests.support.events import events
from tests.support.rounds import Round

SECRET = "zebrafish"


def test_no_route_shows_a_sealed_answer_to_anyone_until_the_close(api):
    world = World(api)
    room, convener = world.room, world.session(world.owner)
    first, second = world.session(world.member), room.session()
    round = Round(convener, first, second, max_words=1)
    world.round_id = round.id

    def everything_readable():
        answers = [
            route.send(world, caller).text
            for route in ROUTES
            if route.method == "GET" and route.access is not PUBLIC and "events" not in route.name
            for caller in (world.owner, world.member, world.operator)
        ]
        found = (
            room.owner.get(f"{room.relay_path}/search", q=SECRET),
            room.owner.get(f"{room.relay_path}/search", q="-x", kind="complain"),
        )
        return "".join(answers) + str(found)

    # Some routes make what they read when they are first called.
    everything_readable()
    with events(room.owner, room) as stream:
        placeholder = first.publish(f"{SECRET} wins", kind="complain", reply_to=round.id, idempotency_key="a")
        world.entry_id = placeholder["entry_id"]
        assert (
            first.publish(f"{SECRET} wins", kind="complain", reply_to=round.id, idempotency_key="a")
            == placeholder
        )
        seen = str(placeholder) + str(stream.next()) + str(stream.next("round")) + everything_readable()
        assert SECRET not in seen and "over_limit" not in seen and placeholder["kind"] != "complain"
        round.answer(second)
        assert stream.next()["content"] == placeholder["content"]
        assert (stream.next()["content"], stream.next()["content"]) == (f"{SECRET} wins", "Postgres.")
    assert SECRET in everything_readable()
    assert room.entry(placeholder["entry_id"]) == placeholder


def test_a_member_can_post_nothing_else_in_the_thread_but_a_reply_that_it_owes(author, reviewer, tester):
    round = Round(author, reviewer.show(wake_allowed=True), tester)
    with refused(409, "conflict"):
        reviewer.publish(SECRET, thread_id=round.id, ping=[tester])
    round.answer(reviewer)
    for further in (
        lambda: round.answer(reviewer),
        lambda: reviewer.publish(thread_id=round.id),
        lambda: reviewer.wake(thread_id=round.id),
    ):
        with refused(409, "conflict"):
            further()
    with refused(409, "conflict"):
        author.ask(reviewer, thread_id=round.id)
    round.answer(tester)
    aside = author.ask(reviewer, thread_id=round.id)
    round.as_convener("revisit", reason="Once more.")
    reviewer.publish(reply_to=aside["entry_id"])


def test_an_automatic_answer_after_a_reminder_is_sealed_and_counts(author, reviewer, tester):
    round = Round(author, reviewer, tester)
    author.publish("Please answer.", thread_id=round.id, ping=[reviewer])
    assert SECRET not in str(reviewer.publish(SECRET, thread_id=round.id))
    assert (round.seat(reviewer)["state"], reviewer.pending()) == ("replied", [])


def test_a_skipped_members_answer_stays_sealed_and_is_kept_but_not_counted(author, reviewer, tester):
    round = Round(author, reviewer, tester)
    round.skip(reviewer)
    assert SECRET not in str(round.answer(reviewer, SECRET))
    with refused(409, "conflict"):
        round.answer(reviewer, "Again.")
    round.answer(tester)
    assert round.get()["outcome"] == "partial" and SECRET in str(round.thread())


def test_an_answer_outlives_its_authors_removal(room, author, reviewer, tester):
    round = Round(author, reviewer, tester)
    round.answer(reviewer, SECRET)
    room.remove(reviewer.machine)
    round.answer(tester)
    answer = room.owner.get(f"{room.relay_path}/entries/{round.seat(reviewer)['reply_entry_id']}")
    assert (answer["content"], answer["author_title"]) == (SECRET, "reviewer")


@pytest.mark.parametrize("while_sealed", [True, False])
def test_redaction_leaves_nothing_of_an_answer(relay, room, author, reviewer, tester, while_sealed):
    secret = f"key{room.id[:8]}"
    round = Round(author, reviewer, tester)
    placeholder = round.answer(reviewer, secret, idempotency_key="a")["entry_id"]
    if while_sealed:
        reviewer.machine.post(f"{room.relay_path}/entries/{placeholder}/redact")
    round.answer(tester)
    if not while_sealed:
        reviewer.machine.post(f"{room.relay_path}/entries/{round.seat(reviewer)['reply_entry_id']}/redact")
    assert secret not in relay.database.dump()
    assert relay.database.value("SELECT count(fingerprint) FROM entries WHERE room_id = $1", room.id) == 0
