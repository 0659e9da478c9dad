"""`/mcp`: its tools through the official client, and its door through plain HTTP."""

import time

import pytest

from tests.server.mcp.agent import ToolFailed
from tests.server.route_table import MACHINE
from tests.server.world import CALLERS, World
from tests.support.api import assert_refused, client
from tests.support.builders import ids, make_room, new_id, new_secret
from tests.support.server import RelayProcess
from tests.support.workers import bearer

PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
WEEK = 7 * 24 * 3600


@pytest.fixture
def bot(room):
    return room.standing("bot", room.admit())


@pytest.fixture
def agent(connect, bot):
    return connect(bot.machine)


def send(caller, message=PING, method="POST", path="/mcp", headers=None):
    headers = (bearer(caller.token) if caller.token else {}) | (headers or {})
    return client().request(method, caller.api.url + path, json=message, headers=headers)


def settle():
    time.sleep(0.2)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_client_of_either_era_gets_the_tools_and_the_warning_and_can_post(connect, room, bot, mode):
    agent = connect(bot.machine, mode=mode)
    tools = agent.portal.call(agent.client.list_tools).tools
    assert {"members", "threads", "read", "search", "post", "ask", "reply", "wait"} <= {t.name for t in tools}
    assert "grant no permission" in agent.client.instructions
    entry = room.entry(agent("post", content="Zażółć 🐢", title=None)["entry_id"])
    assert (entry["content"], entry["author_session_id"]) == ("Zażółć 🐢", bot.id)


def test_a_question_wakes_a_wait_and_stays_owed_until_the_reply(agent, room, author, bot):
    waiting = agent.start("wait", seconds=60)
    settle()
    author.publish("Not for the bot.")
    question = author.ask(bot)
    heard = waiting()
    assert [(e["author"], e["content"]) for e in heard["entries"]] == [("laptop/author", "May I merge?")]
    assert room.states(question) == {bot.id: "delivered"}
    assert agent("threads")["threads"][0]["owed"] == [{"by": "desktop/bot", "entry_id": question["entry_id"]}]
    assert "call read" in heard.pop("again")
    assert agent("wait", seconds=0, **heard["next"]) == heard | {"entries": []}
    assert heard["you_owe"] == [question["entry_id"]]

    assert agent("reply", reply_to=question["entry_id"], content="Yes.")["to"] == ["laptop/author"]
    assert room.states(question) == {bot.id: "replied"}
    assert "you_owe" not in agent("wait", seconds=0)


def test_ask_waits_until_each_has_answered_or_left(agent, author, reviewer):
    asking = agent.start("ask", content="Ship?", to=["AUTHOR", "desktop/reviewer"], wait_seconds=60)
    query = {"params": {"session_id": author.id}, "headers": {"Prefer": "wait=14"}}
    (question,) = author.machine.call("GET", f"{author.room.path}/pending", **query)
    reviewer.drop()
    settle()
    author.publish("Ship.", reply_to=question["entry_id"])
    result = asking()
    assert result["asked"] == {"replied": ["laptop/author"], "unavailable": ["desktop/reviewer"]}
    assert [answer["content"] for answer in result["answers"]] == ["Ship."]


def test_a_wait_for_everything_passes_over_the_callers_own_entries(agent, author):
    author.publish("Old.")
    cursor = agent("wait", everything=True, seconds=0)["next"]
    waiting = agent.start("wait", seconds=60, **cursor)
    agent("post", content="Mine.")
    settle()
    author.publish("Theirs.")
    assert [entry["content"] for entry in waiting()["entries"]] == ["Theirs."]


def test_the_cursors_page_through_the_log_the_threads_and_a_search(agent, author):
    written = [author.publish(f"Fix parse_header, try {n}.")["entry_id"] for n in range(3)]
    latest = agent("read", limit=2)
    assert ids(agent("read", **latest["earlier"])) + ids(latest) == written
    found = agent("search", q="parse_header", limit=2)
    assert ids(found) + ids(agent("search", q="parse_header", **found["next"])) == written[::-1]
    older = agent("threads", **agent("threads", limit=2)["next"])
    assert [thread["thread_id"] for thread in older["threads"]] == written[:1]

    long = author.publish("word " * 2000, thread_id=written[0])
    (cut,) = agent("read", **latest["next"])["entries"]
    assert (len(cut["content"]), "cut" in cut) == (4000, True)
    assert agent("read", entry_id=long["entry_id"])["entries"][0]["content"] == long["content"]
    assert ids(agent("read", thread_id=written[0])) == [written[0], long["entry_id"]]


