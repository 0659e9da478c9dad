"""`relay connect` changes everything or nothing, and leaves the rest of each file as it is."""

import errno
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from relay.agents import install, json_syntax, setups
from relay.agents.claude import state_lock
from relay.client import Participant
from tests.cli.colleague import Colleague, link_to
from tests.support.server import clean_environment

pytestmark = pytest.mark.slow


def tree(folder):
    found = (each for each in folder.rglob("*") if not each.is_relative_to(folder / "relay"))
    return {each: each.is_file() and each.read_bytes() for each in found}


def names(lead):
    return {each.title for each in Participant.load(home=lead.home).room.sessions()}


@pytest.mark.parametrize(
    ("obstacle", "said"),
    [
        (".claude.json", "is read-only. Make it writable"),
        ("project/.git/info/exclude", "is read-only. Make it writable"),
        ("project/.claude", "is a file, and must be a folder. Move it away"),
        ("new/agents", "is a file, and must be a folder. Move it away"),
    ],
)
def test_what_can_be_foreseen_changes_nothing_and_leaves_a_link_unused(lead, room, tmp_path, obstacle, said):
    new = Colleague(tmp_path / "new", lead.settings["RELAY_URL"], HOME=tmp_path, PATH="/usr/bin:/bin")
    (path := tmp_path / obstacle).parent.mkdir(exist_ok=True)
    path.write_text("{}")
    path.chmod(0o444)
    link, before = link_to(room), tree(tmp_path)

    refusal = new.failure("connect", "claude", link, "--as", "scout")

    assert (str(path) in refusal, said in refusal, tree(tmp_path)) == (True, True, before), refusal
    assert Participant.join(link, "scout", home=tmp_path / "another").name == "scout"


@pytest.mark.parametrize("last", [".claude.json", "exclude", "setups.json"])
def test_a_disk_that_fills_midway_leaves_the_files_and_the_room_as_they_were(
    lead, tmp_path, monkeypatch, last
):
    (tmp_path / ".claude.json").write_text('{"mine": 1}')
    before, replace = (tree(tmp_path), names(lead)), Path.replace

    def filling(draft, path):
        if path.name == last:
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(draft, path)

    monkeypatch.setattr(Path, "replace", filling)

    assert "No space left" in lead.failure("connect", "claude", "--as", "scout")
    assert ((tree(tmp_path), names(lead)), setups.load(lead.home)) == (before, [])


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_links_the_owner_and_the_mode_stay(lead, tmp_path, link):
    (real := tmp_path / "dotfile").write_text("{}")
    real.chmod(0o640)
    if os.geteuid() == 0:
        os.chown(real, 1234, 1234)
    link(state := tmp_path / ".claude.json", real)
    before = real.stat()

    lead.text("connect", "claude", "--as", "scout")

    after = real.stat()
    assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, before.st_uid, before.st_gid)
    assert (state.samefile(real), "relay.agents.bridge" in real.read_text()) == (True, True)


def test_a_file_that_is_mounted_as_in_a_container_is_changed_unless_the_mount_is_read_only(lead, tmp_path):
    if subprocess.run(["sh", "-c", "unshare -rm true"], capture_output=True).returncode:
        pytest.skip("No mount namespace can be made here")
    (outside := tmp_path / "outside.json").write_text(before := '{"mine": 1}\n')
    (tmp_path / ".claude.json").touch()

    def inside(mode, *options):
        mount = f'mount -o bind,{mode} ~/outside.json ~/.claude.json && exec "$@"'
        command = [
            "unshare",
            "-rm",
            "sh",
            "-c",
            mount,
            "sh",
            sys.executable,
            "-m",
            "relay",
            "connect",
            "claude",
        ]
        return subprocess.run(
            [*command, *options], env=clean_environment(**lead.settings), capture_output=True
        )

    assert b".claude.json: it is read-only" in inside("ro", "--as", "scout").stderr
    assert inside("rw", "--as", "scout").returncode == 0
    assert "relay.agents.bridge" in outside.read_text()
    assert (inside("rw", "--remove").returncode, outside.read_text()) == (0, before)


def test_it_waits_for_claude_codes_lock_and_keeps_what_was_saved_under_it(lead, tmp_path, monkeypatch):
    (state := tmp_path / ".claude.json").write_text("{}")
    (lock := tmp_path / ".claude.json.lock").mkdir()
    os.utime(lock, (2**32, 2**32))  # It never goes stale.
    sleep = state_lock.time.sleep

    def saving(seconds):
        if threading.current_thread() is threading.main_thread() and lock.exists():
            state.write_text('{"saved": 1}')
            lock.rmdir()
        sleep(seconds)

    monkeypatch.setattr(state_lock.time, "sleep", saving)
    lead.text("connect", "claude", "--as", "scout")

    assert (json.loads(state.read_text()).keys(), lock.exists()) == ({"saved", "projects"}, False)


def test_a_lock_that_a_crash_left_is_taken_over(lead, tmp_path):
    (lock := tmp_path / ".claude.json.lock").mkdir()
    os.utime(lock, (0, 0))
    assert (bool(lead.json("connect", "claude", "--as", "scout")["changed"]), lock.exists()) == (True, False)


def test_what_an_agent_with_no_lock_saves_while_we_plan_is_kept(lead, tmp_path, monkeypatch):
    (settings := tmp_path / ".gemini/settings.json").parent.mkdir()
    plan, saves = install.to_connect, ['{"last": 1}', '{"second": 1}', '{"first": 1}']

    def overtaken(*arguments):
        changes = plan(*arguments)
        if saves:
            settings.write_text(saves.pop())
        return changes

    monkeypatch.setattr(install, "to_connect", overtaken)
    lead.text("connect", "gemini", "--as", "scout")

    assert json.loads(settings.read_text()).keys() == {"last", "hooks", "mcpServers"}


def test_the_history_in_a_large_file_is_not_taken_apart(lead, tmp_path, monkeypatch):
    history = [{"display": str(number)} for number in range(20_000)]
    (state := tmp_path / ".claude.json").write_text(
        before := json.dumps({"projects": {"/a": history}}, indent=2)
    )
    made, make = [], json_syntax.Node.__init__
    monkeypatch.setattr(
        json_syntax.Node, "__init__", lambda *given, **named: made.append(make(*given, **named))
    )

    assert "display" not in lead.text("connect", "claude", "--as", "scout", "--dry-run")
    lead.text("connect", "claude", "--as", "scout")
    lead.text("connect", "claude", "--remove")

    assert (len(made) < len(history), state.read_text()) == (True, before)
