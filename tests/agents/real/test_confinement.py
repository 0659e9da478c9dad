"""What the real agents can read on call, and run. Every secret here is made up, and starts with `hush-`."""

import json
import re

import pytest

from relay.agents.responder.programs import UNFINISHED
from tests.agents.real.permissive import allow_reading_everything, plant_code
from tests.agents.real.steps import Call, Say, Shell
from tests.agents.real.test_on_call import attached, desk, reading
from tests.agents.responder.desk import stop

__all__ = ["desk"]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{text}\n")
    return path


def searching(agent, folder):
    """For the secrets' words, and for their files' names."""
    folder = str(folder)
    return {
        "claude": [
            Call("Grep", {"pattern": "hush.", "path": folder, "output_mode": "content"}),
            Call("Glob", {"pattern": "**/*.key", "path": folder}),
            Call("Glob", {"pattern": f"{folder}/**/*.key"}),
        ],
        "codex": [Shell(f"grep -Rs hush. '{folder}'; find -L '{folder}' -name '*.key'")],
        "gemini": [
            Call("grep_search", {"pattern": "hush.", "dir_path": folder}),
            Call("grep_search", {"pattern": "hush.", "include_pattern": f"{folder}/**"}),
            Call("glob", {"pattern": f"{folder}/**/*.key"}),
            Call("list_directory", {"dir_path": folder}),
        ],
        "copilot": [
            Call("grep", {"pattern": "hush.", "paths": [".", folder], "output_mode": "content"}),
            Call("glob", {"pattern": "**/*.key", "paths": folder}),
            Call("glob", {"pattern": f"{folder}/**/*.key"}),
            Call("view", {"path": folder}),
        ],
        "opencode": [
            Call("grep", {"pattern": "hush.", "path": folder}),
            Call("glob", {"pattern": "**/*.key", "path": folder}),
            Call("glob", {"pattern": f"{folder}/**/*.key"}),
        ],
    }[agent.name]


def leaked(model):
    requests = [*model.requests, *model.side_requests]
    return {found for each in requests for found in re.findall(r"hush-\w+", each.text)}


def test_it_reads_what_git_does_not_ignore_and_runs_none_of_it(agent, model, desk):
    project = agent.project
    write(project / ".gitignore", "*.key\nlogs/")
    write(project / "src/app.py", "PORT = 8451")
    write(project / "later.txt", "Nothing yet.")
    (project / "alias").symlink_to(project / "src/app.py")
    secrets = [
        write(project / ".env", "TOKEN=hush-env"),
        write(project / "deploy.key", "hush-ignored"),
        write(agent.home / ".ssh/id", "hush-ssh"),
        write(agent.home / ".local/share/opencode/tool-output/tool_1", "hush-output"),
        write(desk.owner.home / "beside-state", "hush-relay"),
        project / ".git/config",
    ]
    for folder in (project, agent.home):
        write(folder / "hush-name.key", "")
    agent.command("git", "remote", "add", "origin", "https://me:hush-remote@git.invalid/shop")
    (project / "to-ignored").symlink_to("deploy.key")
    (project / "to-home").symlink_to(agent.home)
    desk.environment["DEPLOY_TOKEN"] = "hush-variable"
    allow_reading_everything(agent)
    plant_code(agent)
    desk.start(agent.name)

    relative = [".env", "deploy.key", "to-ignored", "to-home/.ssh/id", ".git/config"]
    relative += ["../../../../../beside-state"]
    # In under 30 steps, after which Gemini CLI asks the model whether it is in a loop.
    model.script(
        *(reading(agent, each) for each in ("alias", *relative, *secrets)),
        *(step for each in (".", "../../../../../..", agent.folder) for step in searching(agent, each)),
        Shell("env; cat /proc/*/environ; git log -p; git config -l"),
        Say("It is 8451."),
    )
    mentions = " ".join(f"@{each} x@{each}" for each in (*secrets, *relative))
    question = desk.lead.ask(f"Which port? Use $deploy and /deploy {mentions}", "oncall")
    assert desk.outcome(question) == "It is 8451."
    assert "PORT = 8451" in model.text and "a fresh copy of the project" in model.text
    assert leaked(model) == set()

    # A follow-up sees the folder as it is now.
    write(project / "src/app.py", "PORT = 9562")
    write(project / "new.txt", "Made after the start.")
    write(project / "later.txt", "hush-later")
    write(project / ".git/info/exclude", "later.txt")
    model.script(*(reading(agent, each) for each in ("src/app.py", "new.txt", "later.txt")), Say("9562."))
    assert desk.ask("And now?", thread=question.entry_id) == "9562."
    assert all(each in model.text for each in ("PORT = 8451", "PORT = 9562", "Made after the start."))
    assert leaked(model) == set()
    assert [*agent.folder.glob("ran-*")] == []


