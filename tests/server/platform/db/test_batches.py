import asyncio
import time

import pytest

from relay.server.platform.db import batches
from relay.server.platform.db.batches import MOST_SHARED_WEIGHT, MOST_WEIGHT, Batches, Kind, Sent
from relay.shared.errors import Code, Refusal


class Counter:
    """Serves batches of words once it is open, and notes each batch."""

    def __init__(self):
        self.served, self.turns, self.backlogs, self.open = [], [], set(), asyncio.Event()
        self.batches, self.unstuck = Batches(lambda lane: lane not in self.backlogs), asyncio.Event()

    def join(self, word, lock=None, weight=1, deadline=0, lane="one", waited=0):
        kind, since = Kind(self.visit, self.serve, self.across, lock), time.monotonic() - waited
        return self.batches.join(kind, word, lane=lane, weight=weight, deadline=deadline, since=since)

    def from_lanes(self, words, **options):
        """Each word comes from the lane that is named by its first letter."""
        return [self.join(word, lane=word[0], **options) for word in words.split()]

    async def execute(self, statement):
        pass

    async def across(self, db, words):
        results = await self.serve(db, words)
        return [Sent.BACK if result == "COSTLY" else result for result in results]

    async def visit(self, work, *, lane, deadline, waited, lock=None):
        self.turns.append((lane, waited))
        await self.open.wait()
        results = await work(self)
        if "UNCOMMITTED" in results:
            raise KeyError
        return results

    async def serve(self, db, words):
        self.served.append(" ".join(words))
        await asyncio.sleep(0)
        if "stuck" in words:
            await self.unstuck.wait()
        if "bug" in words:
            raise KeyError
        if "outage" in words:
            raise Refusal(Code.ROOMS_UNAVAILABLE, "Down.")
        return [Refusal(Code.FORBIDDEN, "No.") if word == "refused" else word.upper() for word in words]

    async def outcomes(self, joined):
        self.open.set()
        results = await asyncio.wait_for(asyncio.gather(*joined, return_exceptions=True), 5)
        return [each if isinstance(each, str) else getattr(each, "code", type(each)) for each in results]


def run(*joins):
    async def story():
        counter = Counter()
        return await counter.outcomes([counter.join(*each) for each in joins]), counter.served

    return asyncio.run(story())


@pytest.mark.parametrize(
    ("second", "served"),
    [
        (("b",), ["a b"]),
        (("b", "a lock"), ["a", "b"]),
        (("b", None, MOST_SHARED_WEIGHT), ["a b"]),
        (("b", None, MOST_WEIGHT), ["a", "b"]),
        (("b", None, 1, 1.0), ["a", "b"]),
        (("b", None, 1, -1.0), ["a", "b"]),
    ],
)
def test_a_batch_holds_those_of_its_kind_weight_and_deadline(second, served):
    assert run(("a",), second) == (["A", "B"], served)


def test_a_refusal_is_one_members_alone():
    assert run(("a",), ("refused",), ("b",)) == (["A", Code.FORBIDDEN, "B"], ["a refused b"])


def test_after_a_failure_each_goes_alone():
    assert run(("a",), ("bug",), ("b",)) == (["A", KeyError, "B"], ["a bug b", "a", "bug", "b"])


def test_after_an_outage_nobody_runs_again():
    assert run(("a",), ("outage",)) == ([Code.ROOMS_UNAVAILABLE] * 2, ["a outage"])


def test_after_a_failed_commit_nobody_runs_again():
    assert run(("a",), ("uncommitted",)) == ([KeyError] * 2, ["a uncommitted"])


def test_a_batch_takes_members_until_its_turn():
    async def story():
        counter = Counter()
        joined = [counter.join("a")]
        await asyncio.sleep(0)
        joined.append(counter.join("b"))
        counter.open.set()
        await asyncio.sleep(0)
        assert counter.served == ["a b"]
        assert await counter.outcomes([*joined, counter.join("c")]) == ["A", "B", "C"]
        assert counter.served == ["a b", "c"]

    asyncio.run(story())


@pytest.mark.parametrize(("begun", "served"), [(False, ["b"]), (True, ["a b"])])
def test_a_cancelled_member_takes_no_other_with_it(begun, served):
    async def story():
        counter = Counter()
        first, second = counter.join("a"), counter.join("b")
        if begun:
            counter.open.set()
            await asyncio.sleep(0)
        first.cancel()
        assert (await counter.outcomes([second]), counter.served) == (["B"], served)

    asyncio.run(story())


def test_a_batch_ends_at_its_weight():
    _, served = run(*[("a",)] * (MOST_WEIGHT + 1))
    assert served == [" ".join("a" * MOST_WEIGHT), "a"]