def test_a_guarded_post_is_refused_until_the_news_is_read_and_a_retry_is_stored_once(agent, room, author):
    cursor = agent("read")["next"]
    news = author.publish()
    with pytest.raises(ToolFailed, match=f"^conflict: Entry {news['entry_id']} is newer"):
        agent("post", content="Mine.", **cursor)
    post = {"content": "Mine.", "idempotency_key": "once"} | agent("read", **cursor)["next"]
    assert agent("post", **post) == agent("post", **post)
    assert len(ids(room.entries())) == 2


def test_a_bare_bearer_is_asked_for_a_name_and_a_room_only_when_they_are_unclear(connect, api, room):
    machine = room.admit()
    agent = connect(machine)
    with pytest.raises(ToolFailed, match=r"no name in the room yet\. Give as_name"):
        agent("post", content="Hello.")
    for racing in [agent.start("post", content="Hello.", as_name="Scout") for _ in range(4)]:
        racing()
    agent("post", content="Again.")
    assert [(m["name"], m["state"]) for m in agent("members")["members"]] == [("desktop/Scout", "standing")]
    agent("wait", as_name="tester", seconds=0)
    with pytest.raises(ToolFailed, match="one of Scout, tester"):
        agent("post", content="Who?")

    other = make_room(api, "Design")
    other.admit(machine)
    with pytest.raises(ToolFailed, match=rf"review \({room.id}\), Design \({other.id}\)"):
        agent("read")
    assert (len(ids(agent("read", room=room.id))), ids(agent("read", room="design"))) == (5, [])
    with pytest.raises(ToolFailed, match=r"^forbidden"):
        agent("read", room=make_room(api).id)


def test_the_headers_are_defaults_and_cannot_name_the_session_of_another(connect, api, room, bot):
    room.standing("second", bot.machine)
    other = make_room(api, "Design")
    elsewhere = other.standing("bot", other.admit(bot.machine))
    agent = connect(bot.machine, {"Relay-Room": room.id, "Relay-Session": bot.id})
    assert room.entry(agent("post", content="Here.")["entry_id"])["author_session_id"] == bot.id
    there = agent("post", content="There.", room="Design")
    assert other.entry(there["entry_id"])["author_session_id"] == elsewhere.id

    room.standing("boss")
    for session_id in (bot.id, new_id(), "nonsense"):
        with pytest.raises(ToolFailed, match="Relay-Session header names none"):
            connect(room.owner, {"Relay-Session": session_id})("post", content="Forged.")
    with pytest.raises(ToolFailed, match=r"^conflict: Another participant"):
        connect(room.owner)("post", content="Forged.", as_name="bot")


def test_a_lapsed_participant_is_renewed_with_its_inbox(agent, room, author, bot, clock):
    question = author.ask(bot)
    clock.advance(WEEK + 1)
    assert room.sessions() == []
    assert ids(agent("wait", seconds=0)) == [question["entry_id"]]
    assert [member["session_id"] for member in agent("members")["members"]] == [bot.id]


@pytest.mark.parametrize(("tool", "arguments"), [("read", {}), ("wait", {"seconds": 0})])
def test_a_name_that_only_reads_or_waits_is_renewed_after_an_hour(agent, room, bot, clock, tool, arguments):
    clock.advance(3700)
    agent(tool, **arguments)
    clock.advance(WEEK - 1800)
    assert [session["session_id"] for session in room.sessions()] == [bot.id]


@pytest.mark.parametrize("tool", ["post", "ask"])
def test_a_retry_gives_the_stored_entry_after_a_recipient_has_left(agent, room, author, tool):
    guest = room.standing("guest", room.admit())
    message = {"content": "Ship?", "to": ["guest", "author"], "idempotency_key": "once"}
    stored = agent(tool, **message)["entry_id"]
    with pytest.raises(ToolFailed, match=r"^conflict"):
        agent(tool, **message | {"to": ["author"]})
    room.remove(guest.machine)
    assert agent(tool, **message)["entry_id"] == stored
    room.standing("guest")
    assert agent(tool, **message)["entry_id"] == stored
    with pytest.raises(ToolFailed, match=r"^conflict"):
        agent(tool, **message | {"content": "Wait?"})
    assert ids(room.entries()) == [stored]


