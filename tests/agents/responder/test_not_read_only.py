"""An agent that cannot be kept read-only is not started. Scripts stand in for versions that we cannot pin."""

import pytest

from relay.agents.gemini import headless as gemini


def refusal(desk, agent, script):
    program = desk.folder / agent
    program.write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    desk.owner.settings["PATH"] = desk.folder
    said = desk.owner.failure("agent", agent, "--as", "oncall")
    assert "give --allow-writes" in said
    return said


@pytest.mark.parametrize(
    ("agent", "script", "words"),
    [
        ("claude", "echo --tools --permission-mode --strict-mcp-config", "lacks --safe-mode"),
        ("copilot", "echo --available-tools", "lacks --disallow-temp-dir"),
        ("codex", "exit 1", "`codex mcp list` failed"),
        ("codex", "echo Name Command", "does not list its MCP servers"),
        ("codex", """echo '[{"name": "files", "enabled": true}]'""", "keeps the MCP server files on"),
    ],
)
def test_an_agent_that_lacks_the_means_is_refused(desk, agent, script, words):
    assert words in refusal(desk, agent, script)


def test_gemini_is_refused_where_it_would_ignore_our_policy(desk, monkeypatch):
    monkeypatch.setattr(gemini, "SYSTEM_POLICIES", desk.project)
    (desk.project / "company.toml").touch()
    assert "ignores our read-only policy" in refusal(desk, "gemini", "true")


def test_opencode_is_refused_when_our_settings_cannot_be_added(desk):
    desk.owner.settings["OPENCODE_CONFIG_CONTENT"] = "[]"
    assert "OPENCODE_CONFIG_CONTENT is not" in refusal(desk, "opencode", "true")
