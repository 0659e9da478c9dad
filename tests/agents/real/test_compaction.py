"""Each agent says in its own way that a session was compacted."""

from pathlib import Path

from relay.agents import windows
from tests.agents.real import apis
from tests.agents.real.steps import Say, Shell
from tests.agents.real.team import Team
from tests.support.waiting import wait_until

REMINDER, KEPT = "Your tasks in the Council room", "Before you stop: report on your tasks"
# What to type, and what the screen then says. With None, the window's own file is waited for.
COMPACTING = {
    "claude": ("/compact", "Compacted"),
    "codex": ("/compact", "Context compacted"),
    "copilot": ("/compact", "Compaction completed"),
    "gemini": ("/compress", None),
    "opencode": ("/compact", None),
}


def test_a_task_keeps_an_agent_once_and_a_compaction_brings_it_back_once(room, agent, model, monkeypatch):
    # Gemini CLI keeps a summary only if that is shorter than what the model last counted.
    monkeypatch.setattr(apis, "INPUT", 20_000)
    team = Team(room, agent)
    number = team.lead.tasks.add("Cart API").task_id
    model.script(Shell(f"relay task take {number}"), Say("Finished."), Say("Not yet."), prompt="job one")
    terminal = agent.open()
    terminal.type("job one")
    terminal.wait_for("Not yet.")
    wait_until(lambda: team.attention() == {"scout": "away"}, 90)
    assert (model.saw(KEPT), model.saw(REMINDER)) == (model.requests[-1:], [])

    command, done = COMPACTING[agent.name]
    # OpenCode 2 takes only a summary that has one of its headings.
    model.script(Say("## Objective\nThe cart."), prompt="job one")
    terminal.type(command)
    if done is None:
        home = Path(agent.environment["RELAY_HOME"])
        wait_until(lambda: not windows.every(home)[0]["introduced"], 90)
    else:
        terminal.wait_for(done)
    model.script(Shell("true"), Say("Carrying on."), prompt="job two")
    terminal.type("job two")
    terminal.wait_for("Carrying on.")

    first, second = (each.text for each in model.requests if each.prompted("job two"))
    assert (first.count(REMINDER), second.count(REMINDER)) == (1, 1)
    assert '"title": "Cart API"' in first.partition(REMINDER)[2]
