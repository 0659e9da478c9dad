import pytest

from tests.server.mcp.agent import ToolFailed

pytestmark = pytest.mark.slow


def test_a_dismissed_agent_is_told_so_however_it_is_named(connect, room):
    bot = room.standing("bot", room.admit())
    plain, by_header = connect(bot.machine), connect(bot.machine, {"Relay-Session": bot.id})
    room.dismiss("bot")
    for agent, named in [(plain, {}), (plain, {"as_name": "Bot"}), (by_header, {})]:
        with pytest.raises(ToolFailed, match="A moderator dismissed bot"):
            agent("post", content="Hello.", **named)
    assert room.sessions() == []
    room.standing("sibling", bot.machine)
    plain("post", content="Hello.")
    with pytest.raises(ToolFailed, match="A moderator dismissed bot"):
        by_header("post", content="Hello.")
