import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from relay.agents import setups
from relay.agents.adapters import TITLES
from relay.agents.windows import Place, failure_file
from relay.client import Participant
from tests.agents.connect.losing_proxy import losing_proxy
from tests.agents.connect.window import Window, connect, quotes
from tests.cli.colleague import Colleague
from tests.server.mcp.raw import result_of, tool_call
from tests.support.builders import ids, make_room
from tests.support.participants import Actor
from tests.support.project import PROJECT
from tests.support.server import RelayProcess
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow


@pytest.fixture
def scout(relay, room, tmp_path):
    return connect(Colleague(tmp_path / "home", relay.url), room, "scout", wakes_per_hour=1)


@pytest.fixture
def lead(room):
    return Actor(room, "lead")


def attention(room, name="scout"):
    listed = room.owner.get(f"{room.relay_path}/sessions")["sessions"]
    return next(each["attention"] for each in listed if each["title"] == name)


def test_hooks_that_race_show_each_ping_once_and_a_long_backlog_in_parts(scout, lead, room):
    window = Window(scout)
    assert '"scout"' in window.open()
    assert (window.after_tool(), attention(room)) == ("", "working")
    pings = [lead.do("post", f"{index} " * 2500, to=["scout"]) for index in range(3)]
    with ThreadPoolExecutor() as pool:
        said = list(pool.map(lambda _: window.after_tool(), range(4)))
    assert sorted(each["entry_id"] for text in said for each in quotes(text)) == ids(pings)
    assert max(map(len, said)) < 10_000
    assert lead.recipients(pings[2]) == {"scout": ("delivered", True)}


def test_a_question_keeps_a_name_once_even_across_sessions_and_a_mere_ping_never(scout, lead, room):
    first, second = Window(scout), Window(scout)
    first.open()
    ping = lead.do("post", to=["scout"])
    assert (first.hook("Stop"), attention(room)) == ("", "away")
    question = lead.do("ask", to=["scout"])
    assert [each["entry_id"] for each in quotes(first.hook("Stop"))] == ids([ping, question])
    assert first.hook("Stop") == first.hook("SessionEnd") == ""
    assert f"You still owe a reply in the Council room, to entry_id {question['entry_id']}." in second.open()
    assert second.hook("Stop") == ""


def test_a_second_window_passes_over_a_name_that_another_machine_has(scout, room):
    Actor(room, "scout-2")
    first, second = Window(scout), Window(scout)
    assert ('"scout"' in first.open(), '"scout-3"' in second.open()) == (True, True)
    second.hook("SessionEnd")
    assert sorted(each["title"] for each in room.sessions()) == ["scout", "scout-2"]


def test_hooks_do_not_bring_back_a_dismissed_name_and_a_new_window_may_borrow_one(scout, room):
    first, second = Window(scout), Window(scout)
    first.open(), second.open()
    room.dismiss("scout-2"), room.dismiss("scout")
    for window in (first, second):
        assert window.after_tool() == window.hook("Stop") == ""
    assert room.sessions() == []
    assert "open a new window" in failure_file(scout.home, "claude").read_text()
    second.hook("SessionEnd")
    scout.text("join", room.id, "--as", "scout")
    Participant.load("scout", home=scout.home).with_key()  # With the join, as `relay connect` does.
    assert '"scout-3"' in Window(scout).open()
    ping = room.standing("lead").ask(scout.id)
    assert [each["entry_id"] for each in quotes(first.hook("Stop"))] == ids([ping])


def test_a_wake_waits_out_a_pause_and_keeps_to_its_budget(scout, lead, room):
    window = Window(scout)
    window.open()
    ping = lead.do("post", to=["scout"])
    room.owner.post(f"{room.relay_path}/pause")
    with window.idle() as waker:
        with pytest.raises(Exception, match="timed out"):
            waker.wait(3)
        room.owner.post(f"{room.relay_path}/resume")
        assert (waker.wait(20), quotes(waker.stderr.read())[0]["entry_id"]) == (2, ping["entry_id"])
    lead.do("post", to=["scout"])
    with window.idle() as waker:
        with pytest.raises(Exception, match="timed out"):
            waker.wait(3)
        assert attention(room) == "away"
        window.hook("SessionEnd")
        assert waker.wait(20) == 0


def send(bridge, message):
    print(json.dumps(message), file=bridge.stdin, flush=True)


