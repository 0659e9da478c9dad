import subprocess

import pytest

from tests.cli.colleague import Colleague


@pytest.fixture
def lead(relay, room, tmp_path, monkeypatch):
    (project := tmp_path / "project").mkdir()
    monkeypatch.chdir(project)
    subprocess.run(["git", "init", "-q"], check=True)
    elsewhere = dict.fromkeys(
        ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"]
    )
    settings = {"HOME": tmp_path, "PATH": "/usr/bin:/bin"} | elsewhere
    return Colleague(tmp_path / "relay", relay.url, **settings).join(room, "lead")
