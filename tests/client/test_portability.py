"""A member's machine may run Windows or macOS."""

import json
import subprocess
import sys

import pytest

from relay.cli.main import _PANELS
from tests.cli.colleague import link_to
from tests.support.project import PROJECT
from tests.support.server import RelayProcess, clean_environment

pytestmark = pytest.mark.slow


# These libraries and standard modules choose by platform, so on Linux they must load first. That is
# all that keeps a Unix module, and only for themselves.
WITHOUT_UNIX = """
import os, signal, socket, sys, time, types
import asyncio, filelock, locket, pathlib, psutil, shutil, subprocess, tempfile

for name in ("fcntl", "pwd", "grp", "termios", "tty", "pty", "resource", "syslog", "uvloop"):
    sys.modules[name] = None
for name, module in list(sys.modules.items()):
    if name.startswith("filelock") and getattr(module, "os", None) is os:
        module.os = types.SimpleNamespace(**vars(os))
for module, names in {
    os: "getuid geteuid getgid getegid getgroups setuid chown fchown fchmod fork setsid killpg getpgid"
        " uname mkfifo statvfs fdatasync O_NOFOLLOW O_DIRECTORY O_CLOEXEC O_NONBLOCK",
    signal: "SIGHUP SIGKILL SIGPIPE SIGALRM SIGQUIT SIGUSR1 SIGWINCH alarm setitimer",
    socket: "AF_UNIX",
    time: "tzset",
}.items():
    for name in names.split():
        delattr(module, name)

# This one asks for the platform by name, which cannot change for the standard modules too.
import relay.shared.signals
relay.shared.signals.sys = types.SimpleNamespace(**vars(sys) | {"platform": "win32"})
"""
COMMANDS = """
import json
from relay.cli.main import app
for arguments in json.loads(sys.argv[1]):
    if isinstance(arguments, list):
        arguments = [str(round_id) if each == "ROUND" else each for each in arguments]
        assert not app(arguments, prog_name="relay", standalone_mode=False), arguments
    else:
        from relay.client import Participant
        round_id = next(
            each.thread_id for each in Participant.load().room.threads() if ": propose" not in each.title
        )
"""
EACH_STATUS = """
import json
from relay.cli.main import app
for arguments in json.loads(sys.argv[1]):
    print(app(arguments, prog_name="relay", standalone_mode=False))
"""
CLIENT = """
import importlib, pkgutil, relay.client
for module in pkgutil.walk_packages(relay.client.__path__, "relay.client."):
    importlib.import_module(module.name)
me = relay.client.Participant.join(sys.argv[1], "triage")
for message in me.listen(timeout=0):
    me.reply(message.entry_id, f"Seen: {message.content}")
"""


def without_unix(script, argument, folder, relay):
    settings = {"RELAY_URL": relay.url, "RELAY_ADMIN_TOKEN": relay.admin_token}
    return subprocess.run(
        [sys.executable, "-c", WITHOUT_UNIX + script, argument],
        cwd=folder,
        env=clean_environment(RELAY_HOME=folder / "home", RELAY_DATA_DIR=folder / "data", **settings),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )


def test_the_client_joins_listens_and_replies_without_unix(relay, room, author, tmp_path):
    author.publish("Hello.")
    done = without_unix(CLIENT, link_to(room), tmp_path, relay)
    assert done.returncode == 0, done.stderr
    assert room.entries()["entries"][-1]["content"] == "Seen: Hello."


@pytest.fixture
def second_address(relay, scratch):
    with RelayProcess(scratch, relay.database) as second:
        yield second.url


def test_every_participant_command_runs_without_unix(relay, second_address, tmp_path):
    story = f"""
        new portable --as a; join portable --as b; join portable --as lead; invite
        post Hello; wait --as a --timeout 5; ask Ready? --to a; inbox --as a; read --as b; status --since 8h
        notify list; key create --as ci; key list; device
        round Who? --to a --to b; FIND; decline ROUND Busy --as a
        round Which? --to a --to b --needs-approval; FIND
        reply ROUND Postgres --as a; skip ROUND b; revisit ROUND Again; approve ROUND --refuse
        decide ROUND Postgres; redact ROUND --yes; rounds; decisions; brief ROUND
        agenda; agenda review; council Why? --to a --to b; FIND; move ROUND finish Now --as a
        skip ROUND b; cancel ROUND; councils; councils ROUND --wait; decide ROUND No; brief ROUND
        export --output a.jsonl; post Files --attach a.jsonl --force; FIND; fetch ROUND --output saved
        task add Cart --to a; task take --as a; tasks
        policy roundtable; pause; resume; person lead; moderator a; dismiss b
        pin ROUND; pins; unpin ROUND; who Postgres
        search Postgres; export --output log.jsonl; watch --web --json; skill; mcp-config
        trust {relay.url}; moved {relay.url} {second_address}; leave; post --help; review --help
    """
    steps = [each.split() for each in story.strip().replace("\n", ";").split(";")]
    panels = _PANELS.keys() - {"Bring in a coding agent", "Run a relay"}
    assert {each[0] for each in steps} >= {name for panel in panels for name in _PANELS[panel]}
    steps = ["find the round's number" if each == ["FIND"] else each for each in steps]
    done = without_unix(COMMANDS, json.dumps(steps), tmp_path, relay)
    assert done.returncode == 0, done.stderr
    assert "lead has left portable." in done.stdout


def test_a_command_that_runs_a_server_says_that_it_needs_unix(relay, tmp_path):
    typed = "serve; demo; doctor; migrate; backup b; restore b; advance-ids; admin recover"
    done = without_unix(EACH_STATUS, json.dumps([each.split() for each in typed.split(";")]), tmp_path, relay)
    assert done.stdout.split().count("1") == 8, done.stderr
    assert ["needs Unix" in line for line in done.stderr.splitlines()] == [True] * 8


@pytest.mark.parametrize("python", ["3.11", "3.13"])
@pytest.mark.parametrize(
    "platform", ["x86_64-pc-windows-msvc", "x86_64-apple-darwin", "aarch64-apple-darwin"]
)
def test_installing_needs_no_compiler(platform, python):
    target = ["--only-binary", ":all:", "--python-platform", platform, "--python-version", python]
    command = ["uv", "pip", "compile", "pyproject.toml", *target]
    done = subprocess.run(command, cwd=PROJECT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "filelock==" in done.stdout
