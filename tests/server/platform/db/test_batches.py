import asyncio

import pytest

from relay.server.platform.db.batches import MOST_WEIGHT, Batches
from relay.shared.errors import Code, Refusal


class Counter:
    """Serves batches of words once it is open, and notes each batch."""

    def __init__(self):
        self.batches, self.served, self.open = Batches(), [], asyncio.Event()

    def join(self, word, kind="kind", weight=1, deadline=0):
        return self.batches.join(kind, self.visit, self.serve, word, weight=weight, deadline=deadline)

    async def visit(self, work):
        await self.open.wait()
        results = await work(None)
        if "UNCOMMITTED" in results:
            raise KeyError
        return results

    async def serve(self, db, words):
        self.served.append(" ".join(words))
        await asyncio.sleep(0)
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
        (("b", "another kind"), ["a", "b"]),
        (("b", "kind", MOST_WEIGHT - 1), ["a b"]),
        (("b", "kind", MOST_WEIGHT), ["a", "b"]),
        (("b", "kind", 1, 1.0), ["a", "b"]),
        (("b", "kind", 1, -1.0), ["a", "b"]),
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


def test_a_batch_takes_members_until_its_turn_and_never_waits_for_more():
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
