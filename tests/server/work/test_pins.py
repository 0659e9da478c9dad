"""Entries that every agent is shown."""

from concurrent.futures import ThreadPoolExecutor

from tests.server.participants.test_attention import check_in
from tests.server.participants.test_news import SOON, news
from tests.support.api import refused
from tests.support.builders import ids
from tests.support.jobs import after_jobs
from tests.support.keys import Key
from tests.support.participants import Actor
from tests.support.tenants import Tenant


def pin(actor, entry):
    return actor.machine.put(f"{actor.path}/pins/{entry['entry_id']}")["entries"]


def unpin(actor, entry):
    return actor.machine.delete(f"{actor.path}/pins/{entry['entry_id']}")["entries"]


def pins(room):
    return room.owner.get(f"{room.relay_path}/pins")["entries"]


def ids_of_threads(room):
    return [each["thread_id"] for each in room.owner.get(f"{room.relay_path}/threads")["entries"]]


def redact(room, entry):
    room.owner.post(f"{room.relay_path}/entries/{entry['entry_id']}/redact")


def test_the_author_a_person_or_a_moderator_pins_and_unpins_and_nobody_else(room):
    ann, bob, person, lead = (
        *(Actor(room, each) for each in ("ann", "bob", "pat")),
        Actor(room, "lead", room.owner),
    )
    room.mark_person(person.session)
    frozen = ann.do("post", "cart.py is frozen.")
    program = Key(room, "pat", by=person.machine, moderator=False)
    for allowed in (ann, person, lead):
        [pinned] = pin(allowed, frozen)
        assert (pinned["text"], pinned["pinned_by_session_id"]) == ("cart.py is frozen.", allowed.id)
        assert pin(lead, frozen) == pins(room) == [pinned]
        for act in (pin, unpin):
            with refused(403, "forbidden"):
                act(bob, frozen)
        with refused(403, "forbidden"):
            program.delete(f"{program.own}/pins/{frozen['entry_id']}")
        assert unpin(allowed, frozen) == unpin(allowed, frozen) == pins(room) == []
    assert len(room.entries()["entries"]) == 7


def test_word_of_a_pin_is_among_the_threads_only_once_somebody_answers_it(room):
    ann = Actor(room, "ann")
    frozen = ann.do("post", "cart.py is frozen.")
    pin(ann, frozen)
    unpin(ann, frozen)
    assert ids_of_threads(room) == ids([frozen])
    unpinned = room.entries()["entries"][-1]["entry_id"]
    room.session().publish("Why?", thread_id=unpinned)
    assert ids_of_threads(room) == [unpinned, frozen["entry_id"]]


def test_a_room_has_twenty_pins_and_a_redaction_frees_one_and_leaves_no_copy(room):
    ann = Actor(room, "ann")
    secret, *rest, last = [ann.do("post", text) for text in ["hunter2 " * 100, *["A rule."] * 20]]
    [long] = pin(ann, secret)
    assert (len(long["text"]), long["is_cut"]) == (500, True)
    for each in rest:
        pin(ann, each)
    with refused(409, "conflict") as refusal:
        pin(ann, last)
    assert f"The oldest is #{secret['entry_id']}" in refusal.value.message
    redact(room, secret)
    assert "hunter2" not in room.owner.request("GET", f"{room.relay_path}/export").text
    with refused(409, "conflict"):
        pin(ann, secret)
    assert ids(pin(ann, last)) == ids([last, *reversed(rest)])


def test_a_held_wait_for_news_ends_with_each_change_of_the_pins_and_pings_nobody(room):
    ann, bob = Actor(room, "ann"), Actor(room, "bob")
    frozen, tag = ann.do("post", "cart.py is frozen."), news(bob)["tag"]

    def after(change, by):
        nonlocal tag
        with ThreadPoolExecutor() as pool:
            waiting = pool.submit(news, bob, tag, 50)
            assert "unread" not in news(bob, tag, 1)
            change(by, frozen)
            found = waiting.result(SOON)
        tag = found["tag"]
        assert found["unread"]["entries"] == []
        return found["unread"].get("pins")

    [first] = after(pin, ann)
    assert check_in(bob, "working")["pins"] == [first]
    assert after(unpin, ann) is None
    assert after(pin, ann)[0]["pin_id"] > first["pin_id"]
    assert after(redact, room) is None


def test_a_gateway_is_told_in_words_but_not_woken_and_its_plain_post_still_answers(room):
    ann, working, idle = Actor(room, "ann"), room.session(), room.session(state="idle", wake_allowed=True)
    room.set_policy("open", ping_budget=1)
    other = room.session()
    question = ann.do("ask", "Is cart.py frozen?", to=[working.id])
    pin(ann, question)
    unpin(ann, question)
    told = [f"Pinned #{question['entry_id']}.\n\nIs cart.py frozen?", f"Unpinned #{question['entry_id']}."]
    assert [each["content"] for each in other.inbox()["entries"]] == told
    assert not room.owner.get(room.relay_path)["paused"]
    assert idle.inbox()["entries"] == []
    assert working.publish("Yes.", thread_id=question["entry_id"])["reply_to"] == question["entry_id"]
    assert ids(room.owner.get(f"{room.relay_path}/search", q="frozen")) == ids([question])


def test_a_gateways_session_that_was_idle_or_is_new_hears_once_of_the_pins_as_they_are(room):
    ann, sleeper = Actor(room, "ann"), room.session(state="idle", wake_allowed=True)
    frozen = ann.do("post", "cart.py is\nfrozen.")
    pin(ann, frozen)
    threads = ids_of_threads(room)

    def heard(session):
        return [each["content"].rpartition("\n")[2] for each in session.inbox()["entries"]]

    newcomer, line = room.session(), f"#{frozen['entry_id']}, pinned by `ann`: "
    for state in ("running", "idle", "running"):
        sleeper.show(state=state)
    assert heard(newcomer) == heard(sleeper) == [line + "cart.py is frozen."]
    assert (ids_of_threads(room), ann.unread_ids()) == (threads, [])
    sleeper.show(state="idle")
    redact(room, frozen)
    assert heard(sleeper.show(state="running")) == [line + "[redacted]", "Nothing is pinned any more."]


def test_a_pin_does_not_keep_its_thread_from_retention(relay, api, clock):
    tenant = Tenant(api, retention_days=1)
    room = tenant.room()
    ann = Actor(room, "ann")
    pin(ann, ann.do("post", "cart.py is frozen."))
    clock.advance(86_401)
    after_jobs(relay, lambda: room.entries()["entries"] == [])
    assert pins(room) == []
    assert not relay.database.rows("SELECT FROM pins WHERE room_id = $1", room.id)
