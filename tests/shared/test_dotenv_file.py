import os
import subprocess
import sys
from pathlib import Path

import pytest

from relay.cli.environment import client_settings
from relay.server.settings import load_settings
from relay.shared.errors import CommandError

START = "# Zażółć\r\n\r\n".encode()
LINE = "RELAY_URL=https://hunter2.example.com\r\n"


@pytest.fixture(autouse=True)
def empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("read", [load_settings, client_settings])
@pytest.mark.parametrize(
    "appended",
    [
        *(LINE.encode(each) for each in ("utf-16-le", "utf-16-be", "utf-16", "utf-32-le", "utf-8-sig")),
        f"# café\n{LINE}".encode("cp1252"),
        f"set {LINE}".encode(),
        f"$env:{LINE}".encode(),
        f'"{LINE.strip()}"'.encode(),
        LINE.replace("=", '="').encode(),
    ],
)
def test_a_line_that_would_be_skipped_refuses_the_file_with_its_number(read, appended):
    Path(".env").write_bytes(START + appended)
    with pytest.raises(CommandError, match=r"[Ll]ine 3 of .*\.env") as caught:
        read()
    assert "hunter2" not in str(caught.value)


def test_the_command_line_reads_the_file_without_pydantic_or_anything_of_unix():
    Path(".env").write_bytes(START + LINE.encode())
    program = """
import os, sys, platformdirs, typer, rich.console, rich.table, urllib.request, asyncio, uuid, tempfile
import signal
del os.geteuid, signal.SIGHUP
sys.modules.update(dict.fromkeys(["fcntl", "pwd", "grp", "resource", "pydantic"]))
import relay.cli.admin.commands
from relay.cli.environment import client_settings
from relay.shared.signals import exit_on_stop_signal
sys.platform = "win32"
exit_on_stop_signal(1)
print(client_settings().url)
"""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("RELAY_")}
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True)
    assert (done.stderr, done.stdout) == ("", "https://hunter2.example.com\n")
