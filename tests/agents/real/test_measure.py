"""`relay models --measure`, with a real agent."""

import json

import pytest

from tests.agents.real.steps import Say


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_an_agent_is_measured_away_from_the_project(agent, model):
    (agent.project / "CLAUDE.md").write_text("Always mention zebras.")
    model.script(Say("391"), Say("8174"), Say("5"))
    [row] = json.loads(agent.command("relay", "models", "--measure", agent.name, "--json").stdout)
    assert (row["kind"], row["ready"], row["passed"]) == ("agent", True, 2)
    assert row["seconds"] > 0 and row["version"][0].isdigit()
    assert not model.saw("zebras") and not model.saw(str(agent.project))