@pytest.mark.parametrize(
    ("words", "outcomes", "served"),
    [
        ("a b a", ["A", "B", "A"], ["a b a"]),
        ("a refused", ["A", Code.FORBIDDEN], ["a refused"]),
        ("a costly", ["A", "COSTLY"], ["a costly", "costly"]),
        ("a bug a", ["A", KeyError, "A"], ["a bug a", "a a", "bug"]),
        ("a outage", ["A", Code.ROOMS_UNAVAILABLE], ["a outage", "a", "outage"]),
        ("a uncommitted", [KeyError] * 2, ["a uncommitted"]),
    ],
)
def test_lanes_share_a_batch_and_not_each_others_fate(words, outcomes, served):
    async def story():
        counter = Counter()
        assert (await counter.outcomes(counter.from_lanes(words)), counter.served) == (outcomes, served)

    asyncio.run(story())


def test_a_heavy_request_goes_with_its_own_lane():
    async def story():
        counter = Counter()
        heavy = counter.from_lanes("b b", weight=MOST_SHARED_WEIGHT + 1)
        await counter.outcomes([*heavy, *counter.from_lanes("a c")])
        assert counter.served == ["b b", "a c"]

    asyncio.run(story())


@pytest.mark.parametrize(
    ("words", "backlogs", "in_its_turn"), [("a a", "", True), ("a a", "a", False), ("a b", "", False)]
)
def test_a_batch_that_others_may_join_waits_in_no_lanes_backlog(words, backlogs, in_its_turn):
    async def story():
        counter = Counter()
        counter.backlogs = set(backlogs)
        joined = counter.from_lanes(words)
        await asyncio.sleep(0)
        await counter.outcomes([*joined, *counter.from_lanes("c")])
        [(turn, _)] = counter.turns
        assert (counter.served, turn in "abc") == ([f"{words} c"], in_its_turn)

    asyncio.run(story())


def test_a_lane_has_no_more_than_one_batchs_weight_waiting_among_others():
    async def story():
        counter, full = Counter(), " ".join("a" * MOST_WEIGHT)
        for _ in range(2):
            counter.served.clear()
            await counter.outcomes(counter.from_lanes(f"{full} a a b"))
            assert counter.served == [full, "a a", "b"]

    asyncio.run(story())


def test_a_slow_batch_is_given_up_and_its_cause_kept_apart_for_a_while(monkeypatch):
    monkeypatch.setattr(batches, "_APART_SECONDS", 1000)

    async def story():
        counter = Counter()
        stuck, *others = counter.from_lanes("stuck a b")
        assert await counter.outcomes(others) == ["A", "B"]
        while "s b" in counter.served or counter.served[-2:] != ["s", "b"]:
            counter.served.clear()
            await counter.outcomes(counter.from_lanes("s b"))
        assert not stuck.done()
        counter.unstuck.set()
        assert await stuck == "STUCK"

        later = time.monotonic() + 1001
        monkeypatch.setattr(batches, "time", type("Later", (), {"monotonic": lambda: later}))
        await counter.outcomes(counter.from_lanes("s b"))
        assert counter.served[-1] == "s b"

    asyncio.run(story())


@pytest.mark.parametrize(
    ("most_held", "words", "overtakes"),
    [(1000, "a b", False), (0, "a b", True), (1000, " ".join("a" * MOST_WEIGHT), True)],
)
def test_a_batch_lets_the_one_before_finish_unless_it_is_full_or_that_takes_long(
    monkeypatch, most_held, words, overtakes
):
    monkeypatch.setattr(batches, "_MOST_HELD_SECONDS", most_held)

    async def story():
        counter = Counter()
        counter.open.set()
        first = counter.from_lanes("stuck")
        await asyncio.sleep(0)
        later = counter.from_lanes(words)
        done, _ = await asyncio.wait(later, timeout=5 if overtakes else 0.02)
        assert bool(done) == overtakes
        counter.unstuck.set()
        await counter.outcomes([*first, *later])
        assert counter.served == ["stuck", words]

    asyncio.run(story())


def test_a_stalled_event_loop_gives_up_no_batch():
    async def story():
        counter = Counter()
        joined = counter.from_lanes("stuck a")
        counter.open.set()
        await asyncio.sleep(0)
        time.sleep(0.2)  # noqa: ASYNC251
        for _ in range(5):
            await asyncio.sleep(0)
        counter.unstuck.set()
        assert (await counter.outcomes(joined), counter.served) == (["STUCK", "A"], ["stuck a"])

    asyncio.run(story())


def test_one_that_is_sent_back_has_no_new_patience():
    async def story():
        counter = Counter()
        await counter.outcomes([*counter.from_lanes("a"), *counter.from_lanes("costly", waited=1000)])
        assert [waited >= 1000 for _, waited in counter.turns] == [False, True]

    asyncio.run(story())
