"""What the release just before left in RELAY_HOME and in agents' settings, after an upgrade."""

import json
import subprocess
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from tests.agents.connect.window import Window, quotes
from tests.cli.colleague import Colleague
from tests.support.builders import ids, make_room
from tests.support.participants import Actor
from tests.support.scratch import scratch_folder
from tests.support.server import RelayProcess, clean_environment
from tests.support.waiting import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]

AGENTS = ["claude", "codex", "gemini", "opencode"]
# The command dies once the relay has stored its request, before it can note that.
DYING = """
import os
from relay.cli.main import main
from relay.client.calls import Calls
write = Calls.write
Calls.write = lambda *arguments, **fields: (write(*arguments, **fields), os._exit(9))
main()
"""
INTERRUPTED = {
    "post": lambda it: ("post", "A ping.", "--to", "a", "--title", "Note", "--force"),
    "ask": lambda it: ("ask", "A question.", "--to", "a", "--to", "b"),
    "reply": lambda it: ("reply", it.questions[0], "An answer."),
    "decline": lambda it: ("decline", it.questions[1], "No time."),
    "round": lambda it: ("round", "A round.", "--to", "b", "--to", "a"),
    "council": lambda it: ("council", "A council.", "--to", "a", "--to", "b"),
    "with a file": lambda it: ("post", "A file.", "--force", "--attach", __file__),
}
ON_CALL = ("agent", "--as", "oncall", "--from", "lead", "--per-hour", "1", "--", "echo", "Up.")


def user(colleague, relay, folder):
    """Someone whose agents keep their settings in `folder`, which is also the project."""
    folder.mkdir(exist_ok=True)
    elsewhere = dict.fromkeys(["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"])
    return colleague(folder / "relay-home", relay.url, HOME=folder, PATH="/usr/bin:/bin", **elsewhere)


def interrupt_commands(release, relay, folder):
    room = make_room(relay.api)
    a, _ = room.standing("a"), room.standing("b")
    old = user(release.colleague, relay, folder).join(room, "ops")
    questions = ids([a.ask(old.id), a.ask(old.id)])
    it = SimpleNamespace(**locals())
    for typed in INTERRUPTED.values():
        release.python("-c", DYING, *typed(it), status=9, cwd=folder, **old.settings)
    return it


def connect_agents(release, relay, folder):
    room = make_room(relay.api)
    lead, old = Actor(room, "lead"), user(release.colleague, relay, folder).join(room, "owner")
    for agent in AGENTS:
        old.text("connect", agent, "--as", agent)
    window = Window(old)

    def hook(name):
        return release.python("-m", "relay.agents.hook", "claude", old.home, stdin=window.event(name))

    hook("SessionStart")
    question = lead.do("ask", "Shown once?", to=["claude"])
    assert "Shown once?" in hook("Stop")
    return SimpleNamespace(**locals())


@contextmanager
def responder(colleague):
    options = {"env": clean_environment(**colleague.settings), "stdin": subprocess.DEVNULL}
    command = [sys.executable, "-m", "relay", *ON_CALL]
    with subprocess.Popen(command, cwd=colleague.home.parent, **options) as process:
        try:
            yield
        finally:
            process.terminate()


def answer_on_call(release, relay, folder):
    room = make_room(relay.api)
    lead, old = Actor(room, "lead"), user(release.colleague, relay, folder).join(room, "oncall")
    question = lead.do("ask", to=["oncall"])
    with responder(old):
        wait_until(lambda: lead.recipients(question)["oncall"][0] == "replied", 90)
    return SimpleNamespace(**locals())


def try_todays_client(release, relay, folder):
    """A call that the release answers, one that it does not know, and a post that it would store."""
    room = make_room(relay.api)
    user(release.colleague, relay, folder).join(room, "ops")
    today = user(Colleague, relay, folder)
    said = [today.run(*each) for each in (["read"], ["inbox", "--owed"], ["post", "Once.", "--force"])]
    return SimpleNamespace(**locals())


