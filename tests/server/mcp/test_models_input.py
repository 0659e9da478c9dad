"""What models really send, and what they have been shown."""

import pytest

from tests.server.mcp.agent import ToolFailed
from tests.support.builders import ids
from tests.support.participants import Actor


@pytest.fixture
def bot(room):
    return Actor(room, "bot")


@pytest.fixture
def agent(connect, bot):
    return connect(bot.machine)


def test_numbers_truths_and_lists_may_come_as_text_and_none_as_zero(agent, author, room):
    first = author.publish("404 on login")["entry_id"]
    clean = agent("read", limit=5)
    assert ids(clean) == [first]
    for none in (0, "0", "", "null", None):
        assert agent("read", limit="5", before=none, thread_id=none, entry_id=none, room="") == clean
    for number in (str(first), f" #{first} ", float(first), f"{first}.0"):
        assert ids(agent("read", entry_id=number)) == [first]
    assert ids(agent("search", q=404, before=0, kind="", author="", limit=0)) == [first]
    for to in ("author", '["author"]', ["author", ""]):
        sent = agent("post", content=7, to=to, thread_id=0, title="", after=0, kind="Complain", as_name="")
        assert (sent["to"], room.entry(sent["entry_id"])["content"]) == (["laptop/author"], "7")
    for to in ("", "[]", 0, "none"):
        assert "to" not in agent("post", content="\x1b[32mok\x1b[0m", to=to)
    room.standing("other")
    for sealed, meant in (("true", True), ("False", None), (0, None), ("", True)):
        round = agent(
            "open_round", content="Q", members="all", sealed=sealed, max_words=0, deadline_seconds="60"
        )
        assert round.get("sealed") is meant
    with pytest.raises(ToolFailed, match="argument reply_to"):
        agent("reply", reply_to=True, content="Yes.")


def test_wait_gives_each_ping_once_and_what_any_client_showed_is_read_in_all(agent, author, bot):
    pings = [author.publish(ping=[bot.id]) for _ in range(23)]
    bot.mark(pings[0])
    given = [ids(agent("wait", seconds=0, after=0)) for _ in range(3)]
    assert given == [ids(pings[1:21]), ids(pings[21:]), []]
    remark = author.publish()
    agent("read", limit=1)
    assert bot.unread_ids() == []
    assert ids(agent("wait", seconds=0, everything=True, after=pings[-1]["entry_id"])) == ids([remark])


def test_reading_under_one_name_marks_nothing_for_the_default_name(connect, author, bot):
    agent = connect(bot.machine, {"Relay-Session": bot.id})
    agent("wait", as_name="second", seconds=0)
    remark = author.publish()
    assert ids(agent("read", as_name="second")) == ids([remark])
    assert ids(agent("wait", as_name="second", everything=True, seconds=0)) == []
    assert ids(agent("wait", everything=True, seconds=0)) == ids([remark])


def test_a_name_that_is_older_than_markers_is_not_given_the_whole_log(agent, author, bot, relay):
    old = author.publish()["entry_id"]
    relay.database.execute("UPDATE markers SET began_after = $1 WHERE session_id = $2", old, bot.id)
    new = author.publish()
    assert [ids(agent("wait", everything=True, seconds=0)) for _ in range(2)] == [ids([new]), []]


def test_a_model_is_told_who_is_away_and_can_decline(agent, connect, room):
    other = connect(Actor(room, "ann").machine)
    asked = agent("ask", content="May I merge?", to="ann")
    ((name, away),) = asked["will_not_hear_until_back"].items()
    assert {each["name"]: each["attention"] for each in agent("members")["members"]}[name] == away
    assert away.startswith("away since 20")
    other("reply", reply_to=asked["entry_id"], content="Not mine.", decline=True)
    (told,) = agent("wait", seconds=0)["entries"]
    assert told["content"] == f"No answer to #{asked['entry_id']}: Not mine."
