"""`relay review`, with the real agents. Their model is scripted, so it shows the wire, not the quality."""

import json
from contextlib import ExitStack

import pytest

from tests.agents.real.drivers import AGENTS
from tests.agents.real.model import Model
from tests.agents.real.steps import Say, Shell
from tests.agents.real.team import Team
from tests.support.repository import Repository
from tests.support.scratch import scratch_folder


def change(folder):
    repo = Repository(folder).commit({"AGENTS.md": "Money is in cents.\n", "src/pay.py": "net = 1\n"})
    repo.write({"src/pay.py": "net = 1\ntotal = round(round(net))\n"})


def test_with_nothing_set_up_each_installed_agent_gets_the_diff_and_the_conventions():
    with ExitStack() as stack:
        folder = stack.enter_context(scratch_folder())
        agents = [
            stack.enter_context(AGENTS[name](folder, stack.enter_context(Model())))
            for name in ("claude", "codex", "copilot", "gemini", "opencode")
        ]
        first = agents[0]
        for each in agents:
            each.model.script(Say(f"FINDING high src/pay.py:2 Says {each.name}."))
            first.environment = each.environment | first.environment
        first.model.script(Say("## Recommendation\nRound once."))
        change(first.project)
        done = first.command("relay", "review", "--json", cwd=first.project / "src", timeout=380)

        (finding,) = json.loads(done.stdout)["findings"]
        assert sorted(finding["found_by"]) == [each.name for each in agents], done.stderr
        assert finding["place"] == "in_change"
        for each in agents:
            asked = each.model.requests[0]
            assert asked.prompted("total = round(round(net))") and asked.prompted("Money is in cents.")


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
@pytest.mark.parametrize("is_connected", [False, True], ids=["alone", "connected"])
def test_an_agent_can_ask_for_a_review_from_its_own_shell(agent, model, room, is_connected):
    change(agent.project)
    if is_connected:
        Team(room, agent)
    model.script(Shell("relay review"), Say("Done."), prompt="Get a second opinion.")
    model.script(Say("FINDING high src/pay.py:2 It rounds twice."))
    agent.run("Get a second opinion.", timeout=380)
    assert "**high** `src/pay.py:2`, found by " in model.text
    assert len(room.owner.get(f"{room.relay_path}/councils")["entries"]) == is_connected


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_an_agent_that_is_signed_out_is_not_seated_and_that_is_said(agent):
    change(agent.project)
    del agent.environment["ANTHROPIC_API_KEY"]
    done = agent.command("relay", "review", check=False)
    assert done.returncode == 1 and "Claude Code is left out" in done.stderr, done.stderr
    assert "No coding agent is ready" in done.stderr