@pytest.fixture(scope="module")
def upgraded(release, postgres):
    steps = (interrupt_commands, connect_agents, answer_on_call, try_todays_client)
    with scratch_folder() as folder:
        with release.server(folder, postgres.create_database()) as old:
            left = {each: each(release, old, folder.resolve() / each.__name__) for each in steps}
        with RelayProcess(folder, old.database, port=old.port) as relay:
            yield lambda step: (left[step], user(Colleague, relay, left[step].folder))


def test_an_unconfirmed_command_that_is_typed_again_is_stored_once(upgraded):
    it, ops = upgraded(interrupt_commands)
    before = it.room.entries(limit=50)["entries"]
    assert {"A ping.", "A question.", "An answer."} < {each["content"] for each in before}
    for kind, typed in INTERRUPTED.items():
        done = ops.run(*typed(it))
        assert (done.exit_code, "stored only once" in done.stderr) == (0, True), f"{kind}: {done.stderr}"
    assert it.room.entries(limit=50)["entries"] == before


def test_an_open_window_goes_on_and_each_agents_settings_are_checked_and_removed(upgraded, monkeypatch):
    it, owner = upgraded(connect_agents)
    monkeypatch.chdir(it.folder)
    (hook,) = json.loads((it.folder / ".claude/settings.local.json").read_bytes())["hooks"]["Stop"][0][
        "hooks"
    ]
    assert "relay.agents.hook" in str(hook)
    # It was shown the question, and was kept from stopping for it, before the upgrade.
    assert it.window.hook("Stop") == ""
    ping = it.lead.do("post", to=["claude"])
    reminder, *shown = quotes(it.window.after_tool())
    assert (reminder["subject"], ids(shown)) == ("Shown once?", ids([ping]))
    (identity,) = json.loads((owner.home / "state.json").read_bytes())["identities"].values()
    assert identity["credential"] not in it.window.place.file.read_text()

    def outdated():
        found = json.loads(owner.run("connect", "--check", "--json").stdout)
        links = {(agent, each["link"]): each for agent in AGENTS for each in found[agent]}
        assert all(links[agent, link]["ok"] for agent in AGENTS for link in ("room", "tools", "hook"))
        return [agent for agent in AGENTS if "out of date" in links[agent, "settings"]["text"]]

    # The changelog says to connect each agent again.
    assert outdated() == list(AGENTS)
    for agent in AGENTS:
        assert owner.json("connect", agent, "--remove")["changed"]
    assert [each for each in it.folder.rglob("*") if each.is_file() and owner.home not in each.parents] == []


def test_a_responder_keeps_its_budget_and_whom_it_answers(upgraded):
    it, owner = upgraded(answer_on_call)
    it.lead.machine.delete(f"{it.room.relay_path}/standing/{it.lead.id}")
    namesake = Actor(it.room, "lead")
    namesake.do("ask", to=["oncall"])
    with responder(owner):
        (decline,) = wait_until(lambda: namesake.unread(scope="addressed")["entries"], 90)
        assert "only those whom its owner has named" in decline["content"]
        namesake.machine.delete(f"{it.room.relay_path}/standing/{namesake.id}")
        lead = Actor(it.room, "lead", it.lead.machine)
        lead.do("ask", to=["oncall"])
        (notice,) = wait_until(lambda: lead.unread(scope="addressed")["entries"])
        assert "its budget of 1 an hour is used up" in notice["content"]


def test_todays_client_says_that_the_relay_must_be_upgraded_and_loses_nothing(upgraded):
    it, ops = upgraded(try_todays_client)
    for done in it.said:
        assert (done.exit_code, "Ask its operator to upgrade it." in done.stderr) == (1, True), done.stderr
    assert it.room.entries()["entries"] == []
    ops.text("post", "Once.", "--force")
    assert [each["content"] for each in it.room.entries()["entries"]] == ["Once."]
