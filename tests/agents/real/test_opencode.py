"""What is particular to OpenCode: a plugin, and one process for several sessions."""

import json

import pytest

from relay.agents.hook_text import WAKE
from tests.agents.real.steps import Call, Mcp, Say, Subagent
from tests.agents.real.team import Team
from tests.support.waiting import wait_until

pytestmark = pytest.mark.parametrize("agent", ["opencode"], indirect=True)
GATE = "Before you stop"


def test_words_before_a_tool_call_are_no_stop_and_replying_needs_no_approval(room, agent, model):
    team = Team(room, agent, "--wake")
    settings = agent.home / ".config/opencode/opencode.json"
    settings.write_text(
        json.dumps(json.loads(settings.read_text()) | {"permission": {"*": "ask", "task": "allow"}})
    )
    answered, ignored = team.ask("One?"), team.ask("Two?")
    model.script(
        Call("council_members", {}, preamble="Let me look."),
        Subagent([Mcp("reply", {"reply_to": answered, "content": "By a subagent."}), Say("Back.")]),
        Say("Finished."),
        Mcp("moderate", {"action": "pause"}),
    )

    run = agent.run("Do the work")

    assert team.answers(answered) == [("scout", "By a subagent.")]
    [kept] = model.saw(GATE)
    assert "Finished." in kept.text
    assert kept.text.count(GATE) == 1
    assert f"to entry_id {ignored}. " in kept.text
    assert "council_session" not in kept.text
    assert all(each["content"] for each in kept.body["messages"] if each["role"] == "user")
    assert "permission requested: council_moderate" in run.stdout + run.stderr
    assert team.attention() == {"scout": "away"}

    agent.environment["COUNCIL_ON_CALL"] = "1"
    agent.run("Answer on call")
    assert "Council room" not in model.text
    assert not [name for name in model.requests[-1].tools if "council" in name]

    team.connect("--remove")
    assert not (agent.project / ".opencode/plugins").exists()


def test_a_terminal_is_woken_as_it_was_left_and_its_next_session_takes_the_name(room, agent, model):
    team = Team(room, agent, "--wake")
    terminal = agent.open("--agent", "plan")
    model.script(Say("Planned."), prompt="job one")
    terminal.type("job one")
    wait_until(lambda: team.attention() == {"scout": "listening"}, 120)

    asked = []
    model.script(
        Say("I would rather not."),
        lambda request: Mcp("reply", {"reply_to": asked[0], "content": "Awake."}),
        Say("Answered."),
        prompt="job one",
    )
    asked.append(team.ask("Are you awake?"))
    terminal.wait_for("Answered.")

    woken = model.saw("Are you awake?")[0]
    assert woken.prompted(WAKE)
    assert "Plan mode" in woken.text
    assert "from plan to build" not in model.text
    assert model.text.count(GATE) == 1
    assert team.answers(asked[0]) == [("scout", "Awake.")]

    wait_until(lambda: team.attention() == {"scout": "listening"}, 60)
    terminal.type("/new")
    wait_until(lambda: "Answered." not in terminal.screen, 60)
    terminal.type("job two")
    assert 'You are "scout"' in model.wait_for("job two").text
    wait_until(lambda: team.attention() == {"scout": "listening"}, 60)
    team.ask("Which of you?")
    assert model.wait_for("Which of you?").prompted("job two")

    wait_until(lambda: model.saw(GATE)[-1].prompted("job two"), 60)
    wait_until(lambda: team.attention() == {"scout": "listening"}, 60)
    terminal.quit()
    wait_until(lambda: team.attention() == {"scout": "away"}, 30)
