"""A connected agent acts by keys, and never as its machine."""

import json

import pytest

from relay.client import Participant
from relay.client.home import Home
from tests.agents.connect.test_hooks import send
from tests.agents.connect.window import Window, quotes
from tests.cli.colleague import Colleague
from tests.server.mcp.raw import tool_call
from tests.support.builders import ids

pytestmark = pytest.mark.slow


@pytest.fixture
def owner(relay, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    owner = Colleague(tmp_path / "home", relay.url, HOME=tmp_path, RELAY_ADMIN_TOKEN=relay.admin_token)
    owner.text("new", "review", "--as", "Ada")
    return owner


def run_by_agent(colleague, *arguments):
    """This process stands for the agent, so its children are the model's commands."""
    with colleague.started(*arguments) as command:
        said = command.communicate()
    return command.returncode, "".join(said)


def test_on_the_owners_machine_an_agent_moderates_only_if_it_was_connected_to(owner):
    owner.text("connect", "claude", "--as", "scout")
    first, second = Window(owner), Window(owner)
    first.open(), second.open()
    (machine,) = Home(owner.home).load().identities.values()
    assert [each for each in owner.home.glob("agents/*.*") if machine.credential in each.read_text()] == []
    for command in (["pause"], ["invite"], ["pause", "--as", "Ada"], ["invite", "--as", "scout"]):
        status, said = run_by_agent(owner, *command)
        assert (status, "403" in said) == (1, True), said
    with second.started(second.launch.bridge) as bridge:
        send(bridge, tool_call(1, "moderate", action="pause"))
        bridge.stdout.readline()
    assert not Participant.load("Ada", home=owner.home).room.rules().paused

    owner.text("connect", "claude", "--moderator")
    first.hook("UserPromptSubmit"), second.hook("UserPromptSubmit")
    assert run_by_agent(owner, "pause")[0] == 0
    assert Participant.load("Ada", home=owner.home).room.rules().paused


def test_windows_hear_and_answer_with_a_key_and_no_machine(owner, relay, tmp_path, monkeypatch):
    key = owner.json("key", "create", "--as", "ci")["key"]
    (folder := tmp_path / "container").mkdir()
    monkeypatch.chdir(folder)
    container = Colleague(folder / "home", relay.url, HOME=folder, RELAY_KEY=key)
    container.text("connect", "claude")
    first, second, ada = Window(container), Window(container), Participant.load("Ada", home=owner.home)
    assert '"ci"' in first.open()
    with second.bridged():
        question = ada.ask("Green?", "ci-2")
        second.has_heard(question.json)
        assert ids(quotes(second.after_tool())) == [question.entry_id]
        assert run_by_agent(container, "reply", question.entry_id, "Green.")[0] == 0
        second.hook("SessionEnd")
    assert [each.author_title for each in ada.question(question.entry_id).answers] == ["ci-2"]
    assert sorted(each.title for each in ada.room.sessions()) == ["Ada", "ci"]
    assert not Home(container.home).load().identities


def test_windows_of_an_earlier_release_keep_their_names_and_lose_the_credential(owner):
    owner.text("connect", "claude", "--as", "scout")
    first, second, ended = Window(owner), Window(owner), Window(owner)
    first.open(), second.open(), ended.open(), ended.hook("SessionEnd")
    (machine,) = Home(owner.home).load().identities.values()
    for window in (first, second, ended):
        old = window.place.load() | {"credential": machine.credential}
        del old["machine_id"], old["rested_at"]
        window.place.file.write_text(json.dumps(old))
    question = Participant.load("Ada", home=owner.home).ask("Still you?", "scout-2")

    assert run_by_agent(owner, "pause")[0] == 1
    assert (first.after_tool(), ids(quotes(second.after_tool()))) == ("", [question.entry_id])
    assert [
        each for each in (first, second, ended) if machine.credential in each.place.file.read_text()
    ] == []
