"""The bridge listens, so that hooks need no network."""

import json
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from relay.agents.adapters import CHECK_VARIABLE
from tests.agents.connect.test_hooks import attention, send
from tests.agents.connect.window import Window, connect, quotes
from tests.cli.colleague import Colleague
from tests.server.mcp.raw import result_of, tool_call
from tests.support.builders import ids
from tests.support.far_proxy import FarProxy
from tests.support.participants import Actor
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow


@pytest.fixture
def far(relay, tmp_path, monkeypatch):
    with FarProxy(relay.url, tmp_path, round_trip=0) as proxy:
        monkeypatch.setenv("SSL_CERT_FILE", str(proxy.authority))
        yield proxy


@pytest.fixture
def scout(far, room, tmp_path):
    scout = connect(Colleague(tmp_path / "home", far.url), room, "scout", 12, origin=far.url)
    far.round_trip = 0.4
    return scout


@pytest.fixture
def window(scout):
    return Window(scout)


@pytest.fixture
def lead(room):
    return Actor(room, "lead")


def test_a_hook_shows_a_ping_with_no_network_and_the_next_session_does_not_repeat_it(
    far, scout, window, lead
):
    with window.bridged():
        ping = lead.do("post", to=["scout"])
        window.has_heard(ping)
        assert lead.recipients(ping) == {"scout": ("pending", False)}
        far.go_silent()
        assert ids(quotes(window.after_tool())) == ids([ping])
        assert window.after_tool() == window.hook("SessionEnd") == ""
    far.come_back()
    assert quotes(Window(scout).open()) == []
    assert lead.recipients(ping) == {"scout": ("delivered", True)}


def test_what_was_redacted_answered_or_read_meanwhile_is_not_shown(room, scout, window, lead):
    with window.bridged() as bridge:
        secret, question = lead.do("post", "A secret.", to=["scout"]), lead.do("ask", to=["scout"])
        window.has_heard(secret, question)
        lead.machine.post(f"{room.relay_path}/entries/{secret['entry_id']}/redact")
        scout.text("reply", question["entry_id"], "From elsewhere.")
        window.has_news(lambda news: "A secret." not in str(news) and not news["owed"])
        said = window.after_tool()
        assert ("A secret." in said, question["entry_id"] in ids(quotes(said))) == (False, False)
        window.has_heard()

        ping = lead.do("post", to=["scout"])
        window.has_heard(ping)
        behind, acted = window.place.news_file.read_bytes(), window.place.acted_at()
        send(bridge, tool_call(1, "wait"))
        assert ids(result_of(json.loads(bridge.stdout.readline()))) == ids([ping])
        # As if the tool's answer had overtaken the news.
        bridge.send_signal(signal.SIGSTOP)
        window.place.news_file.write_bytes(behind)
        assert window.place.acted_at() > acted
        with ThreadPoolExecutor(1) as thread:
            said = thread.submit(window.after_tool)
            # The call has only just ended, however long the hook takes to start.
            wait_until(lambda: window.place.note_call() or said.done(), 60)
        assert said.result() == ""


def test_the_room_sees_a_window_work_wait_rest_and_listen(room, window, lead):
    def shows(expected):
        wait_until(lambda: attention(room) == expected)

    with window.bridged() as bridge:
        shows("working")
        send(bridge, tool_call(1, "ask", content="Well?", to=["lead"], wait_seconds=50))
        shows("listening")
        lead.reply(lead.unread(scope="owed")["entries"][0])
        bridge.stdout.readline()
        window.after_tool()
        shows("working")
        assert window.hook("Stop") == ""
        shows("away")
        with window.idle():
            shows("listening")
        shows("away")
        window.hook("UserPromptSubmit")
        shows("working")


def test_hearing_comes_back_after_a_silent_network_and_after_a_sleep_in_which_the_name_lapsed(
    far, room, window, lead, clock
):
    with window.bridged() as bridge:
        far.go_silent()
        far.come_back()
        ping = lead.do("post", to=["scout"])
        window.has_heard(ping, timeout=60)
        assert ids(quotes(window.after_tool())) == ids([ping])
        window.has_heard()

        bridge.send_signal(signal.SIGSTOP)
        far.go_silent()
        clock.advance(8 * 86_400)
        assert room.sessions() == []
        wait_until(lambda: window.place.news() is None)
        far.come_back()
        bridge.send_signal(signal.SIGCONT)
        wait_until(room.sessions)
        lead.machine.post(f"{room.relay_path}/participants", {"name": "lead", "session_id": lead.id})
        window.has_heard(ping := lead.do("post", to=["scout"]))
        assert ids(quotes(window.after_tool())) == ids([ping])


def test_the_bridge_answers_a_hook_that_starts_no_process(window, lead):
    def hook(**more):
        send(bridge, tool_call(1, "hook", **json.loads(window.event("PostToolBatch")) | more))
        return json.loads(bridge.stdout.readline())["result"]["content"][0]["text"]

    with window.bridged() as bridge:
        window.has_heard(ping := lead.do("post", to=["scout"]))
        assert hook(agent_id="a subagent") == hook(session_id=None) == ""
        said = json.loads(hook(agent_id=""))["hookSpecificOutput"]["additionalContext"]
        assert (ids(quotes(said)), hook()) == (ids([ping]), "")


def test_a_bridge_that_starts_after_the_first_prompt_ends_the_sparing_of_a_far_relay(window, lead):
    window.open()
    assert window.place.load()["quiet_until"]
    with window.started(window.launch.bridge):
        window.has_heard(ping := lead.do("post", to=["scout"]))
        with window.place.changing() as kept:
            kept["quiet_until"] = time.time() + 100
        window.place.note_call()
        assert ids(quotes(window.after_tool())) == ids([ping])


def test_when_the_bridge_is_killed_hooks_ask_for_themselves(window, lead):
    with window.bridged() as bridge:
        bridge.kill()
        ping = lead.do("post", to=["scout"])
        assert ids(quotes(wait_until(window.after_tool, 40))) == ids([ping])
    assert lead.recipients(ping) == {"scout": ("delivered", True)}


def test_a_check_reaches_the_relay_from_the_hook_and_the_bridge_and_marks_nothing(
    far, window, lead, monkeypatch
):
    def answers():
        with window.started(window.launch.hook, "{}") as hook, window.started(window.launch.bridge) as bridge:
            send(bridge, {"jsonrpc": "2.0", "id": 1, "method": "relay/check"})
            return json.loads(hook.stdout.read()), json.loads(bridge.stdout.readline())

    monkeypatch.setenv(CHECK_VARIABLE, "1")
    ping = lead.do("post", to=["scout"])
    assert answers() == ({"ok": True}, {"jsonrpc": "2.0", "id": 1, "result": {}})
    assert lead.recipients(ping) == {"scout": ("pending", False)}
    far.go_silent()
    hook, bridge = answers()
    assert hook == {"ok": False, "cause": bridge["error"]["message"]}
    assert "did not answer" in hook["cause"]
