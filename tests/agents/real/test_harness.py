"""The drivers and the scripted model work with each pinned agent."""

from relay.agents.adapters import SHELL_VARIABLES
from tests.agents.real.steps import Say, Shell, Subagent, Write


def test_a_headless_agent_follows_the_script_resumes_and_runs_in_a_terminal(agent, model):
    note = agent.project / "note.txt"
    errand = Subagent([Shell("echo errand-$((2 + 3))"), Say("Back from the errand.")])
    model.script(
        Write(note, "forty\n"),
        lambda request: Shell(f"echo {note.read_text().strip()}-$((1 + 1))"),
        Shell(f"printenv {SHELL_VARIABLES[agent.name]} && echo marked-$((3 + 4))"),
        errand,
        Say("All written."),
    )

    run = agent.run("Write the note")

    assert "All written." in run.stdout
    assert "forty-2" in model.text
    assert "marked-7" in model.text and SHELL_VARIABLES[agent.name] not in agent.environment
    assert "Back from the errand." in model.text
    assert [request.prompted(errand.prompt) for request in model.saw("errand-5")] == [True]

    model.script(Say("Here again."), prompt="Carry on")
    agent.run("Carry on", resume=run.session)

    assert model.requests[-1].prompted("Carry on")
    assert "All written." in model.text

    model.script(Say("In a terminal."), prompt="Start anew")
    terminal = agent.open()
    terminal.type("Start anew")
    terminal.wait_for("In a terminal.")
    terminal.quit()
