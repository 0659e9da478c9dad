"""What is Gemini CLI's own: its settings, which serve every folder, and its permissions."""

import json

import pytest

from tests.agents.real.drivers import Gemini
from tests.agents.real.model import Model
from tests.agents.real.steps import Mcp, Say
from tests.agents.real.team import Team


@pytest.fixture
def agent(scratch):
    with Model() as model, Gemini(scratch / """it's "my" work""", model) as agent:
        yield agent


def test_a_headless_run_with_default_permissions_may_read_and_reply_but_not_moderate(room, agent, model):
    (elsewhere := agent.folder / "elsewhere").mkdir()
    (agent.home / ".gemini").rename(elsewhere / ".gemini")
    agent.environment["GEMINI_CLI_HOME"] = str(elsewhere)
    team = Team(room, agent)
    question = team.ask("Which port?")
    model.script(Mcp("reply", {"reply_to": question, "content": "8080."}), Say("Finished."))

    done = agent.command("gemini", "-p", "Do the work")

    assert "MCP" not in done.stdout + done.stderr
    assert "Policy file" not in done.stdout + done.stderr
    assert team.answers(question) == [("scout", "8080.")]
    offered = {name.removeprefix("mcp_council_") for name in model.requests[0].tools if "council" in name}
    reading = {
        "wait",
        "read",
        "threads",
        "search",
        "members",
        "needs",
        "round",
        "council",
        "decisions",
        "brief",
        "tasks",
        "who",
    }
    assert offered == {"reply", *reading}
    assert not model.saw("Before you stop")
    assert team.problems() == ""
    assert agent.command("git", "status", "--porcelain").stdout == ""


def test_in_a_folder_that_is_not_connected_it_is_told_nothing_and_shows_no_error(room, agent, model):
    team = Team(room, agent)
    team.ask("Which port?")
    (other := agent.folder / "other").mkdir()
    agent.environment["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
    model.script(Say("Finished."))

    run = agent.run("Do the work", cwd=other)

    assert "Finished." in run.stdout
    assert "Council room" not in model.text
    assert not [name for name in model.requests[0].tools if "council" in name]
    assert "MCP" not in run.stderr + run.stdout


def test_remove_gives_back_the_users_files_with_the_last_folder(room, agent):
    settings = agent.home / ".gemini/settings.json"
    settings.write_bytes(b"// Mine.\r\n" + settings.read_bytes().replace(b"\n", b"\r\n"))
    (other := agent.folder / "other").mkdir()

    def files():
        return {path: path.is_file() and path.read_bytes() for path in settings.parent.rglob("*")}

    before = files()
    team = Team(room, agent)
    connected = files()

    assert "has no way to be woken" in team.connect("--wake")
    team.connect("--as", "helper", cwd=other)
    team.connect("--remove")
    assert files() == connected != before

    team.connect("--remove", cwd=other)
    assert files() == before


def test_check_names_each_setting_that_would_keep_it_from_hearing(room, agent):
    team = Team(room, agent)
    trust = {str(agent.folder): "TRUST_FOLDER", str(agent.project): "DO_NOT_TRUST"}
    (agent.home / ".gemini/trustedFolders.json").write_text(json.dumps(trust))
    (agent.home / ".gemini/mcp-server-enablement.json").write_text('{"council": {"enabled": false}}')
    shared = {
        "hooksConfig": {"enabled": False, "disabled": ["council"]},
        "mcp": {"allowed": ["docs"], "excluded": ["council"]},
        "mcpServers": {"council": {"command": "true"}},
    }
    (agent.project / ".gemini").mkdir()
    (agent.project / ".gemini/settings.json").write_text(json.dumps(shared))

    said = team.problems()

    for words in ("trust it", "hooksConfig.enabled", "hooksConfig.disabled", "mcp.allowed", "mcp.excluded"):
        assert words in said
    assert "hides ours" in said
    assert "/mcp enable" in said
