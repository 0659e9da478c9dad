import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from relay.server.platform.db import gate as gates
from relay.server.platform.db.gate import LANE_LENGTH, PATIENCE_SECONDS, SHORT_LANE, Gate
from relay.server.platform.db.migrate import migrate
from relay.server.platform.db.pool import Database
from relay.shared.errors import Code, Refusal
from tests.support.builders import make_room
from tests.support.server import RelayProcess
from tests.support.tenants import Tenant
from tests.support.waiting import wait_until


@pytest.fixture
def now(monkeypatch):
    now = SimpleNamespace(seconds=0.0)
    monkeypatch.setattr(gates, "time", SimpleNamespace(monotonic=lambda: now.seconds))
    return now


async def queued(lanes):
    """A gate whose one slot is taken, a waiter for each lane given, and the order in which they pass."""
    gate, passed = Gate(1), []

    async def visit(lane):
        await gate.enter(lane)
        passed.append(lane)
        gate.leave(lane)

    await gate.enter("holder")
    waiters = [asyncio.create_task(visit(lane)) for lane in lanes]
    await asyncio.sleep(0)
    return gate, waiters, passed


def test_lanes_take_turns(now):
    async def story():
        gate, waiters, passed = await queued("aaaabbc")
        assert passed == []
        gate.leave("holder")
        await asyncio.gather(*waiters)
        assert ("".join(passed), gate.unused) == ("abcabaa", True)

    asyncio.run(story())


@pytest.mark.parametrize(("length", "waited"), [(LANE_LENGTH, 0), (SHORT_LANE, PATIENCE_SECONDS + 0.01)])
def test_a_lane_that_is_full_or_stuck_refuses_at_once_and_another_lane_does_not(now, length, waited):
    async def story():
        gate, waiters, passed = await queued("a" * length)
        now.seconds += waited
        with pytest.raises(Refusal) as caught:
            await asyncio.wait_for(gate.enter("a"), 5)
        assert (caught.value.code, caught.value.retry_after) == (Code.ROOMS_UNAVAILABLE, 1)
        asyncio.get_running_loop().call_soon(gate.leave, "holder")
        await gate.enter("b")
        assert passed == ["a"]
        gate.leave("b")
        await asyncio.gather(*waiters)

    asyncio.run(story())


@pytest.mark.parametrize("has_refused", [False, True])
def test_a_lane_that_has_just_refused_is_less_patient(now, has_refused):
    async def story():
        gate, waiters, _ = await queued("a")
        now.seconds += PATIENCE_SECONDS / 2
        waiters += [asyncio.create_task(gate.enter("a")) for _ in range(SHORT_LANE + 1)]
        await asyncio.sleep(0)
        now.seconds += PATIENCE_SECONDS / 2 + 0.01
        if has_refused:
            with pytest.raises(Refusal):
                gate.check("a")
        gate.leave("holder")
        with pytest.raises(Refusal) if has_refused else nullcontext():
            gate.check("a")
        for waiter in waiters:
            waiter.cancel()

    asyncio.run(story())


@pytest.mark.parametrize(("calm", "refuses"), [(0, True), (0.1, True), (0.3, False), (1, False)])
def test_an_overload_ends_with_a_rest_and_not_with_a_lane_that_is_empty_for_a_moment(now, calm, refuses):
    async def story():
        gate, waiters, _ = await queued("a" * SHORT_LANE)
        now.seconds += PATIENCE_SECONDS + 0.01
        with pytest.raises(Refusal):
            gate.check("a")
        gate.leave("holder")
        await asyncio.gather(*waiters)
        now.seconds += calm

        await gate.enter("holder")
        burst = [asyncio.create_task(gate.enter("a")) for _ in range(SHORT_LANE)]
        await asyncio.sleep(0)
        now.seconds += PATIENCE_SECONDS / 2
        with pytest.raises(Refusal) if refuses else nullcontext():
            gate.check("a")
        for waiter in burst:
            waiter.cancel()

    asyncio.run(story())


def test_an_overload_ends_when_a_lane_that_stays_busy_has_refused_nobody_for_a_second(now):
    async def story():
        gate, waiters, _ = await queued("a" * SHORT_LANE)
        now.seconds += PATIENCE_SECONDS + 0.01
        with pytest.raises(Refusal):
            gate.check("a")
        gate.leave("holder")
        await asyncio.gather(*waiters)

        await gate.enter("holder")
        first = asyncio.create_task(gate.enter("a"))
        await asyncio.sleep(0)
        now.seconds += 0.9
        burst = [asyncio.create_task(gate.enter("a")) for _ in range(SHORT_LANE - 1)]
        await asyncio.sleep(0)
        gate.leave("holder")
        await first
        burst.append(asyncio.create_task(gate.enter("a")))
        await asyncio.sleep(0)
        now.seconds += PATIENCE_SECONDS / 2
        gate.check("a")
        assert not any(each.done() for each in burst)
        for waiter in burst:
            waiter.cancel()

    asyncio.run(story())


def test_a_long_lane_refuses_its_late_ones_until_it_is_short(now):
    async def story():
        gate, waiters, _ = await queued("a" * (SHORT_LANE + 5))
        now.seconds += 1.6 * PATIENCE_SECONDS
        gate.leave("holder")
        outcomes = await asyncio.gather(*waiters, return_exceptions=True)
        assert [isinstance(each, Refusal) for each in outcomes] == [True] * 5 + [False] * SHORT_LANE
        assert gate.unused

    asyncio.run(story())


