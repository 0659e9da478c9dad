"""What crosses a listener's work: a cancelled hook, a window's end, a new key, a proxy."""

import json
import select
import socket
import socketserver
import threading
import time
from contextlib import suppress
from urllib.parse import urlsplit

import pytest

from relay.agents import listener, state_files, window_names, windows
from relay.client import Participant
from tests.agents.connect.test_hooks import attention, cancellation, send
from tests.agents.connect.window import Window, connect, quotes
from tests.cli.colleague import Colleague
from tests.server.mcp.raw import result_of, tool_call
from tests.support.builders import ids
from tests.support.participants import Actor
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow


@pytest.fixture
def scout(relay, room, tmp_path):
    return connect(Colleague(tmp_path / "home", relay.url), room, "scout")


@pytest.fixture
def lead(room):
    return Actor(room, "lead")


def test_a_hook_that_the_agent_has_cancelled_marks_nothing(scout, lead):
    window = Window(scout)
    with window.bridged() as bridge:
        window.has_heard(ping := lead.do("post", to=["scout"]))
        with state_files.locked(scout.home):
            send(bridge, tool_call(1, "hook", **json.loads(window.event("PostToolBatch"))))
            send(bridge, cancellation(1))
            send(bridge, {"jsonrpc": "2.0", "id": 2, "method": "ping"})
            assert json.loads(bridge.stdout.readline())["id"] == 2
        time.sleep(0.5)
        assert ids(quotes(window.after_tool())) == ids([ping])


@pytest.mark.parametrize("way", ["tool", "command"])
def test_a_windows_own_call_does_not_repeat_what_the_relay_has_yet_to_hear_was_shown(scout, lead, way):
    window = Window(scout)
    window.open()
    shown, new = lead.do("post", "Shown.", to=["scout"]), lead.do("post", "New.", to=["scout"])
    # Its listener is held up.
    with listener.FileLock(window.place.listener_lock):
        with window.place.changing() as kept:
            kept["shown"] = kept["unsent"] = ids([shown])
        if way == "tool":
            with window.started(window.launch.bridge) as bridge:
                send(bridge, tool_call(1, "wait"))
                assert ids(result_of(json.loads(bridge.stdout.readline()))) == ids([new])
        else:
            with scout.started("wait") as command:
                said = command.communicate()[0]
            assert ("Shown." in said, "New." in said) == (False, True)


def test_no_message_stays_on_disk_after_a_window_whose_bridge_was_killed(scout, lead):
    window = Window(scout)
    with window.bridged():
        window.has_heard(lead.do("post", "A secret.", to=["scout"]))
    window.hook("SessionEnd")
    assert [each.name for each in scout.home.glob("agents/*") if "A secret." in each.read_text()] == []


def test_a_second_window_hears_again_when_the_setup_gets_a_new_key_and_its_end_is_no_failure(scout, lead):
    first, second = Window(scout), Window(scout)
    first.open()
    with second.bridged() as bridge:
        before = second.place.load()["session_id"]
        own = Participant.load("scout", home=scout.home)
        own.keys.revoke(own.state.agent_keys[own.session_id].key_id)
        own.with_key()
        wait_until(lambda: second.place.load()["session_id"] not in ("", before), 60)
        second.has_heard(lead.do("post", to=["scout-2"]))

        (failure := windows.failure_file(scout.home, "claude")).unlink(missing_ok=True)
        second.hook("SessionEnd")
        bridge.stdin.close()
        bridge.wait(20)
    assert not failure.exists()


def test_behind_a_proxy_that_holds_no_wait_it_asks_once_a_second(relay, room, tmp_path):
    target, asked = urlsplit(relay.url), []

    class Forwarder(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError), socket.create_connection((target.hostname, target.port)) as far:
                other = {far: self.request, self.request: far}
                while data := (source := select.select(other, [], [])[0][0]).recv(65536):
                    asked.extend([time.monotonic()] * data.count(b"/news"))
                    other[source].sendall(data.replace(b"Prefer:", b"Dropped:"))

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Forwarder) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=[0.05], daemon=True).start()
        url = f"http://127.0.0.1:{proxy.server_address[1]}"
        try:
            with Window(connect(Colleague(tmp_path / "home", url), room, "scout", origin=url)).bridged():
                wait_until(lambda: len(asked) >= 5)
        finally:
            proxy.shutdown()
    assert asked[4] - asked[0] > 2


def test_an_idle_bridge_does_not_keep_reading_the_windows_of_the_past(tmp_path, monkeypatch):
    state_files.folder(tmp_path).mkdir()
    readings, now = [], [time.time()]

    class Ticks:
        """An hour, in steps of ten seconds."""

        left = 360

        def is_set(self):
            return not self.left

        def wait(self, seconds):
            self.left, now[0] = self.left - 1, now[0] + 10

    monkeypatch.setattr(windows, "every", lambda home: readings.append(home) or [])
    monkeypatch.setattr(
        listener, "time", type("Clock", (), dict.fromkeys(["time", "monotonic"], lambda: now[0]))
    )
    listener.listen_for_windows(tmp_path, "claude", Ticks())
    assert len(readings) in (1, 2)


def test_a_listener_does_not_contradict_the_hook_of_the_first_prompt(scout, room):
    window = Window(scout)
    window.hook("SessionStart")
    # That hook has reached the relay, and has yet to note it in the window's files.
    window_names.check_in(window.place, window.place.load(), "working")
    with window.started(window.launch.bridge):
        window.has_news(lambda news: True)
        time.sleep(1)
        assert attention(room) == "working"
