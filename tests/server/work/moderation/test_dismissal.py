"""A moderator ends one standing participant, which stays out until its owner brings it back."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from relay.client import Forbidden, Participant
from tests.cli.colleague import link_to
from tests.support.api import refused
from tests.support.builders import new_id
from tests.support.participants import Actor
from tests.support.rounds import Round
from tests.support.tenants import listed
from tests.support.waiting import wait_until

TOLD = "A moderator dismissed bot from this room."


@pytest.fixture
def bot(room):
    return Actor(room, "bot")


def titles(room):
    return sorted(each["title"] for each in room.sessions())


def enter(actor, **fields):
    return actor.machine.post(f"{actor.room.relay_path}/participants", {"name": "BOT"} | fields)


def renew(actor, **fields):
    return actor.machine.put(f"{actor.room.relay_path}/standing/{actor.id}", {"name": "bot"} | fields)


def test_what_it_owes_fails_its_round_closes_and_its_machine_carries_on(room, bot):
    lead, sibling = room.standing("lead"), Actor(room, "sibling", bot.machine)
    question, round = lead.ask(bot.session, sibling.session), Round(lead, bot, sibling)
    round.answer(sibling.session)
    assert room.dismiss("Bot")["session_id"] == bot.id
    assert titles(room) == ["lead", "sibling"]
    assert room.states(question) == {bot.id: "unavailable", sibling.id: "pending"}
    assert (round.get()["state"], round.seat(bot)["state"]) == ("closed", "unavailable")
    sibling.reply(question)
    renew(sibling, name="sibling")


def test_the_log_and_the_audit_say_who_dismissed_whom(api, room, bot):
    room.dismiss("bot")
    said = f"A moderator on `{room.owner.name}` dismissed `bot` of `{bot.machine.name}`."
    assert room.entries()["entries"][-1]["content"] == said
    events = listed(api.admin, "audit", action="session.dismiss")
    (event,) = [each for each in events if each["subject"]["room_id"] == room.id]
    assert event["actor"] == f"machine:{room.owner.id}"
    assert event["subject"] == {"room_id": room.id, "session_id": bot.id, "machine_id": bot.machine.id}


def test_an_admin_may_dismiss_and_a_plain_member_may_not(api, room, bot):
    with refused(403, "forbidden"):
        room.dismiss("bot", by=room.admit())
    room.dismiss("bot", by=api.admin)
    assert room.entries()["entries"][-1]["content"].startswith("An admin dismissed `bot`")


def test_a_group_a_stranger_and_a_gateways_session_are_refused_with_advice(room, bot):
    room.session(title="x" * 200)
    for name in ("all", "nobody"):
        with refused(400, "invalid_recipient"):
            room.dismiss(name)
    (gateway,) = [each["session_id"] for each in room.sessions() if each["title"] != "bot"]
    with refused(409, "conflict") as caught:
        room.dismiss(gateway)
    assert caught.value.message.endswith("remove that machine in the console.")
    assert len(titles(room)) == 2


def test_nothing_automatic_brings_it_back(room, bot):
    room.dismiss("bot")
    bot.machine.post(f"{bot.path}/leave", {"reason": "Its window closed."})
    for attempt in (
        lambda: renew(bot),
        lambda: renew(bot, name="renamed"),
        lambda: enter(bot),
        lambda: enter(bot, session_id=bot.id),
        lambda: bot.machine.post(f"{bot.path}/check-in", {"attention": "working"}),
        bot.unread,
    ):
        with refused(403, "forbidden") as caught:
            attempt()
        assert TOLD in caught.value.message
    with refused(403, "forbidden"):
        bot.do("post")
    assert titles(room) == []


@pytest.mark.parametrize("scope", ["all", "inbox"])
def test_a_wait_ends_at_once(room, bot, scope):
    def attention():
        return room.owner.get(f"{room.relay_path}/sessions")["sessions"][0]["attention"]

    with ThreadPoolExecutor() as pool:
        options = {"params": {"scope": scope}, "headers": {"Prefer": "wait=25"}}
        waiting = pool.submit(bot.machine.call, "GET", f"{bot.path}/unread", **options)
        wait_until(lambda: attention() == "listening")
        time.sleep(0.2)  # It is listed as listening just before it begins to wait.
        room.dismiss("bot")
        with refused(403, "forbidden"):
            waiting.result(10)


@pytest.mark.parametrize("come_back", [enter, renew])
def test_it_rejoins_as_itself_with_no_debts_and_no_roles(room, bot, come_back):
    question = room.standing("lead").ask(room.mark_person(bot.session))
    room.set_policy("directed", director=bot.id)
    room.dismiss("bot")
    come_back(bot, rejoin=True)
    renew(bot)
    present = room.owner.get(f"{room.relay_path}/sessions")["sessions"]
    assert [each["person"] for each in present if each["session_id"] == bot.id] == [False]
    assert (bot.unread()["owed"], room.states(question)) == ([], {bot.id: "unavailable"})
    assert room.owner.get(room.relay_path)["mode"] == "open"


def test_the_name_is_free_for_a_new_participant(room, bot):
    room.dismiss("bot")
    assert enter(bot, session_id=new_id())["session_id"] != bot.id
    room.dismiss("bot")
    Actor(room, "bot")
    with refused(409, "conflict"):
        renew(bot, rejoin=True)
    with refused(403, "forbidden"):
        renew(bot)


def test_a_new_invitation_of_its_machine_ends_the_dismissal(room, bot):
    room.dismiss("bot")
    room.remove(bot.machine)
    room.admit(bot.machine)
    renew(bot)
    assert bot.unread()["owed"] == []


def test_a_client_is_told_and_may_join_again_or_leave(room, tmp_path):
    def join(name, **options):
        return Participant.join(link_to(room), name, home=tmp_path, **options)

    other, bot = join("other"), join("bot")
    room.dismiss("bot")
    for attempt in (lambda: bot.post("Hello."), bot.unread, bot.renew, lambda: join("bot", rejoin=False)):
        with pytest.raises(Forbidden, match=TOLD):
            attempt()
    assert [each.name for each in other.unread_counts()] == ["other"]
    assert join("bot").post("Back.").author_session_id == bot.session_id
    room.dismiss("bot")
    with bot.home.changing() as state:
        state.name(bot.session_id).renewed_at = 1  # So that a renewal is due.
    assert Participant.load("bot", home=tmp_path).leave().remaining == ["other"]
