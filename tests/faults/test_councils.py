"""The relay is killed between a council's steps and during them."""

from tests.support.builders import make_room
from tests.support.clock import Clock
from tests.support.councils import Council
from tests.support.server import RelayProcess
from tests.support.waiting import wait_until


def test_no_step_is_lost_or_started_twice_and_no_answer_shows_early(scratch, database):
    with RelayProcess(scratch, database, workers=2) as relay:
        room = make_room(relay.api)
        lead, ann, bob = room.standing("lead"), room.standing("ann"), room.session(room.admit(), title="bob")
        council = Council(lead, ann, bob)
        council.answer(ann, "One.")
        relay.kill()
        relay.start()
        assert "One." not in str(room.entries()) + council.brief()

        def kill_while_starting_a_step(member, content):
            """The job has posted the next question when it comes to wait for this lock."""
            question = council.question()
            with database.transaction() as held:
                held("SELECT FROM councils FOR NO KEY UPDATE")
                member.publish(content, reply_to=question["entry_id"])
                wait_until(lambda: database.value("SELECT count(*) FROM pg_locks WHERE NOT granted"))
                relay.kill()

        bob.show()
        kill_while_starting_a_step(bob, "Two.")
        relay.start()
        kill_while_starting_a_step(ann, "Draft.")
        # The outage outlasts the gateway's lease, and the next step asks that gateway.
        Clock(database).advance(300)
        relay.start()
        council.question()
        bob.show()
        council.answer(bob, "Objection.")
        kill_while_starting_a_step(ann, "Response.")
        relay.start()

        assert (council.path_taken(), council.ended()["outcome"]) == (
            "propose.1 draft.1 check.1 respond.1",
            "complete",
        )
        assert len(room.threads()["entries"]) == 5 and len(lead.inbox()["entries"]) == 1
