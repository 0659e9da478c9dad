import asyncio
import os

import psutil
import pytest

from relay.server.platform.jobs import process_pool
from relay.shared.errors import Refusal
from tests.support.builders import make_room
from tests.support.server import RelayProcess
from tests.support.waiting import wait_until


def test_a_lane_that_is_busy_holds_one_process_and_delays_no_other_lane(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")

    async def run():
        stuck = asyncio.create_task(process_pool.run("noisy", pipe.read_text))
        queued = [asyncio.create_task(process_pool.run("noisy", os.getpid)) for _ in range(5)]
        await asyncio.sleep(0)
        assert await process_pool.run("quiet", os.getpid) != os.getpid()
        assert not any(each.done() for each in [stuck, *queued])
        await asyncio.to_thread(pipe.write_text, "at last")
        assert await stuck == "at last"
        await asyncio.gather(*queued, return_exceptions=True)

    asyncio.run(run())


def test_a_call_that_is_given_up_leaves_no_answer_for_the_next(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")

    async def run():
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(process_pool.run("lane", pipe.read_text), 0.05)
        assert await process_pool.run("lane", str.upper, "next") == "NEXT"

    asyncio.run(run())


def test_a_process_that_dies_is_a_refusal_and_is_replaced():
    with pytest.raises(Refusal, match="Try again"):
        asyncio.run(process_pool.run("lane", os._exit, 1))
    assert asyncio.run(process_pool.run("lane", str.upper, "next")) == "NEXT"


def test_a_failure_names_its_type_and_never_the_text():
    with pytest.raises(RuntimeError, match="ValueError at") as raised:
        asyncio.run(process_pool.run("lane", int, "swordfish"))
    assert "swordfish" not in str(raised.value)


@pytest.mark.slow
@pytest.mark.parametrize(("path", "query"), [("rendered", {}), ("search", {"q": "hello"})])
def test_a_page_is_worked_on_in_a_process_that_ends_with_its_worker(scratch, database, path, query):
    with RelayProcess(scratch, database) as relay:
        room = make_room(relay.api)
        room.session().publish("Hello.")
        room.owner.get(f"{room.relay_path}/{path}", **query)
        children = psutil.Process(relay.process.pid).children(recursive=True)
        (side,) = (each for each in children if "relay.server.platform.jobs.side_process" in each.cmdline())
        side.parent().kill()
        wait_until(lambda: not side.is_running() or side.status() == psutil.STATUS_ZOMBIE)
