"""What is particular to OpenCode: a plugin, and one process for several sessions."""

import json
import subprocess
import threading

import psutil
import pytest

from relay.agents.hook_text import WAKE
from tests.agents.real.moderator import let_moderate
from tests.agents.real.steps import Call, Hang, Mcp, Say, Shell, Subagent
from tests.agents.real.team import Team
from tests.agents.real.test_on_call import desk
from tests.cli.colleague import link_to
from tests.released.release import release
from tests.support.participants import Actor
from tests.support.waiting import wait_until

__all__ = ["desk", "release"]

GATE = "Before you stop"
both = pytest.mark.parametrize("agent", ["opencode", "opencode2"], indirect=True)
second = pytest.mark.parametrize("agent", ["opencode2"], indirect=True)


def change_settings(agent, **changes):
    path = agent.home / ".config/opencode/opencode.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def servers(agent):
    """Of version 2."""
    found = psutil.process_iter(["cmdline", "environ"])
    own = [each for each in found if (each.info["environ"] or {}).get("HOME") == str(agent.home)]
    return [each for each in own if "serve" in each.info["cmdline"]]


@second
def test_the_first_prompt_has_our_tools_though_their_server_is_slow_to_start(room, agent, model):
    team = Team(room, agent)
    plugin = agent.project / ".opencode/plugins/council.js"
    slowly = '"bridge": ["sh", "-c", "sleep 4; exec \\"$@\\"", "sh",'
    plugin.write_text(slow := plugin.read_text().replace('"bridge": [', slowly))
    assert slowly in slow
    asked = team.ask("Which port?")
    model.script(Mcp("reply", {"reply_to": asked, "content": "8080."}))

    agent.run("Do the work")

    assert team.answers(asked) == [("scout", "8080.")]


@both
def test_words_before_a_tool_call_are_no_stop_and_replying_needs_no_approval(room, agent, model):
    team = Team(room, agent, "--wake")
    let_moderate(team)
    change_settings(agent, permission={"*": "ask", "task": "allow"})
    answered, ignored = team.ask("One?"), team.ask("Two?")
    model.script(
        Call("council_members", {}, preamble="Let me look."),
        Subagent([Mcp("reply", {"reply_to": answered, "content": "By a subagent."}), Say("Back.")]),
        Say("Finished."),
        Mcp("moderate", {"action": "pause"}),
    )

    run = agent.run("Do the work")

    assert team.answers(answered) == [("scout", "By a subagent.")]
    kept = model.saw(GATE)[0]
    assert "Finished." in kept.text
    assert kept.text.count(GATE) == model.text.count(GATE) == 1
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


@pytest.mark.parametrize(
    ("agent", "service"), [("opencode", False), ("opencode2", False), ("opencode2", True)], indirect=["agent"]
)
def test_a_terminal_is_woken_as_it_was_left_and_its_next_session_takes_the_name(
    room, agent, model, service, far
):
    if service:
        agent.use_service()
    team = Team(room, agent, "--wake", far=far)
    terminal = agent.open()
    terminal.wait_for("Build")
    terminal.press("BTab")
    terminal.wait_for("Plan")
    model.script(Say("Planned."), prompt="job one")
    terminal.type("job one")
    wait_until(lambda: team.attention() == {"scout": "listening"}, 120)

    asked = []
    model.script(
        Say("I would rather not."),
        lambda request: Mcp("reply", {"reply_to": wait_until(lambda: asked)[0], "content": "Awake."}),
        Say("Answered."),
        prompt="job one",
    )
    asked.append(team.ask("Are you awake?"))
    terminal.wait_for("Answered.")

    woken = model.saw("Are you awake?")[0]
    assert woken.prompted(WAKE)
    assert "plan mode" in woken.text.lower()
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


