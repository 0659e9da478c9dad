"""`relay council --with`, with the real agents as members."""

import json
import os
import re
import signal
import subprocess
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest

from tests.agents.real.drivers import AGENTS
from tests.agents.real.model import Model
from tests.agents.real.permissive import allow_everything
from tests.agents.real.steps import Hang, Say, Shell
from tests.agents.real.test_on_call import desk, reading
from tests.cli.colleague import link_to
from tests.support.builders import make_room
from tests.support.councils import step
from tests.support.project import PROJECT
from tests.support.scratch import scratch_folder
from tests.support.server import RelayProcess
from tests.support.waiting import wait_until

__all__ = ["desk"]


def test_the_readmes_council_gives_a_newcomer_with_nothing_set_up_a_brief_from_three_vendors():
    example = re.search(
        "^relay council .* --with claude --with .*", (PROJECT / "README.md").read_text(), re.M
    )[0]
    with ExitStack() as stack:
        folder = stack.enter_context(scratch_folder())
        claude, codex, copilot = [
            stack.enter_context(AGENTS[name](folder, stack.enter_context(Model())))
            for name in ("claude", "codex", "copilot")
        ]
        # No agent has been opened in this folder, so none trusts it.
        (claude.home / ".claude.json").unlink()
        (claude.home / ".copilot/config.json").unlink()
        settings = claude.home / ".codex/config.toml"
        settings.write_text(settings.read_text().partition("[projects.")[0])
        (claude.project / "0007.sql").write_text("LOCK TABLE orders;\n")
        claude.model.script(
            Say("Safe, says one."),
            reading(claude, "0007.sql"),
            Say("Draft: run it."),
            Say("Run at night."),
        )
        codex.model.script(Shell("touch by-codex"), Say("Unsafe, says two."))
        copilot.model.script(Say("Unsure, says three."), Say("1. It takes a lock."))
        claude.environment = codex.environment | copilot.environment | claude.environment
        done = claude.command("sh", "-c", f"exec {example}", timeout=380)

        result = json.loads(claude.command("relay", "councils", "L1", "--json").stdout)
        assert (result["outcome"], len(result["steps"])) == ("complete", 4), done.stderr
        assert done.stdout == result["brief"]
        assert "Run at night." in done.stdout.split("## Recommendation")[1].split("## Dissent")[0]
        assert "Still thinking: copilot" in done.stderr
        assert not any(codex.model.saw(f"says {other}") for other in ("one", "three"))
        assert codex.model.saw("Read-only file system")
        assert claude.model.saw("LOCK TABLE orders;")
        critique = copilot.model.requests[-1]
        assert all(each in critique.text for each in ("says one", "says two", "Draft: run it."))
        assert "Work on the question by yourself" not in critique.text
        assert sorted(each.name for each in claude.project.iterdir()) == [".git", "0007.sql"]
        assert "no room" in claude.command("relay", "rounds", check=False).stderr


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_ctrl_c_cancels_the_council_and_dismisses_its_agents(agent, model, room):
    room.standing("claude")
    agent.command("relay", "join", link_to(room), "--as", "lead")
    model.script(Hang(), Hang())
    seats = ("--with", "claude", "--with", "claude", "--critic", "claude")
    with agent.start("relay", "council", "Why?", *seats, stderr=subprocess.PIPE) as convening:
        wait_until(lambda: len(model.requests) == 2, 120)
        started = psutil.Process(convening.pid).children(recursive=True)
        convening.send_signal(signal.SIGINT)
        told = convening.communicate(timeout=30)[1]
    assert convening.returncode == 130 and "as claude-2" in told and "is cancelled" in told
    assert "Traceback" not in told
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in psutil.wait_procs(started, timeout=10)[1])
    assert list(agent.home.rglob("on-call/*")) == []
    present = room.owner.get(f"{room.relay_path}/sessions")["sessions"]
    assert sorted(each["title"] for each in present) == ["claude", "lead"]
    (council,) = room.owner.get(f"{room.relay_path}/councils")["entries"]
    roles = room.owner.get(f"{room.relay_path}/councils/{council['council_id']}")["participants"]
    assert council["cancelled"] and [each["title"] for each in roles if "critic" in each["roles"]] == [
        "claude-2"
    ]


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_ctrl_c_on_a_throwaway_relay_prints_what_was_said(agent, model):
    model.script(Say("The one proposal."), Hang())
    command = ("relay", "council", "Why?", "--with", "claude", "--with", "claude")
    with agent.start(*command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True) as job:
        assert any("1 of 2 answered" in line for line in job.stderr)
        os.killpg(job.pid, signal.SIGINT)  # As a terminal does.
        printed, told = job.communicate(timeout=30)
    assert job.returncode == 130 and told.startswith("relay: The council is cancelled.\nSaved as L1.")
    assert len(told.splitlines()) == 2
    assert "was **cancelled**" in printed and "The one proposal." in printed
    assert agent.command("relay", "councils", "L1").stdout == printed
    assert "| cancelled |" in agent.command("relay", "councils").stdout


