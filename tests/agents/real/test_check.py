"""`relay connect --check` fails for each way in which a real agent is deaf, and a worktree hears."""

import json
import sys

import pytest

from relay.client import Participant
from tests.agents.real.steps import Mcp, Say
from tests.agents.real.team import Team
from tests.cli.colleague import link_to

LOCAL, STATE = "project/.claude/settings.local.json", "home/.claude.json"
HOOKS, CONFIG = "project/.codex/hooks.json", "project/.codex/config.toml"
GEMINI = "home/.gemini/settings.json"
MOVED = (sys.executable, "/moved/python")
# A file, what is replaced in it and by what, and what the check must then say.
FAULTS = {
    "claude": [
        (LOCAL, "{", '{"cleanupPeriodDays": "30",', "Mend cleanupPeriodDays: Expected number"),
        (LOCAL, "{", '{"env": {"CLAUDE_CODE_SAFE_MODE": "1"},', "CLAUDE_CODE_SAFE_MODE turns hooks off"),
        (LOCAL, "{", '{"allowedMcpServers": [{"serverName": "docs"}],', "does not start our MCP server"),
        (STATE, *MOVED, "The MCP server cannot start: /moved/python"),
    ],
    "codex": [
        (CONFIG, "mcp_optional", "model_reasoning_summary = 3\nmcp_optional", "cannot load its settings"),
        (CONFIG, "tool_timeout_sec", "enabled = false\ntool_timeout_sec", "The MCP server is turned off"),
        (CONFIG, "tool_timeout_sec", 'disabled_tools = ["reply"]\ntool_timeout_sec', "It may not reply"),
        (CONFIG, "\n[mcp_servers", "\n[features]\nhooks = false\n[mcp_servers", "loads none of our hooks"),
        (HOOKS, "{", "// Mine.\n{", "loads none of our hooks"),
        (HOOKS, *MOVED, "The hook fails"),
    ],
    "gemini": [
        (GEMINI, '"gemini-2.5-pro"', '"gemini-2.5-pro",', "Take out the trailing comma"),
        (GEMINI, "{", "\ufeff{", "has a BOM"),
        (GEMINI, "{", '{"tools": {"core": ["read_file"]},', 'Add "mcp_council_*" to tools.core'),
    ],
}


@pytest.mark.parametrize("agent", FAULTS, indirect=True)
def test_each_fault_is_named_and_no_check_calls_a_model_takes_a_name_or_reads(room, agent, model):
    team = Team(room, agent)
    question, attention = team.ask("Which port?"), team.attention()
    assert team.problems() == ""

    for name, old, new, said in FAULTS[agent.name]:
        sound = (path := agent.folder / name).read_text()
        path.write_text(sound.replace(old, new, -1 if old == MOVED[0] else 1))
        assert said in team.problems()
        path.write_text(sound)

    assert (model.requests, team.attention()) == ([], attention)
    unread = json.loads(agent.command("relay", "wait", "--timeout", "0", "--json").stdout)
    assert [each["entry_id"] for each in unread["entries"]] == [question]


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_connecting_claims_no_success_for_settings_that_the_agent_skips(room, agent):
    Team(room, agent)
    local = agent.folder / LOCAL
    local.write_text(local.read_text().replace("{", '{"cleanupPeriodDays": "30",', 1))
    done = agent.command("relay", "connect", "claude", check=False)
    assert (done.returncode, "is not ready yet" in done.stdout) == (1, True)
    assert f"To do: Claude Code ignores all of {local}" in done.stdout


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_an_agent_that_was_connected_by_a_key_alone_hears_and_replies(room, agent, model):
    lead = Participant.join(link_to(room), "lead", home=agent.folder / "lead")
    agent.command(
        "relay", "connect", "claude", env=agent.environment | {"RELAY_KEY": lead.keys.create("ci").key}
    )
    question = lead.ask("Which port?", "ci").entry_id
    model.script(Mcp("reply", {"reply_to": question, "content": "8080."}), Say("Finished."))

    agent.run("Do the work")

    assert "Which port?" in model.requests[0].text
    assert [(each.author_title, each.content) for each in lead.question(question).answers] == [
        ("ci", "8080.")
    ]


@pytest.mark.parametrize("agent", ["gemini"], indirect=True)
def test_a_path_that_gemini_would_expand_is_named(room, agent):
    agent.environment["RELAY_HOME"] = str(agent.folder / "a$HOME")
    said = agent.command("relay", "connect", "gemini", link_to(room), "--as", "scout", check=False).stdout
    assert "To do: Gemini CLI takes $HOME in" in said


def test_a_new_worktree_hears_or_is_told_how_to(room, agent, model):
    team, main = Team(room, agent), agent.project
    agent.command(
        "git", "-c", "user.name=A", "-c", "user.email=a@b", "commit", "--allow-empty", "-m", "First"
    )
    agent.command("git", "worktree", "add", "../feature")
    agent.project = agent.folder / "feature"
    if agent.name in ("codex", "opencode"):
        assert (
            f"does not read the settings of {main}. Run `relay connect {agent.name}` here" in team.problems()
        )
        team.connect()
    if agent.name == "gemini":
        assert "until it trusts it" in team.problems()
        (agent.home / ".gemini/trustedFolders.json").write_text(
            json.dumps({str(agent.folder): "TRUST_FOLDER"})
        )
    assert team.problems() == ""
    question = team.ask("Which port?")
    model.script(Mcp("reply", {"reply_to": question, "content": "8080."}), Say("Finished."))

    agent.run("Do the work")

    assert (model.saw("Which port?")[0], team.answers(question)) == (model.requests[0], [("scout", "8080.")])
    if agent.name == "codex":
        team.connect("--remove")
        agent.project = main
        assert team.problems() == ""


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
@pytest.mark.parametrize("connected", [".", "web"])
def test_it_hears_in_a_deeper_folder_or_both_commands_say_that_it_does_not(room, agent, model, connected):
    (deeper := agent.project / "web/src").mkdir(parents=True)
    agent.project /= connected
    team, hears = Team(room, agent), connected == "."
    warned = ["folder below" in said for said in (team.connect(), team.connect("--check"))]
    team.ask("Which port?")
    agent.project = deeper

    agent.run("Do the work")

    assert ("Which port?" in model.text, warned) == (hears, [not hears] * 2)
    assert ("Run `relay connect claude` here" in team.problems()) != hears
    if not hears:
        team.connect()
        agent.run("Do the work")
        assert "Which port?" in model.text
