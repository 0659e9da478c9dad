"""`relay connect`, as far as no agent is needed."""

import json
import subprocess
import tomllib

import pytest

from relay.agents.adapters import TITLES
from relay.agents.responder import ledger
from relay.client import Participant
from tests.cli.colleague import link_to

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("indent", [None, 2])
def test_a_dry_run_shows_our_entries_and_none_of_the_users(lead, tmp_path, indent):
    (state := tmp_path / ".claude.json").write_text(before := json.dumps({"key": "hunter2"}, indent=indent))
    shown = lead.text("connect", "claude", "--as", "scout", "--dry-run")
    assert ("relay.agents.bridge" in shown, "hunter2" in shown, state.read_text()) == (True, False, before)


@pytest.mark.parametrize("agent", TITLES)
def test_git_is_offered_nothing_no_setting_holds_a_credential_and_the_default_name_stays(
    lead, tmp_path, agent
):
    def files():
        found = (each for each in tmp_path.rglob("*") if each.is_file() and lead.home not in each.parents)
        return {each: each.read_bytes() for each in found}

    before, credential = files(), Participant.load(home=lead.home).identity.credential
    assert lead.json("connect", agent, "--as", "scout")["changed"]
    assert subprocess.check_output(["git", "status", "--porcelain"]) == b""
    assert credential.encode() not in b"".join(files().values())
    assert lead.json("status")["name"] == "lead"
    lead.text("connect", agent, "--remove")
    assert files() == before


def test_a_link_needs_no_name(lead, room):
    assert lead.json("connect", "Claude", link_to(room))["name"] == "claude"


def test_a_name_that_is_on_call_cannot_be_connected(lead):
    with ledger.held(Participant.load(home=lead.home), "command"):
        assert "already on call" in lead.failure("connect", "claude", "--as", "lead")


def test_each_client_gets_its_own_format(lead):
    url = lead.json("mcp-config")["mcpServers"]["council"]["url"]
    assert tomllib.loads(lead.text("mcp-config", "--for", "codex"))["mcp_servers"]["council"]["url"] == url
    assert lead.json("mcp-config", "--for", "vscode")["servers"]["council"]["url"] == url
    assert lead.json("mcp-config", "--for", "cursor")["mcpServers"]["council"].keys() == {"url", "headers"}


def test_it_acts_on_the_connection_above_and_says_what_it_leaves_behind(lead, room, tmp_path, monkeypatch):
    (config := tmp_path / "project/.codex/config.toml").parent.mkdir()
    config.write_text('model = "x"\n')
    subprocess.run(["git", "add", "."], check=True)
    room.standing("taken")
    assert "another --as" in lead.failure("connect", "codex", "--as", "taken")
    said = lead.text("connect", "codex", "--as", "lead")
    assert (f"Git tracks {config}" in said, "Your own commands act as lead too" in said) == (True, True)
    assert "`relay leave --as lead " in lead.text("connect", "codex", "--as", "scout")
    monkeypatch.chdir(config.parent)
    lead.text("connect", "codex", "--remove")
    assert config.read_text() == 'model = "x"\n'


@pytest.mark.parametrize(
    ("agent", "name", "fault"),
    [
        ("claude", ".claude/settings.json", {"disableAllHooks": True}),
        ("gemini", "project/.gemini/settings.json", {"hooksConfig": {"enabled": False}}),
        ("copilot", ".copilot/settings.json", {"enabledFeatureFlags": {"EXTENSIONS": False}}),
    ],
)
def test_a_fault_fails_the_command_and_a_step_of_the_first_start_does_not(lead, tmp_path, agent, name, fault):
    assert "is not ready yet" in lead.text("connect", agent, "--as", "scout")
    (path := tmp_path / name).parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(fault))
    done = lead.run("connect", agent, "--wake")
    assert (done.exit_code, str(path) in done.stdout) == (1, True)


@pytest.mark.parametrize("undoing", ["--no-wake", "--remove"])
def test_copilots_extensions_are_on_only_while_a_folder_wakes_and_the_command_says_so(
    lead, tmp_path, monkeypatch, undoing
):
    def is_on():
        return any("EXTENSIONS" in each.read_text() for each in tmp_path.glob(".copilot/settings.json"))

    assert "project that you trust" in lead.text("connect", "copilot", "--as", "scout", "--wake")
    (other := tmp_path / "other").mkdir()
    monkeypatch.chdir(other)
    lead.text("connect", "copilot", "--as", "helper")
    assert is_on()
    monkeypatch.chdir(tmp_path / "project")
    lead.text("connect", "copilot", undoing)
    assert (is_on(), [*tmp_path.glob(".copilot/extensions/*/*")]) == (False, [])


def test_a_name_that_has_left_is_said_to_have_left(lead):
    lead.text("connect", "claude", "--as", "scout")
    lead.text("leave", "--as", "scout")
    assert "FAIL room: scout has left its room. Run" in lead.run("connect", "--check").stdout
    assert "stays" not in lead.text("connect", "claude", "--remove")
