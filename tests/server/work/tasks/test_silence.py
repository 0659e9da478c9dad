"""A task never rots in silence."""

import pytest

from tests.support.jobs import after_jobs
from tests.support.notices import Receiver, Subscription
from tests.support.tasks import Worker

LEAVING = {
    "leaves": lambda room, who: who.machine.post(f"{who.path}/leave", {"reason": "Bye."}),
    "ends": lambda room, who: who.machine.delete(f"{room.relay_path}/standing/{who.id}"),
    "is dismissed": lambda room, who: room.dismiss("scout"),
    "is removed": lambda room, who: room.remove(who.machine),
}


@pytest.mark.parametrize("how", LEAVING)
def test_a_holder_that_leaves_opens_its_task_but_its_result_stays(relay, room, lead, scout, how):
    held, finished = lead.add(to="scout"), lead.add(to="scout")
    scout.change("take", held)
    scout.change("finish", finished, "Done.")
    LEAVING[how](room, scout)
    after_jobs(relay, lambda: lead.concerns() == {held: "gone", finished: "review"})
    assert lead.stands(held) == ("open", None)
    assert lead.change("return", finished, "No.")["state"] == "open"


def test_an_offer_that_is_declined_or_cannot_be_delivered_is_open_again(relay, room, lead, scout):
    gateway = room.session(title="vis")
    declined, dropped, lost = lead.add(to="scout"), lead.add(to="scout"), lead.add(to=gateway.id)
    scout.do("decline", "Not mine.", entry_id=declined)
    scout.change("drop", dropped, "Nor this.")
    gateway.receipt({"entry_id": lost}, "unavailable")
    after_jobs(relay, lambda: lead.concerns() == dict.fromkeys([declined, dropped, lost], "declined"))
    assert lead.recipients({"entry_id": dropped})["scout"][0] == "unavailable"
    assert (lead.board(scope="held"), scout.owed()) == ([], [])


def test_a_holder_that_crashes_at_work_is_noticed_after_ten_minutes(relay, clock, lead, scout):
    def check_in():
        scout.machine.post(f"{scout.path}/check-in", {"attention": "working"})

    clock.freeze()
    task_id = lead.add(to="scout")
    scout.change("take")
    clock.advance(300)
    check_in()
    clock.advance(599)
    look_at = "SELECT look_at > relay_now() FROM tasks WHERE task_id = $1"
    after_jobs(relay, lambda: relay.database.value(look_at, task_id))
    assert lead.concerns() == {}
    clock.advance(1)
    after_jobs(relay, lambda: lead.concerns() == {task_id: "away"})
    assert lead.stands(task_id) == ("working", "scout")
    clock.advance(600)
    after_jobs(relay, lambda: relay.database.value(look_at, task_id))
    assert lead.pinged().count("task.away") == 1

    check_in()
    assert (lead.concerns(), lead.task(task_id)["status"]) == ({}, "working")
    clock.advance(600)
    after_jobs(relay, lambda: lead.pinged().count("task.away") == 2)
    clock.advance(7 * 24 * 3600 - 1800)
    after_jobs(relay, lambda: lead.stands(task_id) == ("open", None))


def test_a_gateway_that_idles_is_away_and_one_that_stays_silent_is_gone(relay, clock, room, lead):
    clock.freeze()
    idle, silent = room.session(room.admit()), room.session(room.admit())
    idled, lost = lead.add(), lead.add()
    idle.publish("TAKE", thread_id=idled)
    silent.publish("TAKE", thread_id=lost)
    idle.show(state="idle", wake_allowed=True)
    clock.advance(590)
    idle.show()
    assert lead.board(scope="held") == [idled, lost]
    clock.advance(110)
    idle.show()
    after_jobs(relay, lambda: lead.concerns() == {idled: "away", lost: "gone"})


def look(relay, room):
    due = "SELECT count(*) FROM tasks WHERE look_at <= relay_now() AND room_id = $1"
    after_jobs(relay, lambda: not relay.database.value(due, room.id))


def test_a_gateway_is_away_ten_minutes_after_it_began_to_idle(relay, clock, room, lead):
    clock.freeze()
    gateway, task_id = room.session(room.admit()), lead.add()
    gateway.publish("TAKE", thread_id=task_id)
    clock.advance(500)
    gateway.show()
    gateway.show(state="idle", wake_allowed=True)
    for seconds, concerns in ((599, {}), (1, {task_id: "away"})):
        clock.advance(seconds)
        gateway.show()
        look(relay, room)
        assert lead.concerns() == concerns


def test_a_post_is_a_sign_of_life_but_no_copy_and_no_renewal_is(relay, clock, room, lead, scout):
    def check_in(attention):
        scout.machine.post(f"{scout.path}/check-in", {"attention": attention})

    clock.freeze()
    task_id = lead.add(to="scout")
    scout.change("take")
    for sign in (lambda: scout.do("post", "Halfway."), lambda: check_in("working")):
        clock.advance(500)
        look(relay, room)
        sign()
    clock.advance(599)
    check_in("copy")
    scout.do("post", "From a copy.")
    look(relay, room)
    assert lead.pinged().count("task.away") == 0
    clock.advance(1)
    check_in("away")
    look(relay, room)
    assert lead.concerns() == {task_id: "away"}

    check_in("working")
    assert lead.concerns() == {}
    clock.advance(3700)
    scout.machine.post(f"{room.relay_path}/participants", {"name": "scout", "session_id": scout.id})
    look(relay, room)
    assert lead.concerns() == {task_id: "away"}


def test_an_offer_with_no_answer_needs_its_requester_wherever_its_assignee_is(
    relay, clock, room, lead, scout
):
    clock.freeze()
    Worker(room, "absent")
    ignored, unseen = lead.add(to="scout"), lead.add(to="absent")
    lead.add(to="scout", after=[ignored])
    for seconds, stalled in ((599, []), (1, [ignored, unseen]), (600, [ignored, unseen])):
        clock.advance(seconds)
        scout.machine.post(f"{scout.path}/check-in", {"attention": "working"})
        look(relay, room)
        assert lead.concerns() == dict.fromkeys(stalled, "unanswered")
    assert lead.pinged().count("task.unanswered") == 2
    scout.change("take", ignored)
    assert lead.concerns() == {unseen: "unanswered"}


def test_an_answer_is_the_result_though_it_begins_like_a_keyword_for_another_task(lead, scout):
    task_id = lead.add(to="scout")
    scout.change("take", task_id, as_question=True)
    scout.reply({"entry_id": task_id}, "Block 512: its checksum is wrong.")
    assert lead.concerns() == {task_id: "review"}


def test_what_needs_a_requester_is_sent_to_it_and_once_it_has_left_to_the_moderators(
    room, lead, scout, owner
):
    with Receiver() as leads, Receiver() as owners:
        Subscription(lead.session, leads)
        heard = Subscription(owner.session, owners)
        task_id = lead.add(to="scout")
        blocked = scout.change("block", task_id, "No schema.")["entry_id"]
        assert leads.told() == [("task", blocked)]
        heard.until(waiting=0)
        assert (owner.concerns(), owners.received) == ({}, [])

        LEAVING["leaves"](room, lead)
        assert (owner.concerns(), owners.told()) == ({task_id: "blocked"}, [("task", blocked)])
        scout.change("finish", task_id, "Done.")
        assert (owner.pinged(), Worker(room, "bystander").needs()) == (["task.finished"], [])
        owner.change("accept", task_id)
        assert owner.needs() == []
