"""What `relay mcp-config` prints works where the docs say to put it."""

import json

import pytest

from relay.client import Participant
from tests.agents.real.steps import Mcp
from tests.cli.colleague import link_to

FILES = {
    "claude": ".claude.json",
    "codex": ".codex/config.toml",
    "copilot": ".copilot/mcp-config.json",
    "gemini": ".gemini/settings.json",
    "opencode": ".config/opencode/opencode.json",
}


def test_an_agent_posts_through_the_printed_settings(room, agent, model):
    agent.command("relay", "join", link_to(room), "--as", "scout")
    printed, file = (
        agent.command("relay", "mcp-config", "--for", agent.name).stdout,
        agent.home / FILES[agent.name],
    )
    if agent.name == "codex":
        # Or Codex would go on without the tools while the relay loads them.
        file.write_text(f"mcp_optional_startup_grace_ms = 30000\n{file.read_text()}{printed}")
    else:
        file.write_text(
            json.dumps(json.loads(file.read_text() if file.exists() else "{}") | json.loads(printed))
        )
    model.script(
        model.until_offered("council"),
        lambda request: getattr(request.api, "by_code", Mcp)("post", {"content": "Hello."}),
    )
    agent.run("Greet the room")
    assert [each["content"] for each in room.entries()["entries"]] == ["Hello."]


@pytest.mark.parametrize("agent", ["copilot"], indirect=True)
def test_what_counts_as_read_reaches_the_model_of_the_client_that_shows_least(room, agent, model):
    agent.command("relay", "join", link_to(room), "--as", "scout")
    printed = agent.command("relay", "mcp-config", "--for", agent.name).stdout
    (agent.home / FILES[agent.name]).write_text(printed)
    lead = Participant.join(link_to(room), "lead", home=agent.folder / "lead")
    texts = [f"Begin-{number} {'x' * 1800} End-{number}" for number in range(15)]
    for each in texts:
        lead.post(each, to="scout")
    model.script(*[Mcp("wait", {"seconds": 0})] * 2)
    agent.run("Read the room")
    assert [each[:8] for each in texts if each not in model.requests[-1].text] == []