def test_a_short_lane_waits_out_a_pause(now):
    async def story():
        gate, waiters, passed = await queued("a" * (SHORT_LANE - 1))
        now.seconds += 2 * PATIENCE_SECONDS
        asyncio.get_running_loop().call_soon(gate.leave, "holder")
        await gate.enter("a")
        await asyncio.gather(*waiters)
        assert len(passed) == SHORT_LANE - 1

    asyncio.run(story())


def test_even_a_short_lane_refuses_one_whose_turn_comes_too_late(now):
    async def story():
        gate, [waiter], _ = await queued("a")
        now.seconds += 3.1 * PATIENCE_SECONDS
        gate.leave("holder")
        with pytest.raises(Refusal):
            await waiter
        assert gate.unused

    asyncio.run(story())


def test_time_waited_in_an_earlier_queue_counts_against_patience(now):
    async def story():
        gate, _, _ = await queued("")
        again, fresh = (asyncio.create_task(gate.enter("a", each)) for each in (2 * PATIENCE_SECONDS, 0))
        await asyncio.sleep(0)
        now.seconds += 1.1 * PATIENCE_SECONDS
        gate.leave("holder")
        with pytest.raises(Refusal):
            await again
        await fresh

    asyncio.run(story())


@pytest.mark.parametrize("given_its_turn", [False, True])
def test_a_cancelled_waiter_takes_no_slot_with_it(now, given_its_turn):
    async def story():
        gate, waiters, passed = await queued("ab")
        steps = [lambda: gate.leave("holder"), waiters[0].cancel]
        for step in steps if given_its_turn else reversed(steps):
            step()
        await asyncio.wait(waiters, timeout=5)
        assert (passed, gate.unused) == (["b"], True)

    asyncio.run(story())


def test_slow_work_of_one_tenant_leaves_slots_to_others_however_many_lanes_it_has(now):
    async def story():
        gate = Gate(10)
        hogs = [asyncio.create_task(gate.enter(lane)) for lane in ["a", "a waiting"] * 10]
        await asyncio.sleep(0)
        assert sum(each.done() for each in hogs) == 7
        for lane in "bbc":
            await asyncio.wait_for(gate.enter(lane), 5)

    asyncio.run(story())


@pytest.mark.parametrize("guests", ["a", "ab", "abc"])
def test_guests_that_are_short_of_connections_do_not_keep_a_host_from_its_room(database, guests):
    async def story():
        await migrate(database.url)
        pool, released = Database(database.url, 2 * len(guests) + 1), asyncio.Event()

        async def stall(db):
            await released.wait()

        async def answer(db):
            return await db.fetchval("SELECT 7")

        backlog = [asyncio.create_task(pool.read(stall, lane=guest)) for guest in guests * 3]
        backlog += [asyncio.create_task(pool.write(answer, lane=guest, lock="room")) for guest in guests * 3]
        await asyncio.sleep(0.01)
        try:
            assert await pool.write(answer, lane="host", lock="room") == 7
            assert not any(each.done() for each in backlog)
        finally:
            released.set()
            await asyncio.gather(*backlog, return_exceptions=True)
            await pool.close()

    asyncio.run(story())


def test_a_lane_is_not_clear_while_any_of_its_owners_waits(now):
    async def story():
        gate, waiters, _ = await queued(["a waiting"])
        assert [gate.is_clear(lane) for lane in "ab"] == [False, True]
        gate.leave("holder")
        await asyncio.gather(*waiters)
        assert gate.is_clear("a")

    asyncio.run(story())


def test_tenants_with_backlogs_do_not_give_every_connection_to_one_room(database):
    async def story():
        await migrate(database.url)
        pool, guests, in_room = Database(database.url, 8), "abcdefghij", []
        pool_is_free, room_is_free = asyncio.Event(), asyncio.Event()

        async def stall(db):
            await pool_is_free.wait()

        async def wait_for_room(db):
            in_room.append(db)
            await room_is_free.wait()

        reads = [asyncio.create_task(pool.read(stall, lane=lane)) for lane in [*"12345678", *guests]]
        writes = [asyncio.create_task(pool.write(wait_for_room, lane=each, lock="room")) for each in guests]
        await asyncio.sleep(0.01)
        pool_is_free.set()
        try:
            await asyncio.gather(*reads, return_exceptions=True)
            await pool.read(stall, lane="bystander")
            assert len(in_room) <= 5
        finally:
            room_is_free.set()
            await asyncio.gather(*writes, return_exceptions=True)
            await pool.close()

    asyncio.run(story())


@pytest.mark.slow
def test_one_tenants_backlog_does_not_lock_out_another(scratch, database):
    with RelayProcess(scratch, database, RELAY_DATABASE_CONNECTIONS=1) as relay:
        owner, quiet = Tenant(relay.api).machine(), make_room(relay.api).session()
        sessions = [make_room(relay.api, owner=owner).session() for _ in range(12)]
        database.execute("""
            CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql
                AS $$ BEGIN PERFORM pg_sleep(0.15); RETURN NEW; END $$;
            CREATE TRIGGER slow BEFORE INSERT ON entries FOR EACH ROW
                WHEN (NEW.content = 'noisy') EXECUTE FUNCTION slow()
        """)

        def publish(session):
            body = {"session_id": session.id, "publication": {"content": "noisy", "kind": "coordination"}}
            return owner.request("POST", f"{session.room.path}/entries", json=body)

        with ThreadPoolExecutor(len(sessions)) as threads:
            backlog = [threads.submit(publish, session) for session in sessions]
            wait_until(lambda: any(each.done() for each in backlog))
            entry_id = quiet.publish()["entry_id"]
        overtaken = database.value("SELECT count(*) FROM entries WHERE entry_id > $1", entry_id)
    assert overtaken >= 3
