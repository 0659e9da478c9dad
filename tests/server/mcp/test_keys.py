import pytest

from tests.server.mcp.agent import ToolFailed
from tests.support.builders import make_room
from tests.support.keys import Key
from tests.support.waiting import wait_until


def tools_of(agent):
    return {each.name for each in agent.portal.call(agent.client.list_tools).tools}


def test_only_a_key_that_moderates_is_offered_moderation_and_any_may_redact_its_own(connect, room, author):
    scout, chair = connect(Key(room, "scout")), connect(Key(room, "chair", moderator=True))
    assert tools_of(chair) == tools_of(scout) - {"redact"} | {"moderate"} != tools_of(scout)
    assert "you_moderate" not in scout("members") and chair("members")["you_moderate"]
    own = scout("post", content="A secret.")["entry_id"]
    assert scout("redact", entry_id=own)["redacted"] == own
    with pytest.raises(ToolFailed, match="forbidden"):
        scout("redact", entry_id=author.publish()["entry_id"])
    with pytest.raises(ToolFailed, match="does not moderate"):
        scout("moderate", action="pause")
    assert chair("moderate", action="pause")["paused"]


def test_a_key_has_no_other_name_or_room_of_its_machine(api, connect, room):
    key, other = Key(room, "scout"), room.standing("other")
    elsewhere = make_room(api, "elsewhere", owner=room.owner)
    for headers, arguments in (
        ({}, {"as_name": "other"}),
        ({}, {"as_name": "new"}),
        ({}, {"room": elsewhere.id}),
        ({"Relay-Session": other.id}, {}),
        ({"Relay-Room": elsewhere.id}, {}),
    ):
        with pytest.raises(ToolFailed, match="forbidden: This key"):
            connect(key, headers)("post", content="Mine.", **arguments)
    assert not room.entries()["entries"] and not elsewhere.entries()["entries"]


def test_a_key_is_offered_every_argument_but_the_room_and_the_name(connect, room):
    def arguments(caller):
        agent = connect(caller)
        tools = agent.portal.call(agent.client.list_tools).tools
        return {(each.name, name) for each in tools for name in each.input_schema["properties"]}

    of_key, of_machine = arguments(Key(room, "chair", moderator=True)), arguments(room.owner)
    assert {name for _, name in of_machine - of_key} == {"room", "as_name"}
    assert ("post", "idempotency_key") in of_key


def test_a_wait_ends_with_its_key(connect, room):
    key = Key(room, "scout")
    finish = connect(key).start("wait")
    wait_until(
        lambda: room.owner.get(f"{room.relay_path}/sessions")["sessions"][0]["attention"] == "listening"
    )
    key.revoke()
    with pytest.raises(ToolFailed, match="unauthorized"):
        finish()
