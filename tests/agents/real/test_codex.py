"""What is particular to Codex: trust, its sandbox, and a daemon that outlives its terminals."""

import pytest

from relay.agents.hook_text import WAKE
from tests.agents.real.moderator import let_moderate
from tests.agents.real.steps import Mcp, Say, Shell
from tests.agents.real.team import Team
from tests.support.waiting import wait_until

pytestmark = pytest.mark.parametrize("agent", ["codex"], indirect=True)


@pytest.fixture
def settings(agent):
    """Codex's own settings, moved to where only CODEX_HOME leads."""
    moved = (agent.home / ".codex").rename(agent.home / "my codex")
    agent.environment["CODEX_HOME"] = str(moved)
    return moved / "config.toml"


def test_the_check_says_what_to_trust_and_then_a_sandboxed_run_replies_but_cannot_moderate(
    room, agent, model, settings
):
    untouched = settings.read_text()
    team = Team(room, agent, "--wake")
    trusting = settings.read_text()

    settings.write_text(untouched.partition("[projects")[0])
    assert f"Codex does not trust {agent.project} yet" in team.connect("--check", check=False)
    settings.write_text(untouched)
    assert "To do: Codex does not trust 7 of our hooks yet" in team.connect()
    assert settings.read_text() == untouched
    settings.write_text(trusting)
    assert "FAIL" not in team.connect("--check")

    let_moderate(team)
    long = "Ünïcödé 語" * 410  # Nearly all that a hook gives of one entry.
    question = team.ask(long)
    model.script(
        Mcp("read", {"entry_id": question}),
        Mcp("reply", {"reply_to": question, "content": "From the sandbox."}),
        Mcp("moderate", {"action": "pause"}),
    )
    agent.command("codex", "exec", "--sandbox", "read-only", "Do the work")

    assert long in model.requests[0].text
    assert model.requests[1].text.count(long) == 2
    assert team.answers(question) == [("scout", "From the sandbox.")]
    assert "interactive approval is unavailable" in model.text
    assert team.attention() == {"scout": "away"}

    team.ask("Not for one on call?")
    agent.environment["COUNCIL_ON_CALL"] = "1"
    agent.run("Answer on call")
    assert "Council room" not in model.text
    assert not [name for name in model.requests[-1].tools if "council" in name]


def test_a_terminal_is_woken_while_it_is_open_and_gives_up_its_name_when_it_closes(
    room, far, agent, model, settings
):
    team = Team(room, agent, "--wake", far=far)

    def prompt(terminal, words):
        model.script(Say(f"Did {words}."), prompt=words)
        terminal.type(words)
        terminal.wait_for(f"Did {words}.")
        return model.text

    def settles(**attention):
        # Short of the minute after which the daemon itself would end a session.
        wait_until(lambda: team.attention() == {k.replace("_", "-"): v for k, v in attention.items()}, 40)

    first, second = agent.open(), agent.open()
    assert 'You are "scout"' in prompt(first, "job one")
    assert 'You are "scout-2"' in prompt(second, "job two")
    settles(scout="listening", scout_2="listening")

    asked = []
    model.script(
        lambda request: Shell(f"relay reply {wait_until(lambda: asked)[0]} 'By shell.'"),
        Say("Answered."),
        prompt="job two",
    )
    asked.append(team.ask("Are you awake?", "scout-2"))
    second.wait_for("Answered.")
    woken = model.saw("Are you awake?")[0]
    assert woken.prompted(WAKE)
    assert woken.prompted("job two")
    assert not woken.prompted("Are you awake?")
    assert team.answers(asked[0]) == [("scout-2", "By shell.")]

    first.quit()
    settles(scout="away", scout_2="listening")
    team.ask("For whoever comes next?")
    assert "To do" not in team.connect("--no-wake")
    third = agent.open()
    told = prompt(third, "job three")
    assert 'You are "scout"' in told
    assert "For whoever comes next?" in told
    assert len(model.saw("job one")) == 1

    # It is kept for the question, and takes no command until that turn is over too.
    third.wait_for("The script is over.")
    wait_until(lambda: team.attention()["scout"] == "away" and "to interrupt" not in third.screen, 60)
    third.type("/new")
    third.wait_for("Where should the new conversation run?")
    third.press("Enter")
    wait_until(lambda: "Where should" not in third.screen, 60)
    assert 'You are "scout"' in prompt(third, "job four")

    prompt(second, "job five")
    settles(scout="away", scout_2="away")
    unanswered = team.ask("Too late?", "scout-2")
    second.quit()
    settles(scout="away")
    assert "its session ended" in team.declines(unanswered)[0]
