import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.api import refused
from tests.support.builders import ids
from tests.support.participants import Actor

WEEK = 7 * 24 * 3600


@pytest.mark.parametrize("seed", range(3))
def test_whatever_the_order_of_reading_exactly_the_rest_is_unread(ann, author, seed):
    chance, written, unread, pings, owed = random.Random(seed), [], [], set(), []
    for _ in range(45):
        match chance.choice(["post", "ping", "ask"] * 3 + ["own", "read", "read"] * 2 + ["through"]):
            case "post":
                unread.append(author.publish()["entry_id"])
            case "ping":
                unread.append(author.publish(ping=[ann.id])["entry_id"])
                pings.add(unread[-1])
            case "ask":
                unread.append(author.ask(ann.id)["entry_id"])
                pings.add(unread[-1])
                owed.append(unread[-1])
            case "own":
                ann.do("post")
            case "read" if unread:
                shown = chance.sample(written, min(len(written), 3))
                ann.mark(*({"entry_id": each} for each in shown))
                unread = [each for each in unread if each not in shown]
            case "through" if unread:
                ann.mark(through=unread.pop(0))
        written = sorted({*written, *unread})
        found = ann.unread()
        assert (ids(found), found["owed"]) == (unread, owed)
        assert ann.unread_ids(scope="addressed") == [each for each in unread if each in pings]
        after = chance.choice([0, *written])
        assert ann.unread_ids(after=after, limit=3) == [each for each in unread if each > after][:3]
    needs = ann.machine.get("/relay/v1/needs")["entries"]
    assert {each["entry_id"]: each["unread"] for each in needs} == {each: each in unread for each in owed}
    assert ann.machine.get("/relay/v1/participants")[0]["unread"] == len(unread)


def test_fetching_and_the_protocols_polls_mark_nothing(ann, author):
    question = author.ask(ann.session)
    ann.session.inbox(), ann.session.pending(), ann.unread()
    assert ann.unread_ids() == ann.unread_ids(scope="addressed") == ids([question])


def test_what_is_not_yet_written_cannot_be_marked(ann, author):
    last = author.publish()["entry_id"]
    ann.mark(*({"entry_id": last + step} for step in range(900)), through=2**53 - 1)
    later = author.publish()
    assert ann.unread_ids() == ids([later])


def test_a_question_that_was_read_stays_read_when_its_round_closes(ann, bob, room):
    lead = Actor(room, "lead")
    older = lead.do("post")
    round = lead.do("rounds", to=["ann", "bob"])
    ann.mark(round)
    lead.machine.post(f"{room.relay_path}/rounds/{round['round_id']}/skips", {"name": "ann"})
    assert ann.unread_ids() == ids([older])


def test_a_wait_ends_at_a_ping_is_held_by_a_pause_and_ends_at_the_resume(ann, author, room):
    def wait():
        options = {"params": {"scope": "addressed"}, "headers": {"Prefer": "wait=12"}}
        return ann.machine.call("GET", f"{ann.path}/unread", **options)

    room.owner.post(f"{room.relay_path}/pause")
    question = author.ask(ann.session)
    assert ann.unread() == {"entries": [], "has_more": False, "owed": []}
    assert ann.unread_ids(pause="ignore") == ids([question])
    with ThreadPoolExecutor(1) as thread:
        waiting = thread.submit(wait)
        time.sleep(0.2)
        assert not waiting.done()
        room.owner.post(f"{room.relay_path}/resume")
        assert waiting.result(10)["owed"] == ids([question])


def test_long_messages_come_oldest_first_within_an_answers_size(ann, author):
    written, given = [author.publish("x" * 65_000)["entry_id"] for _ in range(7)], []
    while (found := ann.unread())["entries"]:
        given += ids(found)
        assert found["has_more"] == (given != written)
        ann.mark(*found["entries"])
    assert given == written


def test_the_marker_outlives_a_name_that_lapsed_and_was_taken(ann, author, room, clock):
    first, second = author.publish(), author.publish()
    ann.mark(first)
    clock.advance(WEEK + 1)
    usurper = Actor(room, "ann", room.owner)
    assert ann.unread_ids() == ids([second])
    with refused(403, "forbidden"):
        usurper.machine.get(f"{ann.path}/unread")


def test_a_sender_learns_who_has_read_and_nothing_of_a_gateway(ann, bob, author, room):
    cat = Actor(room, "cat")
    note, question = (ann.do(action, to=["bob", "cat", "author"]) for action in ("post", "ask"))
    bob.mark(question)
    cat.mark(through=question["entry_id"])
    cat.reply(question)
    author.receipt(question, "delivered")
    assert ann.recipients(question) == {
        "bob": ("delivered", True),
        "cat": ("replied", True),
        "author": ("delivered", None),
    }
    assert {name: read for name, (_, read) in ann.recipients(note).items()} == {
        "bob": False,
        "cat": True,
        "author": None,
    }
    later = [ann.do("post", to=["bob"]) for _ in range(6)]
    assert ids(ann.machine.get(f"{ann.path}/sent")) == ids([*later[:0:-1], question])


def mark_all(reader, entry_ids):
    for start in range(0, len(entry_ids), 1000):
        reader.mark(*({"entry_id": each} for each in entry_ids[start : start + 1000]))


def gaps_kept(relay, reader):
    return len(relay.database.rows("SELECT FROM marker_gaps WHERE session_id = $1", reader.id))


def test_one_entry_skipped_before_six_thousand_is_all_that_is_unread_or_kept(ann, author, room, relay):
    skipped = author.publish()["entry_id"]
    mark_all(ann, copies(relay, room, skipped, 6000))
    assert (ann.unread_ids(), gaps_kept(relay, ann)) == ([skipped], 1)


def test_six_thousand_gaps_stay_unread_in_order_and_go_as_they_are_read(ann, author, room, relay):
    first = author.publish()["entry_id"]
    written = copies(relay, room, first, 12_001)
    mark_all(ann, written[::2][::-1])
    skipped = [first, *written[1::2]]
    assert (ann.unread_ids(), ann.unread_ids(after=skipped[-3])) == (skipped[:50], skipped[-2:])
    assert ann.machine.get(f"{ann.path}/unread-threads")["threads"][0]["entry_ids"] == skipped[-200:]
    mark_all(ann, skipped[1:-1])
    assert (ann.unread_ids(), gaps_kept(relay, ann)) == ([first, skipped[-1]], 2)


def test_a_marker_that_lists_what_was_read_keeps_it(ann, author, relay):
    written = [author.publish() for _ in range(6)]
    listed = ids([written[1], written[4]])
    relay.database.execute("UPDATE markers SET read_ids = $1 WHERE session_id = $2", listed, ann.id)
    ann.mark(written[3])
    assert ann.unread_ids() == ids([written[0], written[2], written[5]])
    ann.mark(written[0], written[5])
    assert ann.unread_ids() == ids([written[2]])


def copies(relay, room, entry_id, count):
    made = relay.database.rows(
        """
        INSERT INTO entries (room_id, entry_id, thread_id, created_at, author_session_id, reply_required,
            author_title, kind, content, ping, shelf)
        SELECT room_id, nextval('entry_ids'), thread_id, created_at, author_session_id, false, author_title,
            kind, content, ping, shelf
        FROM entries, generate_series(1, $2) WHERE room_id = $3 AND entry_id = $1 RETURNING entry_id
        """,
        entry_id,
        count,
        room.id,
    )
    relay.database.execute("UPDATE rooms SET last_entry_id = $1 WHERE room_id = $2", max(ids(made)), room.id)
    return sorted(ids(made))
