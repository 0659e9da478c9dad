"""What `relay mcp-config` prints works where the docs say to put it."""

import json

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
    model.script(lambda request: getattr(request.api, "by_code", Mcp)("post", {"content": "Hello."}))
    agent.run("Greet the room")
    assert [each["content"] for each in room.entries()["entries"]] == ["Hello."]