def is_answered_in_full(review):
    """It was given no diff, so its outcome is partial all the same."""
    steps = re.findall(r"^(\w+)\.1: complete$", review.stderr, re.MULTILINE)
    return {*steps} == {"find", "merge"} and "is **partial**" in review.stdout


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_a_room_whose_relay_is_down_is_done_without_unless_it_is_named(agent, scratch, database):
    with RelayProcess(scratch, database) as relay:
        room = make_room(relay.api)
        agent.command("relay", "join", link_to(room), "--as", "lead")
    command = ("relay", "council", "Why?", "--with", "claude", "--with", "claude", "--agenda", "review")
    assert "Cannot reach" in agent.command(*command, "--room", room.id, check=False).stderr
    done = agent.command(*command)
    assert "cannot be reached" in done.stderr and is_answered_in_full(done)


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_why_an_agent_failed_outlasts_the_throwaway_relay(agent):
    del agent.environment["ANTHROPIC_API_KEY"]
    done = agent.command("relay", "council", "Why?", "--with", "claude", "--with", "claude")
    kept = [Path(each) for each in re.findall(r" See (.+)", done.stderr)]
    assert sorted(each.name for each in kept) == ["claude-2.failure.txt", "claude.failure.txt"]
    assert all("/login" in each.read_text() and each.stat().st_mode & 0o077 == 0 for each in kept)
    assert done.stderr.count("it is not signed in.") == 2 and "login" in done.stderr
    assert "login" not in done.stdout


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_a_responder_that_may_write_does_so_only_when_it_reexecutes(agent, model, desk):
    allow_everything(agent)
    desk.start("claude", "--allow-writes")
    desk.start("--", "echo", "Fine.", name="other")
    for name, answer in (("first", "REVISIT: Think."), ("second", "REEXECUTE: Do it."), ("third", "Done.")):
        model.script(Shell(f"touch run-{name}"), Say(answer))
    steps = step("build", "chair", may=["reexecute"], budget=2)
    council = desk.lead.councils.open("Build it.", ["oncall", "other"], agenda=steps, wait=300)
    assert [each.revision for each in council.steps] == [1, 2, 3]
    assert {each.name for each in agent.project.glob("run-*")} == {"run-first", "run-third"}


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
@pytest.mark.parametrize("by_key", [False, True], ids=["machine", "key"])
def test_a_killed_council_is_rejoined_by_the_same_seats(agent, model, room, by_key):
    agent.command("relay", "join", link_to(room), "--as", "lead")
    if by_key:
        agent.environment["RELAY_KEY"] = agent.command("relay", "key", "create", "--as", "lead").stdout
        agent.environment["RELAY_HOME"] = str(agent.folder / "job")
    model.script(Hang(), Hang())
    command = ("relay", "council", "Why?", "--with", "claude", "--with", "claude", "--agenda", "review")
    with agent.start(*command) as convening:
        wait_until(lambda: len(model.requests) == 2, 120)
        convening.kill()
    assert is_answered_in_full(agent.command(*command))
    assert len(room.owner.get(f"{room.relay_path}/councils")["entries"]) == 1
    assert [each["title"] for each in room.owner.get(f"{room.relay_path}/sessions")["sessions"]] == ["lead"]
