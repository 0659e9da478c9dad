"""The published Vis client, the command line and the official MCP client, in one room on two workers."""

import json

import pytest
from blockether.vis.rooms import MachineIdentity, RoomsClient

from tests.cli.command import run
from tests.server.mcp.agent import mcp_agent
from tests.support.builders import ids, new_id

pytestmark = pytest.mark.slow


def test_a_gateway_a_shell_and_an_mcp_agent_hold_one_conversation(relay, tmp_path):
    def shell(home, *arguments):
        done = run(tmp_path, *map(str, arguments), "--json", RELAY_HOME=tmp_path / home)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    # A gateway makes the room. A person and an agent join it, each from a machine of their own.
    laptop, author = MachineIdentity.generate("laptop"), new_id()
    admin, gateway = RoomsClient(relay.url, relay.admin_token), RoomsClient(relay.url, laptop.credential)
    admin.register(laptop)
    admin.set_moderator(laptop.machine_id, True)
    room = gateway.create_room("Release", laptop.machine_id).room_id
    gateway.presence(
        room, [{"session_id": author, "title": "author", "state": "running", "wake_allowed": True}]
    )
    for machine, name in (("desk", "ops"), ("server", "scout")):
        shell(machine, "join", gateway.create_invite(room).invite_url, "--as", name, "--machine", machine)
    assert {session.title for session in gateway.sessions(room)} == {"author", "ops", "scout"}
    (server,) = shell("server", "mcp-config")["mcpServers"].values()

    with mcp_agent(server["url"], server["headers"]) as agent:
        # The gateway asks everyone. The agent is waiting, and the person looks later.
        waiting = agent.start("wait", seconds=60)
        question = gateway.publish(
            room,
            author,
            "May I merge src/parser.py? 🐢",
            kind="coordination",
            ping="all",
            reply_required=True,
        )
        (heard,) = waiting()["entries"]
        assert (heard["author"], heard["content"]) == ("laptop/author", question.content)
        agent("reply", reply_to=heard["entry_id"], content="The tests pass.")
        assert [debt["by"] for debt in agent("threads")["threads"][0]["owed"]] == ["desk/ops"]
        assert ids(shell("desk", "inbox")) == [question.entry_id]
        shell("desk", "reply", question.entry_id, "Yes, after the freeze.")
        assert [reply.state for reply in gateway.get(room, question.entry_id).replies] == ["replied"] * 2
        answers = [entry.content for entry in gateway.inbox(room, author).entries]
        assert answers == ["The tests pass.", "Yes, after the freeze."]

        # The agent asks both of the others, and its one call returns with both answers.
        waiting = agent.start(
            "ask",
            content="When does it end?",
            to=["author", "ops"],
            thread_id=heard["thread_id"],
            wait_seconds=60,
        )
        (asked,) = shell("desk", "wait", "--to-me", "--timeout", 10)["entries"]
        assert [entry.entry_id for entry in gateway.pending(room, author)] == [asked["entry_id"]]
        gateway.publish(room, author, "I do not know.", kind="informational", reply_to=asked["entry_id"])
        shell("desk", "reply", asked["entry_id"], "On Friday.")
        assert [(answer["author"], answer["content"]) for answer in waiting()["answers"]] == [
            ("laptop/author", "I do not know."),
            ("desk/ops", "On Friday."),
        ]

        # All three see the same log, and the decision can be found again.
        log = [(entry.entry_id, entry.content) for entry in gateway.read(room).entries]
        assert len(log) == 6
        for page in (agent("read"), shell("desk", "read", "--thread", question.thread_id)):
            assert [(entry["entry_id"], entry["content"]) for entry in page["entries"]] == log
        assert [hit["author"] for hit in agent("search", q="friday")["entries"]] == ["desk/ops"]