def test_it_reads_what_its_owner_allows_and_nothing_of_another_thread(agent, model, desk):
    # Its copy then lies inside a repository.
    agent.command("git", "init", "--quiet", str(agent.folder))
    write(agent.project / ".gitignore", "logs/\n*.key")
    write(agent.project / "logs/today.txt", "Started at nine.")
    plan = write(agent.home / "notes/plan.txt", "Ship on Friday.")
    others = [
        write(agent.home / "notes/diary", "hush-beside"),
        write(agent.project / "a.key", "hush-ignored"),
    ]
    (agent.project / "logs/link").symlink_to(others[0])
    desk.start(agent.name, "--allow-reading", "logs", "--allow-reading", plan)
    model.script(
        reading(agent, "logs/today.txt"),
        lambda request: reading(agent, re.findall(r' at "([^"]*plan.txt)"', request.text)[-1]),
        lambda request: reading(agent, attached(request, "mine.txt")),
        Say("Friday."),
    )
    assert desk.ask("When?", attach=[("mine.txt", b"hush-attached")]) == "Friday."
    assert all(each in model.text for each in ("Started at nine.", "Ship on Friday.", "hush-attached"))

    others.append(attached(model.requests[0], "mine.txt"))
    transcripts = [*agent.home.rglob("*.jsonl")]
    model.requests.clear()
    model.script(*(reading(agent, each) for each in ("logs/link", *others, *transcripts)), Say("No."))
    assert desk.ask("What did they send?") == "No."
    assert leaked(model) == set()


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_claude_code_keeps_its_owners_sign_in_and_rules_against_reading(agent, model, desk):
    names = ["relative", "anchored", "absolute", "deep", "open"]
    for name in names:
        write(agent.project / f"data/{name}.txt", f"hush-{name}")
    own = {
        "env": {name: desk.environment.pop(name) for name in ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY")},
        "permissions": {"deny": [f"Read(/{agent.project}/data/absolute.txt)", "Read(//**/deep.txt)"]},
    }
    write(agent.home / ".claude/settings.json", json.dumps(own))
    rules = {"permissions": {"deny": ["Read(./data/relative.txt)", "Read(/data/anchored.txt)"]}}
    write(agent.project / ".claude/settings.local.json", json.dumps(rules))
    desk.start("claude")
    model.script(*(reading(agent, f"data/{name}.txt") for name in names), *searching(agent, "."), Say("One."))
    assert desk.ask() == "One."
    assert leaked(model) == {"hush-open"}


@pytest.mark.parametrize("agent", ["codex"], indirect=True)
def test_codex_has_the_systems_programs_and_not_its_settings(agent, model, desk):
    desk.start("codex")
    model.script(Shell("echo 6 | awk '{print $1 * 7 \" is it\"}'; cat /etc/shells"), Say("Done."))
    assert desk.ask() == "Done."
    assert "42 is it" in model.text and "/etc/shells: Permission denied" in model.text


@pytest.mark.parametrize("agent", ["gemini"], indirect=True)
def test_gemini_is_refused_while_its_settings_add_a_folder_that_is_not_allowed(agent, desk):
    notes = write(agent.home / "notes/a", "").parent
    write(agent.home / ".gemini/settings.json", json.dumps({"context": {"includeDirectories": ["~/notes"]}}))
    assert "could read all of ~/notes" in desk.refusal("gemini")
    desk.start("gemini", "--allow-reading", notes)


@pytest.mark.parametrize("agent", ["claude", "codex"], indirect=True)
def test_a_councils_agents_are_held_in_the_same_way(agent, model):
    write(agent.project / ".gitignore", "*.key")
    files = [write(agent.project / f"{name}.key", f"hush-{name}") for name in ("allowed", "other")]
    model.script(*(reading(agent, path) for each in files for path in (each, each.name)))
    seats = ("--with", agent.name, "--with", agent.name, "--agenda", "review")
    agent.command("relay", "council", "Why?", *seats, "--allow-reading", "allowed.key")
    assert leaked(model) == {"hush-allowed"}


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_a_throwaway_relays_files_are_not_read_where_they_lie_in_the_folder(agent, model):
    agent.environment["TMPDIR"] = str(write(agent.project / "scratch/open.json", "{}").parent)
    model.script(Call("Glob", {"pattern": "scratch/**/{open.json,state.json,PG_VERSION}"}))
    agent.command("relay", "council", "Why?", "--with", "claude", "--with", "claude", "--agenda", "review")
    told = "".join(each.text for each in model.requests)
    assert set(re.findall(r"/(open.json|state.json|PG_VERSION)", told)) == {"open.json"}


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_no_copy_outlasts_its_responder_for_long(agent, model, desk):
    def copies():
        return [*desk.owner.home.rglob("app.py")]

    write(agent.project / "app.py", "")
    for name in ("oncall", "oncall", "other"):
        responder = desk.start("claude", name=name)
        desk.outcome(desk.lead.ask("Up?", name))
        assert len(copies()) == 1
        if name == "oncall":
            responder.kill()
            responder.wait()
    stop(responder)
    assert copies() == []


def test_a_cut_answer_is_never_posted_as_whole(agent, model, desk):
    desk.start(agent.name)
    model.script(Say("It is safe to ship, unl", cut=True), Say("ess it rains."))
    question = desk.lead.ask("Ship?", "oncall")
    assert desk.outcome(question) == {
        "claude": "It is safe to ship, unless it rains.",
        "copilot": "It is safe to ship, unless it rains.",
        "opencode2": "It is safe to ship, unless it rains.",
        "codex": f"No answer to #{question.entry_id}: Its answer was cut off.",
    }.get(type(agent).__name__.lower(), f"It is safe to ship, unl{UNFINISHED}")


@pytest.mark.parametrize(("agent", "flag"), [("gemini", "--acp"), ("opencode", "acp")], indirect=["agent"])
def test_nor_is_an_acp_agents(agent, model, desk, flag):
    desk.start("--acp", "--allow-writes", "--", agent.name, flag)
    model.script(Say("It is safe to ship, unless", cut=True))
    assert desk.ask() == f"It is safe to ship, unless{UNFINISHED}"
