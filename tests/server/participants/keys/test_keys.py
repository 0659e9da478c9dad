"""A key's life, and what it may do beyond what the table of routes shows."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from relay.server.access.presence.standing import STANDING_PER_ROOM
from relay.server.participants.keys.create import DEEPEST, FURTHER_NAMES, PER_PARTICIPANT
from tests.support.api import Caller, assert_refused, refused
from tests.support.builders import make_room, new_id, new_secret, now_ms
from tests.support.events import events
from tests.support.jobs import after_jobs
from tests.support.keys import Key
from tests.support.notices import Subscription, shared_receiver
from tests.support.rounds import Round
from tests.support.tenants import ADMIN
from tests.support.waiting import wait_until

DAY = 86_400


def present(room):
    return {each["title"]: each for each in room.owner.get(f"{room.relay_path}/sessions")["sessions"]}


def test_many_containers_post_with_one_key_and_only_what_came_after_its_name_holds_them_back(room, author):
    before = author.publish()
    ci = Key(room, "ci")
    with ThreadPoolExecutor(6) as pool:
        posted = list(pool.map(lambda _: ci.say(require_read=True), range(6)))
    assert {each["author_session_id"] for each in posted} == {ci.session_id}
    ci.say(require_read=True, thread=before["entry_id"])
    author.publish()
    with refused(409, "conflict"):
        ci.say(require_read=True)


def test_the_database_holds_no_key_and_a_keys_secret_is_no_credential(relay, room):
    ci = Key(room, "ci")
    secret, code = ci.token.split(".")[1], ci.device_link()["code"]
    stored = relay.database.value(f"""
        SELECT string_agg(keys::text, '') || (SELECT string_agg(subject::text, '') FROM audit_events)
        FROM keys WHERE room_id = '{room.id}'
    """)
    assert ci.id in stored
    for each in (secret, code):
        assert each not in stored and each.encode().hex() not in stored
        assert_refused(Caller(ci.api, each).request("GET", room.relay_path), 401, "unauthorized")


def test_making_a_key_is_safe_to_repeat_and_its_secret_serves_no_other(room):
    secret = new_secret()
    first, again = (Key(room, "ci", secret=secret) for _ in range(2))
    assert (first.id, first.token) == (again.id, again.token)
    for name, machine in (("cd", room.owner), ("ci", room.admit())):
        with refused(409, "conflict"):
            Key(room, name, by=machine, secret=secret)


@pytest.mark.parametrize("ending", ["revoked", "signed out", "left", "dismissed", "removed", "deleted"])
def test_a_key_ends_with_its_waits_and_streams_and_what_it_made(room, ending):
    machine = room.admit()
    ci = Key(room, "ci", by=machine)
    window = Key(room, "ci-2", by=ci)
    with ThreadPoolExecutor(1) as pool, events(ci, room) as stream:
        held = pool.submit(ci.request, "GET", f"{ci.own}/unread?scope=owed", headers={"Prefer": "wait=60"})
        wait_until(lambda: present(room)["ci"]["attention"] == "listening")
        {
            "revoked": lambda: ci.revoke(machine),
            "signed out": lambda: ci.delete("/relay/v1/key"),
            "left": lambda: ci.post(f"{ci.own}/leave", {"reason": "Done."}),
            "dismissed": lambda: room.dismiss("ci"),
            "removed": lambda: room.remove(machine),
            "deleted": lambda: machine.delete(machine.path),
        }[ending]()
        assert_refused(held.result(10), 401, "unauthorized")
        assert stream.next("end")["error"]["code"] == "unauthorized"
    assert not ci.works() and not window.works() and "ci-2" not in present(room)
    assert ended_keys(room).keys() == {ci.id, window.id}


def test_a_key_is_refused_while_its_machine_is_suspended_and_ends_with_its_room(api, room):
    ci = Key(room, "ci", by=(machine := room.admit()))
    api.admin.post(f"{ADMIN}/machines/{machine.id}/suspend")
    with refused(403, "forbidden"):
        ci.say()
    api.admin.post(f"{ADMIN}/machines/{machine.id}/resume")
    ci.say()
    room.owner.delete(room.path)
    assert not ci.works()


def test_a_name_that_rejoins_does_not_bring_its_keys_back(room):
    ci = Key(room, "ci")
    room.dismiss("ci")
    with refused(403, "forbidden"):
        Key(room, "ci")
    room.owner.post(f"{room.relay_path}/participants", {"name": "ci", "rejoin": True})
    assert not ci.works()


def test_a_monthly_job_keeps_its_name_until_its_key_expires(room, clock):
    ci, forever = Key(room, "ci", expires_in_seconds=90 * DAY), Key(room, "nightly")
    rival = room.admit()
    clock.advance(31 * DAY)
    assert not present(room)
    for name in ("ci", "nightly"):
        with refused(409, "conflict"):
            room.standing(name, rival)
    assert [key.say()["author_session_id"] for key in (ci, forever)] == [ci.session_id, forever.session_id]
    assert present(room).keys() == {"ci", "nightly"}
    clock.advance(59 * DAY)
    assert not ci.works() and forever.works()
    room.standing("ci", rival)


def ended_keys(room):
    log = room.owner.api.admin.get(f"{ADMIN}/audit", room_id=room.id, action="key.revoke")["items"]
    return {each["subject"]["key_id"]: each["subject"].get("by_key_id") for each in log}


def test_a_moderator_frees_a_lapsed_name_that_a_key_holds(room, clock):
    nightly, rival = Key(room, "nightly"), room.admit()
    clock.advance(31 * DAY)
    taken = rival.request("POST", f"{room.relay_path}/participants", json={"name": "nightly"})
    assert "have a moderator revoke that key" in taken.json()["error"]["message"]
    room.dismiss(nightly.session_id)
    room.standing("nightly", rival)
    assert not nightly.works()


def test_a_lapsed_window_gives_up_its_name_and_its_keys_end_in_the_log(room, clock):
    scout = Key(room, "scout")
    window = Key(room, "scout-2", by=scout)
    helper = Key(room, "scout-claude", by=window)
    clock.advance(2 * DAY)
    with refused(409, "conflict"):
        Key(room, "scout-2", by=helper)
    assert window.id not in ended_keys(room)
    Key(room, "scout-2", by=scout)
    assert ended_keys(room).keys() == {window.id, helper.id}
    assert present(room).keys() == {"scout", "scout-2"}


def test_in_a_full_room_a_name_with_a_key_gives_way_last_and_with_all_that_the_key_made(room, clock):
    monthly, chair = Key(room, "monthly", expires_in_seconds=90 * DAY), Key(room, "chair", moderator=True)
    terms = {"invite_id": room.id, "token": new_secret(), "expires_at": now_ms() + 7 * DAY * 1000 - 60_000}
    for name in ("monthly", "chair"):
        session_id = present(room)[name]["session_id"]
        room.owner.put(f"{room.relay_path}/standing/{session_id}", {"name": name, "lease_seconds": 600})
    chair.post(f"{room.relay_path}/invites", terms)
    room.owner.put(f"{room.relay_path}/standing/{new_id()}", {"name": "keyless", "lease_seconds": 900})
    clock.advance(DAY)
    for number in range(STANDING_PER_ROOM - 2):
        room.standing(f"agent {number + 100}")
    assert not ended_keys(room)
    room.standing("last")
    assert ended_keys(room).keys() == {chair.id}
    invites = room.owner.get(f"{room.relay_path}/invites")["items"]
    assert [each["state"] for each in invites if each["invite_id"] == room.id] == ["revoked"]
    with refused(409, "capacity"):
        room.standing("too many")
    assert monthly.works()


def test_the_log_names_the_key_by_which_a_participant_left(room):
    first, second = Key(room, "ci"), Key(room, "ci")
    second.post(f"{second.own}/leave", {"reason": "Done."})
    assert ended_keys(room) == {first.id: second.id, second.id: second.id}


def test_the_log_names_the_key_that_ended_a_subscription(api, room):
    subscription = Subscription(room.standing("ada"), shared_receiver(), after_seconds=3600)
    key = Key(room, "ada")
    key.delete(f"{room.relay_path}/subscriptions/{subscription.id}")
    [line] = api.admin.get(f"{ADMIN}/audit", room_id=room.id, action="subscription.remove")["items"]
    assert line["subject"]["by_key_id"] == key.id


@pytest.mark.slow
def test_an_expired_key_is_erased_and_that_is_audited(relay, api, room, clock):
    ci = Key(room, "ci", expires_in_seconds=60)
    clock.advance(60)
    after_jobs(relay, lambda: not relay.database.value(f"SELECT count(*) FROM keys WHERE key_id = '{ci.id}'"))
    log = api.admin.get(f"{ADMIN}/audit", q=ci.id)["items"]
    assert [each["action"] for each in log] == ["key.expire", "key.create"]


def test_a_key_moderates_while_it_is_a_persons_on_a_machine_that_moderates(room):
    ada, guest = Key(room, "ada"), Key(room, "guest", by=room.admit())
    people, pause = f"{room.relay_path}/people", f"{room.relay_path}/pause"
    ada.put(f"{room.relay_path}/standing/{ada.session_id}", {"name": "ada", "person": True})
    for path, body in ((people, {"name": "ada"}), (f"{room.relay_path}/keys", {"moderator": True})):
        with refused(403, "forbidden"):
            ada.post(path, body)
    for name in ("ada", "guest"):
        room.owner.post(people, {"name": name})
    assert ada.post(pause)["paused"]
    with refused(403, "forbidden"):
        guest.post(pause)
    room.owner.post(people, {"name": "ada", "remove": True})
    with refused(403, "forbidden"):
        ada.post(pause)


def test_what_a_key_makes_has_no_more_rights_and_no_longer_life(room):
    room.standing("ada", person=True)
    program = Key(room, "ada", moderator=False, expires_in_seconds=60)
    for made in (
        Key(room, by=program, expires_in_seconds=DAY),
        Key(room, "ada-2", by=program),
        program.device(),
    ):
        assert (made.answer["expires_at"], made.answer["moderates"]) == (program.answer["expires_at"], False)
    assert Key(room, "chair-2", by=Key(room, "chair", moderator=True)).answer["moderates"]
    with refused(403, "forbidden"):
        Key(room, "ada-3", by=Key(room, "ada"), moderator=True)


def test_a_key_opens_only_new_names_that_begin_with_its_own(room):
    scout = Key(room, "scout")
    room.standing("scout-deploy")
    window = Key(room, "scout-2", by=scout)
    assert window.say()["author_session_id"] != scout.session_id
    assert Key(room, "scout-claude", by=window).works()
    room.dismiss("scout-claude")
    for name, refusal in (
        ("lead", (403, "forbidden")),
        ("Scout-Claude", (403, "forbidden")),
        ("scout-2", (409, "conflict")),
        ("scout-deploy", (409, "conflict")),
    ):
        with refused(*refusal):
            Key(room, name, by=scout)
    with refused(403, "forbidden"):
        scout.put(f"{room.relay_path}/standing/{scout.session_id}", {"name": "lead"})
    window.post(f"{window.own}/leave", {"reason": "Closed."})
    assert scout.works() and Key(room, "scout-2", by=scout).session_id != window.session_id


def test_keys_names_and_chains_are_bounded(room):
    scout = last = Key(room, "scout")
    for number in range(FURTHER_NAMES):
        Key(room, f"scout-{number + 2}", by=scout)
    for _ in range(DEEPEST - 1):
        last = Key(room, by=last)
    for _ in range(PER_PARTICIPANT):
        Key(room, "ci")
    for name, maker in (("scout-x", scout), (None, last), ("ci", room.owner)):
        with refused(409, "capacity"):
            Key(room, name, by=maker)


def test_a_key_is_told_only_of_its_own_participant(api, room, author):
    ci, other = Key(room, "ci"), room.standing("other")
    elsewhere = make_room(api, owner=room.owner)
    elsewhere.session().ask(elsewhere.standing("ci"))
    author.ask(other)
    asked = author.publish(ping=[ci.session_id], reply_required=True)
    round = Round(other, room.standing("a"), room.standing("b"), revisit_needs_approval=True)
    room.owner.post(f"{room.relay_path}/rounds/{round.id}/cancel")
    round.as_convener("revisit", reason="Why?")
    assert "approval" in {each["kind"] for each in room.owner.get("/relay/v1/needs")["entries"]}
    assert [each["entry_id"] for each in ci.get("/relay/v1/needs")["entries"]] == [asked["entry_id"]]
    assert [each["session_id"] for each in ci.get("/relay/v1/participants")] == [ci.session_id]


def test_a_key_that_waits_for_anothers_answers_does_not_show_that_one_as_listening(room, author):
    ci, asked = Key(room, "ci"), room.standing("other").ask(author)
    path = f"{room.relay_path}/entries/{asked['entry_id']}/recipients"
    assert ci.request("GET", path, headers={"Prefer": "wait=1"}).status_code == 200
    assert present(room)["other"]["attention"] == "away"


def test_an_agents_key_cannot_say_that_a_person_typed_its_round(relay, room):
    for name in ("ada", "a", "b"):
        room.standing(name, person=name == "ada")
    bot, unmarked = Key(room, "bot"), room.standing("unmarked")

    def browser(**terms):
        code = room.owner.post(f"{room.relay_path}/participants/{unmarked.id}/device-links", terms)["code"]
        return Key(room, answer=Caller(bot.api, new_secret()).post("/relay/v1/devices", {"code": code}))

    people = (Key(room, "ada"), browser(), browser().device())
    programs = (bot, bot.device(), bot.device().device(), browser(moderator=False), Key(room, by=browser()))
    for key in (*people, *programs):
        opened = key.post(f"{key.own}/rounds", {"content": "Merge?", "to": ["a", "b"], "by_person": True})
        stored = f"SELECT by_person FROM entries WHERE entry_id = {opened['round_id']}"
        assert relay.database.value(stored) is (key in people)


def test_revoking_a_key_ends_the_subscriptions_and_invitations_made_with_it_and_no_others(room):
    chair = room.standing("chair")
    key, kept = Key(room, "chair", moderator=True), Subscription(chair, shared_receiver(), after_seconds=3600)
    key.post(kept.all, {"url": f"{shared_receiver().url}/thief", "after_seconds": 3600})
    own = room.invite()
    terms = {"invite_id": room.id, "token": new_secret(), "expires_at": own.answer["invite"]["expires_at"]}
    key.post(f"{room.relay_path}/invites", terms)
    key.revoke()
    assert [each["subscription_id"] for each in room.owner.get(kept.all)] == [kept.id]
    states = {
        each["invite_id"]: each["state"] for each in room.owner.get(f"{room.relay_path}/invites")["items"]
    }
    assert (states[own.id], states[room.id]) == ("open", "revoked")


def test_a_key_cannot_take_its_machine_out_of_the_room(room):
    key = Key(room, "ci", by=(machine := room.admit()))
    with refused(403, "forbidden"):
        key.delete(f"{room.relay_path}/members/{machine.id}")
