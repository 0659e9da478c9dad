"""Hook commands in a real PowerShell, on Linux. Nothing here runs on Windows."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from relay.agents import shell
from relay.agents.adapters import Launch, settings_of
from tests.deploy.shipped import program

pytestmark = pytest.mark.slow

ODD = """Zoë's ‘語’ "big" $HOME $(exit) `n; & @a #1"""  # noqa: RUF001
ECHO = "import json, sys; print(json.dumps([sys.argv[1:], sys.stdin.buffer.read().decode()])); sys.exit(2)"


@pytest.mark.parametrize("agent", ["claude", "codex", "copilot", "gemini"])
def test_powershell_passes_on_the_arguments_the_input_and_the_status(agent, tmp_path, monkeypatch):
    pwsh = program("pwsh")
    for name in ("HOME", "CLAUDE_CONFIG_DIR", "COPILOT_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setattr(shell, "IS_POWERSHELL", True)
    (python := tmp_path / ODD).symlink_to(sys.executable)
    arguments = ["-EP", "-m", "relay.agents.hook", agent, f"C:\\{ODD}", "--idle", "1kb", "-a.b"]
    launch = Launch([str(python), "-c", ECHO, *arguments], [str(python), "-m", "relay.agents.bridge"])
    for path, text in settings_of(agent).connected(tmp_path, launch, False):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    command = settings_of(agent).installed(tmp_path).hook
    # conda-forge's is told where .NET is only when its environment is activated.
    quiet = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    env = os.environ | quiet | {"DOTNET_ROOT": str(Path(pwsh).parent.parent / "lib/dotnet")}

    done = subprocess.run(command, input=ODD, env=env, capture_output=True, encoding="utf-8")

    assert (command[0], done.stderr, done.returncode) == (pwsh, "", 2)
    assert json.loads(done.stdout) == [arguments + ["stop"] * (agent == "copilot"), ODD]
