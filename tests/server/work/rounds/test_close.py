import secrets
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.api import refused
from tests.support.builders import ids, new_id
from tests.support.jobs import after_jobs
from tests.support.rounds import Round
from tests.support.tenants import Tenant


@pytest.mark.parametrize("sealed", [True, False])
def test_answers_ping_nobody_and_one_closing_entry_wakes_the_convener(room, author, reviewer, tester, sealed):
    round = Round(author, reviewer, tester, sealed=sealed, max_words=3)
    (question,) = reviewer.pending()
    assert question["entry_id"] == round.opened["entry_id"] and question["title"] == round.body["content"]
    assert all(words in question["content"] for words in ("at most 3 words", "10 minutes", "UTC"))
    assert round.answer(reviewer, "Postgres.", ping=[author])["ping"] == []
    assert (round.get()["state"], round.woke_convener()) == ("open", [])
    author.show(state="idle")
    tester.publish("Redis, and here is why.", thread_id=round.id)

    closed = round.get()
    assert (closed["state"], closed["outcome"]) == ("closed", "complete")
    assert round.woke_convener() == [closed["closing_entry_id"]]
    for member, content, over in ((reviewer, "Postgres.", False), (tester, "Redis, and here is why.", True)):
        seat = round.seat(member)
        answer = room.entry(seat["reply_entry_id"])
        assert (answer["content"], answer["author_session_id"], seat["over_limit"]) == (
            content,
            member.id,
            over,
        )
        assert f"entry {answer['entry_id']}" in room.entry(closed["closing_entry_id"])["content"]
        assert {
            "session_id": member.id,
            "state": "replied",
            "reply_entry_id": answer["entry_id"],
        } in room.entry(round.id)["replies"]


FAILURES = {
    "a skip": (lambda round, member: round.skip(member), "interrupted"),
    "a receipt": (lambda round, member: member.receipt(round.opened, "interrupted"), "interrupted"),
    "a dropped session": (lambda round, member: member.drop(), "unavailable"),
    "a removed machine": (lambda round, member: round.room.remove(member.machine), "unavailable"),
    "a deleted machine": (lambda round, member: member.machine.delete(member.machine.path), "unavailable"),
}


@pytest.mark.parametrize("failure", FAILURES)
def test_a_round_closes_when_its_last_member_fails(room, author, reviewer, tester, failure):
    fail, state = FAILURES[failure]
    round = Round(author, reviewer, tester)
    round.answer(reviewer)
    fail(round, tester)
    assert (round.get()["outcome"], round.seat(tester)["state"]) == ("partial", state)
    assert tester.id in round.thread()[-1]["content"].partition("Missing")[2]


def test_a_round_that_nobody_can_hear_is_blocked_at_once(author, reviewer, tester):
    assert (
        Round(author, reviewer.show(state="idle"), tester.show(state="idle")).opened["outcome"] == "blocked"
    )


def test_the_deadline_closes_a_round_and_a_late_answer_changes_nothing(room, author, reviewer, tester, clock):
    round = Round(author, reviewer, tester, deadline_seconds=30)
    round.answer(reviewer)
    clock.advance(31)
    closed = round.wait()
    assert (closed["outcome"], tester.pending()) == ("partial", [])
    for late in (round.answer(tester, "Late."), tester.publish("Late.", thread_id=round.id)):
        assert (late["content"], late["ping"], late["thread_id"]) == ("Late.", [], round.id)
    assert round.get() == closed and room.states(round.opened)[tester.id] == "interrupted"
    assert len(round.woke_convener()) == 1


def test_the_last_answer_races_a_skip_and_the_deadline_and_is_never_lost_doubled_or_early(
    author, reviewer, tester, clock
):
    clock.freeze()
    rounds = [Round(author, reviewer, tester, deadline_seconds=1) for _ in range(16)]
    for round in rounds:
        round.answer(reviewer, "first")
    clock.resume()

    def race(index, round):
        time.sleep(index * 0.1)
        with ThreadPoolExecutor() as threads:
            skip = threads.submit(round.skip, tester) if index % 2 else None
            round.answer(tester, "last")
        assert skip is None or skip.result()

    with ThreadPoolExecutor(16) as threads:
        list(threads.map(race, range(16), rounds))
    for round in rounds:
        closed, thread = round.get(), round.thread()
        contents = [entry["content"] for entry in thread]
        assert (contents.count("first"), contents.count("last")) == (1, 1)
        assert round.woke_convener() == [closed["closing_entry_id"]]
        in_time = thread[contents.index("last")]["entry_id"] < closed["closing_entry_id"]
        assert closed["outcome"] == ("complete" if in_time else "partial")
        sealed = [index for index, content in enumerate(contents) if content.startswith("[Sealed")]
        assert max(sealed) < contents.index("first")