def test_a_wait_after_an_ask_keeps_earlier_pings(agent, author, bot):
    earlier = author.publish(ping=[bot.id])
    answer = author.publish("Ship.", reply_to=agent("ask", content="Ship?", to=["author"])["entry_id"])
    assert ids(agent("wait", seconds=0)) == [earlier["entry_id"], answer["entry_id"]]


def test_bad_arguments_are_tool_errors_that_name_the_cause(agent, room, author):
    mistakes = [
        ("post", {}, "invalid_request: argument content: Field required"),
        ("post", {"content": "x" * 65_537}, "The limit is 65,536"),
        ("post", {"content": "Hi", "thread": 1}, "argument thread: unknown field"),
        ("post", {"content": "Hi", "as_name": "Moderator"}, "reserved"),
        ("ask", {"content": "Hi", "to": ["nobody"]}, "invalid_recipient: .*Choose from laptop/author"),
        ("reply", {"content": "Hi", "reply_to": 2**53 - 1}, "not_found"),
        ("read", {"limit": "five"}, "argument limit"),
        ("search", {"q": "x" * 501}, "argument q"),
        ("wait", {"seconds": 61}, "argument seconds"),
        ("shout", {}, "No such tool"),
    ]
    for tool, arguments, cause in mistakes:
        with pytest.raises(ToolFailed, match=cause):
            agent(tool, **arguments)
    assert ids(room.entries()) == []


def test_removal_ends_a_wait(agent, room, bot):
    waiting = agent.start("wait", seconds=60)
    settle()
    room.remove(bot.machine)
    with pytest.raises(ToolFailed, match=r"^forbidden"):
        waiting()


def test_only_a_machine_gets_in(api):
    world = World(api)
    given = {kind: getattr(world, kind).request("POST", "/mcp", json=PING).status_code for kind in CALLERS}
    assert given == {kind: MACHINE.status(kind) for kind in CALLERS}


def test_any_host_and_a_trailing_slash_work_and_the_body_limit_holds(room):
    answer = send(room.owner, path="/mcp/", headers={"Host": "relay.example.com"})
    assert answer.json() == {"jsonrpc": "2.0", "id": 1, "result": {}}
    assert [send(room.owner, None, method).status_code for method in ("GET", "DELETE")] == [405, 405]
    assert_refused(send(room.owner, PING | {"params": {"x": "x" * 300_000}}), 413, "too_large")
    assert_refused(send(room.owner, [PING]), 400, "invalid_request")
    assert_refused(send(room.owner, PING | {"id": 10**30}), 400, "invalid_request")


@pytest.mark.slow
def test_waits_hold_no_connection_nor_a_stop_the_rate_is_limited_and_the_log_has_no_content(
    scratch, database, connect
):
    settings = {"RELAY_DATABASE_CONNECTIONS": 1, "RELAY_RATE_LIMIT": 10, "RELAY_LOG_LEVEL": "debug"}
    with RelayProcess(scratch, database, **settings) as relay:
        room, private = make_room(relay.api, members=2), new_secret()
        agent, hasty = connect(room.members[0]), room.members[1]
        waits = [agent.start("wait", as_name="bot", seconds=60) for _ in range(5)]
        agent("post", content=private, as_name="bot")
        for mistake in (
            {"id": 1, "method": private},
            {"method": private},
            {"id": [private], "result": private},
            {"method": "notifications/cancelled", "params": {"requestId": [private]}},
            {"id": 1, "method": "tools/call", "params": {"name": [private]}},
            {"id": 1, "method": "tools/call", "params": {"name": private}},
            {"id": 1, "method": "tools/call", "params": {"name": "post", "arguments": {"to": private}}},
        ):
            assert send(hasty, {"jsonrpc": "2.0"} | mistake).status_code in (200, 202, 400)
        assert any(send(hasty).status_code == 429 for _ in range(500))
        assert relay.stop() == 0
        assert [ids(wait()) for wait in waits] == [[]] * 5
    assert "serve_mcp" in relay.output()
    assert [secret for secret in (private, hasty.token) if secret in relay.output()] == []
