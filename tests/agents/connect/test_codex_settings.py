"""What `relay connect codex` does to a folder's `config.toml` and `hooks.json`."""

import json
import shlex
import tomllib

import pytest

from relay.agents import install, setups
from relay.agents.codex import config
from relay.client import RelayError
from relay.server.mcp.sdk import TOOLS
from tests.agents.connect.apply import apply

GRACE = "mcp_optional_startup_grace_ms"
OWN = '# Mine\nmodel = "o9"  # best\n\n[mcp_servers.docs]\ncommand = "docs"\n\n[tui]\nx = "dark"\n# End\n'
FILES = {
    "usual": OWN,
    "empty": "",
    "blank": "\n\n",
    "a comment alone": "# Nothing yet",
    "no last line end": OWN.rstrip(),
    "blank lines at the end": OWN + "\n\n",
    "Windows": "\ufeff" + OWN.replace("\n", "\r\n"),
    "Windows with no last line end": OWN.replace("\n", "\r\n").rstrip(),
    "dotted keys": 'mcp_servers.docs.command = "docs"\n',
    "an inline table": 'mcp_servers = {docs = {command = "docs"}}\n',
    "an empty table": "[mcp_servers]\n",
    "a grace of its own": f"{GRACE} = 5\n",
}


class Project:
    def __init__(self, folder):
        self.folder, self.home = folder, folder / """Zoë's "relay" \\ home"""
        self.config, self.hooks = folder / ".codex/config.toml", folder / ".codex/hooks.json"

    def write(self, text):
        self.config.parent.mkdir(exist_ok=True)
        self.config.write_bytes(text.encode())

    @property
    def text(self):
        return self.config.read_bytes().decode()

    @property
    def settings(self):
        return tomllib.loads(self.text.removeprefix("\ufeff"))

    def connect(self, wake=False):
        apply(changes := install.to_connect(self.home, "codex", self.folder, wake))
        return changes

    def remove(self):
        apply(install.to_remove(self.home, "codex", self.folder))


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.mark.parametrize("text", FILES.values(), ids=FILES)
def test_connecting_adds_only_our_entries_once_and_removing_gives_back_the_bytes(project, text):
    project.write(text)
    before = project.settings

    project.connect()

    after = project.settings
    ours = after["mcp_servers"].pop("council")
    assert [ours["command"], *ours["args"]] == setups.launch(project.home, "codex").bridge
    assert after == {"mcp_servers": {}, GRACE: 10000} | before
    assert project.connect(wake=True) == []
    project.remove()
    assert project.text == text


@pytest.mark.parametrize("text", FILES.values(), ids=FILES)
def test_an_entry_with_no_limits_gets_one_for_each_tool_and_is_still_removed_whole(
    project, text, monkeypatch
):
    project.write(text)
    with monkeypatch.context() as earlier:
        earlier.setattr(config, "allow_whole_results", lambda server: None)
        project.connect()

    project.connect()

    tools = project.settings["mcp_servers"]["council"]["tools"]
    assert {name: each["output_token_limit"] for name, each in tools.items()} == dict.fromkeys(TOOLS, 10_000)
    assert (tools["reply"]["approval_mode"], "approval_mode" in tools["moderate"]) == ("approve", False)
    assert project.connect() == []
    project.remove()
    assert project.text == text


def test_a_folder_without_settings_is_left_without_any(project):
    project.connect()
    [hook] = json.loads(project.hooks.read_text())["hooks"]["PostToolUse"][0]["hooks"]
    assert shlex.split(hook["command"]) == setups.launch(project.home, "codex").hook

    project.remove()

    assert list(project.folder.iterdir()) == []


def test_what_the_user_changed_or_added_since_outlasts_a_move_and_a_removal(project):
    project.write(OWN)
    project.connect()
    later = '\n# For the tracker\n[mcp_servers.tracker]\ncommand = "tracker"\n'
    project.write(project.text.replace("tool_timeout_sec = 100", "tool_timeout_sec = 200") + later)

    project.home = project.folder / "moved"
    project.connect()

    ours = project.settings["mcp_servers"]["council"]
    assert (ours["args"][-1], ours["tool_timeout_sec"]) == (str(project.home), 200)
    project.remove()
    assert project.text == OWN + later


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('model = "o9"\ntoken = hunter2\n', "line 2: That is not valid TOML"),
        ("[tui]\nhunter2 = 1\nhunter2 = 2\n", "Mend that"),
        ('mcp_servers = "hunter2"\n', "mcp_servers must be a table"),
        ('[mcp_servers.council]\nurl = "hunter2"\n', "already has an MCP server called council"),
    ],
)
def test_a_file_that_cannot_take_our_server_is_refused_without_quoting_it(project, text, cause):
    project.write(text)

    with pytest.raises(RelayError, match=cause) as refusal:
        project.connect()

    assert str(project.config) in str(refusal.value)
    assert "hunter2" not in str(refusal.value)
    assert project.text == text
    assert not project.hooks.exists()


def test_removing_leaves_a_server_of_the_same_name_that_is_the_users(project):
    project.write(text := '[mcp_servers.council]\nurl = "https://relay.example/mcp"\n')

    project.remove()

    assert project.text == text
