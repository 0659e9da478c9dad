"""A responder across a reboot. Here `systemctl` and `loginctl` only note their calls, to spare the user's."""

import codecs
import plistlib
import re
import subprocess
from pathlib import Path

import pytest

from relay.agents.responder import launchd
from relay.agents.responder.service import Service
from relay.client import Participant
from tests.agents.models.scripted import Scripted
from tests.agents.responder.desk import Desk
from tests.deploy.shipped import program
from tests.support.builders import make_room
from tests.support.server import RelayProcess
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow

AWKWARD = "a \"b\" 100% $HOME \\ 'c'\nd"


@pytest.fixture
def units(desk):
    (programs := desk.folder / "my 100% bin").mkdir()
    for name in ("systemctl", "loginctl"):
        (programs / name).write_text(f'#!/bin/sh\necho {name} "$@" >> {desk.project}/calls\n')
        (programs / name).chmod(0o700)
    desk.environment |= {
        "PATH": f"{programs}:{desk.environment['PATH']}",
        "XDG_CONFIG_HOME": str(desk.folder / "config"),
        "OPENAI_API_KEY": "sk-private",
    }
    return desk.folder / "config/systemd/user"


def finish(desk, *arguments, **options):
    process = desk.launch(*arguments, **options)
    assert process.wait(90) == 0, process.log()
    return process.log()


def arguments_in(unit):
    """What follows `relay agent`."""
    words = re.findall('"(.*?)"', re.search("^ExecStart=(.*)", unit.read_text(), re.MULTILINE)[1])
    words = [codecs.decode(each, "unicode_escape").replace("%%", "%").replace("$$", "$") for each in words]
    return words[words.index("agent") + 1 :]


def test_a_service_answers_and_stays_stopped_after_a_dismissal_until_it_is_removed(desk, units):
    for _ in range(2):
        said = finish(desk, "--service", "--", "printf", "%s", AWKWARD)
    (unit,) = units.glob("*.service")
    assert f"systemctl --user start {unit.name}" in desk.lines("calls")
    assert "OPENAI_API_KEY" in said and "sk-private" not in said + unit.read_text()
    assert 'OPENAI_API_KEY="sk-private"' in unit.with_suffix(".env").read_text()
    assert {each.stat().st_mode & 0o777 for each in units.iterdir()} == {0o600}
    assert [each["name"] for each in desk.owner.json("key", "list")] == ["oncall"]

    process = desk.launch(*arguments_in(unit))
    assert desk.ask() == AWKWARD
    desk.owner.text("leave", "--as", "oncall")
    assert process.wait(90) == 0
    assert "stays stopped" in finish(desk, *arguments_in(unit))
    assert "oncall" not in [each.title for each in desk.lead.room.sessions()]

    assert "stopped and removed" in finish(desk, "--remove")
    assert f"systemctl --user disable --now {unit.name}" in desk.lines("calls")
    assert list(units.iterdir()) == []


def test_a_models_service_keeps_its_route_and_the_key_that_it_names(desk, units):
    desk.environment["BOX_KEY"] = "box-private"
    with Scripted("Up.") as model:
        finish(desk, f"{model.openai},key=BOX_KEY", "--service")
        (unit,) = units.glob("*.service")
        assert 'BOX_KEY="box-private"' in unit.with_suffix(".env").read_text()
        desk.launch(*arguments_in(unit))
        assert desk.ask() == "Up."
        assert model.chats[0].headers["authorization"] == "Bearer box-private"


def test_systemd_accepts_the_unit(desk, units):
    finish(desk, "--service", "--", "printf", "%s", AWKWARD, name="Zoë's 100% bot")
    (unit,) = units.glob("*.service")
    environment = desk.environment | {"XDG_RUNTIME_DIR": str(desk.folder)}
    done = subprocess.run(
        [program("systemd-analyze"), "--user", "verify", unit], env=environment, capture_output=True
    )
    assert (done.returncode, unit.name.encode() in done.stderr) == (0, False), done.stderr


def test_launchd_is_given_the_words_whole_and_restarts_only_a_failure():
    service = Service("name", "", ["/bin/x", AWKWARD], Path("/a & b"), Path("/home"), "/bin", {"A": "<"})
    job = plistlib.loads(launchd.plist(service))
    assert (job["ProgramArguments"], job["WorkingDirectory"]) == (["/bin/x", AWKWARD], "/a & b")
    assert job["EnvironmentVariables"] == {"A": "<", "RELAY_HOME": "/home", "PATH": "/bin"}
    assert job["KeepAlive"] == {"SuccessfulExit": False}


def test_a_key_puts_a_container_with_no_home_on_call_and_its_program_never_gets_the_key(desk):
    key = Participant.load(home=desk.owner.home).keys.create("oncall")
    desk.environment |= {"RELAY_KEY": key.key, "RELAY_HOME": "/dev/null/home"}
    process = desk.script('echo "[$(env | grep -c relaykey)]"')
    assert desk.ask() == "[0]"
    desk.owner.text("key", "revoke", key.key_id)
    assert process.wait(90) == 1
    assert key.key.split(".")[1] not in process.log()


def test_a_responder_waits_for_a_relay_that_is_down_when_it_starts(postgres, scratch, tmp_path):
    database = postgres.create_migrated_database()
    with RelayProcess(scratch, database) as relay, Desk(make_room(relay.api), tmp_path) as desk:
        relay.stop()
        process = desk.launch("--", "echo", "Up.")
        wait_until(lambda: "Waiting for the relay" in process.log(), 90)
        relay.start()
        wait_until(lambda: "Ctrl-C" in process.log(), 90)
        assert desk.ask() == "Up."
