import pytest

from relay.agents import notices
from tests.agents.connect.window import Window, connect
from tests.cli.colleague import Colleague

pytestmark = pytest.mark.slow


def test_a_notice_is_said_once_after_a_tool_call_and_holds_up_no_stop(relay, room, tmp_path):
    window = Window(connect(Colleague(tmp_path / "home", relay.url), room, "scout"))
    with window.bridged():
        for key in "abc":
            notices.add(window.place, key, key * 1500)
        notices.withdraw(window.place, ["c"])
        assert window.hook("Stop") == ""
        assert window.after_tool() == "a" * 1500
        notices.add(window.place, "a", "Again.")
        assert [window.after_tool(), window.after_tool()] == ["b" * 1500, ""]
        notices.withdraw(window.place, ["a"])
        notices.add(window.place, "a", "Anew.")
        assert window.after_tool() == "Anew."