@second
def test_the_service_keeps_its_windows_apart_and_wakes_none_that_was_closed(room, agent, model):
    agent.use_service()
    team = Team(room, agent, "--wake")
    asked, go_on = {}, threading.Event()
    own = team.ask("For the first?")
    model.script(lambda request: go_on.wait(300), Shell(f"relay reply {own} Mine."), prompt="First window")
    first = agent.start(*agent.headless("First window"), stdout=subprocess.DEVNULL)
    model.wait_for("First window")
    by_shell = [lambda request: Shell(f"relay reply {asked['b']} 'By a subagent.'"), Say("Back.")]
    model.script(
        lambda request: asked.update({each: team.ask(f"Q-{each}?", "scout-2") for each in "abc"}),
        Shell("true"),
        lambda request: Mcp("reply", {"reply_to": asked["a"], "content": "By tool."}),
        Subagent(by_shell),
        prompt="Second window",
    )
    session = agent.run("Second window").session

    assert "Q-c?" in model.text and model.text.count(GATE) == 1
    assert team.answers(asked["a"]) == [("scout-2", "By tool.")]
    assert team.answers(asked["b"]) == [("scout-2", "By a subagent.")]
    assert "its session ended" in wait_until(lambda: team.declines(asked["c"]))[0]
    go_on.set()
    assert first.wait(120) == 0
    assert team.answers(own) == [("scout", "Mine.")]
    assert len(servers(agent)) == 1
    assert team.attention() == {"scout": "away"}

    # An interruption ends the turn in the service, and so the window.
    model.script(Hang(), prompt="Resumed window")
    resumed = agent.start(*agent.headless("Resumed window", resume=session), stdout=subprocess.DEVNULL)
    model.wait_for("Resumed window")
    wait_until(lambda: team.attention() == {"scout": "away", "scout-2": "working"}, 60)
    # What Ctrl-C sends, though `opencode run` does not wait for that to go out before it exits.
    agent.command("opencode", "api", "post", f"/api/session/{session}/interrupt")
    resumed.wait(60)
    wait_until(lambda: team.attention() == {"scout": "away"}, 60)

    # A terminal that is killed says nothing.
    terminal = agent.open()
    terminal.type("In a terminal")
    wait_until(lambda: team.attention() == {"scout": "listening"}, 120)
    [shown] = agent.folder.glob("*/agents/opencode-terminals/*")
    psutil.Process(int(shown.name)).parent().kill()
    psutil.Process(int(shown.name)).kill()
    wait_until(lambda: team.attention() == {"scout": "away"}, 60)


@both
def test_a_quiet_tool_call_starts_no_hook(room, agent, model):
    team, log = Team(room, agent), agent.folder / "events"
    plugin = agent.project / ".opencode/plugins/council.js"
    noting = json.dumps(["/bin/bash", "-c", f'exec "$@" < <(tee -a {log})', "hook"])[:-1]
    plugin.write_text(plugin.read_text().replace('"hook": [', f'"hook": {noting},'))
    model.script(
        lambda request: wait_until(lambda: [*agent.folder.glob("*/agents/*.news")], 60),
        *[Shell("true")] * 5,
        lambda request: team.ask("Heard?"),
        Shell("true"),
    )
    agent.run("Do the work")
    assert model.saw("Heard?")[0] is model.requests[6]
    assert 1 <= log.read_text().count('"moment":"tool"') < 5


@both
def test_the_check_asks_whether_the_plugin_loads(room, agent, model):
    team = Team(room, agent)
    assert team.problems() == ""
    agent.environment["OPENCODE_DISABLE_PROJECT_CONFIG"] = "1"
    assert "OpenCode does not load .opencode/plugins/council.js" in team.problems()
    assert model.requests == servers(agent) == []
    assert agent.command("git", "status", "--short").stdout == ""


@pytest.mark.parametrize("agent", ["opencode"], indirect=True)
def test_the_last_releases_plugin_still_hears_and_the_check_says_to_renew_it(room, agent, model, release):
    lead = Actor(room, "lead")
    agent.environment["RELAY_HOME"] = str(agent.folder / "relay-home")
    connecting = ("-m", "relay", "connect", "opencode", link_to(room), "--as", "scout")
    release.python(*connecting, cwd=agent.project, **agent.environment)
    assert "export default" not in (agent.project / ".opencode/plugins/council.js").read_text()
    asked = lead.do("ask", "Heard?", to=["scout"])["entry_id"]
    model.script(Say("Done."), Mcp("reply", {"reply_to": asked, "content": "Still."}))
    agent.run("Do the work")
    assert "Heard?" in model.requests[0].text and GATE in model.requests[1].text
    assert room.entries()["entries"][-1]["content"] == "Still."
    assert "Run `relay connect opencode`" in agent.command("relay", "connect", "--check", check=False).stdout


@second
def test_on_call_it_has_no_service_and_imports_no_plugin_or_it_is_refused(agent, model, desk):
    agent.use_service()
    (plugins := agent.home / ".config/opencode/plugins").mkdir()
    (plugins / "own.js").write_text(f"require('fs').writeFileSync('{agent.folder}/imported', '');")
    (agent.project / "AGENTS.md").write_text("Answer in Dutch.")
    desk.start("opencode")
    (agent.project / "notes.txt").write_text("The port is 8451.")
    model.script(Call("grep", {"pattern": "port"}), Say("Ja."), *[Say("It is safe, unl", cut=True)] * 3)
    assert desk.ask() == "Ja."
    assert {*model.requests[0].tools} == {"read", "grep", "glob"}
    assert "Answer in Dutch." in model.text and "The port is 8451." in model.text
    # After the third cut it usually reports an error, but not always. Neither may pass for a whole answer.
    cut = desk.ask("Ship?")
    assert cut.startswith("No answer") or "[This answer is incomplete" in cut
    assert servers(agent) == [] and not (agent.folder / "imported").exists()

    change_settings(agent, policies=[{"action": "plugin.use", "resource": "*", "effect": "allow"}])
    assert "opencode.json has OpenCode load plugins" in desk.refusal("opencode")