def cancellation(number):
    return {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": number}}


def test_a_cancelled_wait_leaves_the_next_ping_unread_and_an_answered_one_stays_read(scout, lead, room):
    window = Window(scout)
    window.open()
    with window.started(window.launch.bridge) as bridge:
        send(bridge, tool_call(1, "wait", seconds=50))
        wait_until(lambda: attention(room) == "listening")
        send(bridge, cancellation(1))
        send(bridge, tool_call(2, "members"))
        assert json.loads(bridge.stdout.readline())["id"] == 2
        ping = lead.do("post", to=["scout"])
        window.has_heard(ping)
        assert [each["entry_id"] for each in quotes(window.after_tool())] == ids([ping])
        window.has_heard()

        lead.do("post", "字" * 4000, to=["scout"])
        send(bridge, tool_call(3, "wait"))
        assert "字" * 4000 in bridge.stdout.readline()
        send(bridge, cancellation(3))
        send(bridge, tool_call(4, "wait", seconds=1))
        assert ids(result_of(json.loads(bridge.stdout.readline()))) == []


@pytest.mark.parametrize("lost", [0, 2])
def test_a_ping_whose_answer_is_lost_is_in_the_next_answer(relay, room, lead, tmp_path, lost):
    with losing_proxy(relay.url, b"Lost once.", b"jsonrpc", withdrawals=lost) as url:
        scout = Colleague(tmp_path / "home", url)
        window = Window(connect(scout, room, "scout", origin=url))
        window.open()
        ping = lead.do("post", "Lost once.", to=["scout"])
        with window.started(window.launch.bridge) as bridge:
            send(bridge, tool_call(1, "wait"))
            assert json.loads(bridge.stdout.readline())["result"]["isError"]
            for number in range(2, 3 + lost):
                send(bridge, tool_call(number, "wait", seconds=0))
                if not (answer := json.loads(bridge.stdout.readline()))["result"].get("isError"):
                    break
            assert ids(result_of(answer)) == ids([ping])


@pytest.mark.parametrize("end", ["stdin", "stdout"])
def test_a_wait_of_an_agent_that_has_died_leaves_the_next_ping_unread(scout, lead, room, end):
    window = Window(scout)
    window.open()
    with window.started(window.launch.bridge) as bridge:
        send(bridge, tool_call(1, "wait", seconds=50))
        wait_until(lambda: attention(room) == "listening")
        getattr(bridge, end).close()
        if end == "stdin":
            bridge.wait(20)  # Until it has seen the end of its input, it would rightly answer.
        ping = lead.do("post", to=["scout"])
        if end == "stdout":
            wait_until(lambda: attention(room) != "listening")
            wait_until(lambda: lead.recipients(ping) == {"scout": ("pending", False)})
        bridge.stdin.close()
        bridge.wait(20)
    assert [each["entry_id"] for each in quotes(window.after_tool())] == ids([ping])


def test_a_hung_relay_is_left_alone_for_a_while_and_then_nothing_is_missing(scratch, database):
    with RelayProcess(scratch, database) as relay:
        room = make_room(relay.api)
        scout = connect(Colleague(scratch / "home", relay.url), room, "scout")
        window = Window(scout)
        place = Place(scout.home, "claude", window.session)
        window.open()
        ping = Actor(room, "lead").do("post", to=["scout"])
        relay.process.send_signal(signal.SIGSTOP)
        try:
            assert window.after_tool() == ""
        finally:
            relay.process.send_signal(signal.SIGCONT)
        # The pause lasts until the next hook has run, however long that takes to start.
        with place.changing() as kept:
            until, kept["quiet_until"] = kept["quiet_until"], kept["quiet_until"] + 100
        assert (window.after_tool(), place.load()["failures"]) == ("", 1)
        with place.changing() as kept:
            kept["quiet_until"] = until
        assert [each["entry_id"] for each in quotes(wait_until(window.after_tool))] == ids([ping])


def test_a_wake_after_an_outage_says_nothing_of_it(scratch, database):
    with RelayProcess(scratch, database) as relay:
        room = make_room(relay.api)
        window = Window(connect(Colleague(scratch / "home", relay.url), room, "scout", wakes_per_hour=1))
        window.open()
        with window.idle() as waker:
            wait_until(lambda: attention(room) == "listening")
            relay.restart()
            ping = Actor(room, "lead").do("post", to=["scout"])
            status, said = waker.wait(30), waker.stderr.read()
    assert (status, quotes(said)[0]["entry_id"]) == (2, ping["entry_id"])
    assert "Trying again" not in said


def test_a_hook_with_nothing_to_say_loads_nothing_heavy(scout):
    window = Window(scout)
    python, *rest = window.launch.hook
    with window.bridged():
        for name in ("PostToolBatch", "UserPromptSubmit"):
            with window.started([python, "-X", "importtime", *rest], window.event(name)) as hook:
                loaded = {line.rpartition("|")[2].strip() for line in hook.stderr}
            assert "relay.agents.event" in loaded
            assert not loaded & {"json", "pathlib", "typing", "socket", "relay.client"}


@pytest.mark.parametrize("agent", TITLES)
def test_what_reads_each_agents_events_loads_nothing_heavy(agent):
    code = f"import sys, relay.agents.{agent}.hooks; print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-Sc", code], cwd=PROJECT, capture_output=True, text=True, check=True
    )
    assert not {"json", "pathlib", "typing", "re"} & set(done.stdout.split())


def test_a_waker_lets_go_in_the_middle_of_its_wait_when_the_window_ends(scout, room):
    window = Window(scout)
    window.open()
    with window.idle() as waker:
        wait_until(lambda: attention(room) == "listening")
        window.hook("SessionEnd")
        assert waker.wait(10) == 0


def test_a_later_waker_ends_the_earlier_and_is_the_one_to_wake(scout, lead, room):
    window = Window(scout)
    window.open()
    with window.idle() as earlier:
        wait_until(lambda: attention(room) == "listening")
        with window.idle() as later:
            assert (earlier.wait(10), earlier.stderr.read()) == (0, "")
            ping = lead.do("post", to=["scout"])
            assert (later.wait(20), quotes(later.stderr.read())[0]["entry_id"]) == (2, ping["entry_id"])


def test_a_ping_starts_no_turn_once_wakes_are_turned_off(scout, lead, room):
    window = Window(scout)
    window.open()
    with window.idle() as waker:
        wait_until(lambda: attention(room) == "listening")
        [setup] = setups.load(scout.home)
        setups.save(scout.home, "claude", Path(setup.folder), setup._replace(wakes_per_hour=0))
        ping = lead.do("post", to=["scout"])
        assert (waker.wait(20), waker.stderr.read()) == (0, "")
    assert [each["entry_id"] for each in quotes(window.hook("UserPromptSubmit"))] == ids([ping])