@pytest.mark.slow
@pytest.mark.parametrize(("count", "state"), [(64, "closed"), (65, "open")])
def test_a_cancel_unseals_long_answers_together_and_leaves_the_longest_to_a_job(room, author, count, state):
    members = [room.session(title=f"member {index}") for index in range(count)]
    round = Round(author, *members, room.standing("slow"))
    for member in members:
        member.publish(secrets.token_hex(32_768), reply_to=round.id)
    cancelled = author.machine.post(f"{round.path}/cancel")
    shown = sum("reply_entry_id" in seat for seat in cancelled["members"])
    assert (cancelled["state"], shown) == (state, count if state == "closed" else 0)
    assert round.wait()["outcome"] == "partial" and len(round.brief()) > count * 65_536


def test_only_the_convener_or_a_moderator_skips(room, author, reviewer, tester):
    round = Round(reviewer, author, tester)
    with refused(403, "forbidden"):
        round.skip(author, by=tester.machine)
    with refused(400, "invalid_recipient"):
        round.skip(reviewer)
    round.skip(author)
    assert round.skip(tester, by=room.owner) == round.skip(tester) and round.get()["outcome"] == "blocked"


def test_opening_is_safe_to_retry_and_obeys_the_room(room, author, reviewer, tester):
    round = Round(author, reviewer, tester, idempotency_key="once")
    assert round.open() == round.opened and ids(room.owner.get(f"{room.relay_path}/rounds")) == [round.id]
    for members, code in (
        ([reviewer.id] * 2, "request"),
        ([reviewer.id, author.id], "recipient"),
        ([reviewer.id, new_id()], "recipient"),
    ):
        with refused(400, f"invalid_{code}"):
            Round(author, members=members)
    room.set_policy("directed", director=tester.id)
    with refused(400, "invalid_recipient"):
        Round(author, reviewer, tester)
    room.owner.post(f"{room.relay_path}/pause")
    with refused(409, "conflict"):
        Round(tester, author, reviewer)


@pytest.mark.slow
def test_a_quota_never_refuses_an_answer_and_retention_spares_an_open_round(relay, api, clock):
    tenant = Tenant(api, retention_days=1)
    room = tenant.room()
    convener, first, second = (room.standing(name) for name in ("convener", "first", "second"))
    round = Round(convener, first, second, deadline_seconds=3 * 86_400)
    newer = convener.publish()
    tenant.change(max_bytes=1)
    round.answer(first)
    clock.advance(2 * 86_400)
    after_jobs(relay, lambda: newer["entry_id"] not in ids(room.entries()))
    round.answer(second)
    assert round.get()["outcome"] == "complete"
    clock.advance(2 * 86_400)
    after_jobs(
        relay, lambda: not relay.database.value("SELECT count(*) FROM seats WHERE round_id = $1", round.id)
    )


def test_an_answer_past_the_deadline_is_late_even_before_housekeeping_comes(
    relay, room, author, reviewer, tester
):
    round = Round(author, reviewer, tester)
    relay.database.execute("UPDATE revisions SET deadline_at = 1 WHERE round_id = $1", round.id)
    assert round.answer(reviewer, "Late.", ping=[author])["ping"] == [author.id]
    assert round.get()["outcome"] == "blocked"
    room.set_policy("directed", director=tester.id)
    assert reviewer.publish(thread_id=round.id)["ping"] == [tester.id]


def test_a_rounds_pings_count_toward_the_budget_and_its_key_covers_its_terms(room, author, reviewer, tester):
    room.set_policy("open", ping_budget=1)
    Round(author, reviewer, tester, idempotency_key="once")
    assert room.owner.get(room.relay_path)["paused"] and reviewer.pending()
    with refused(409, "conflict") as caught:
        Round(author, reviewer, tester, idempotency_key="once", max_revisits=2)
    assert "idempotency_key" in caught.value.message
