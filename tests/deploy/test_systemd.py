"""The unit as systemd's own tools read it, and its start command run without the sandbox."""

import re
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from string import Template

import httpx
import pytest

from tests.deploy.shipped import output_of, program, running, shipped
from tests.support.api import Api, client
from tests.support.builders import make_room
from tests.support.server import clean_environment, free_port
from tests.support.waiting import wait_until

pytestmark = pytest.mark.unmigrated

UNIT = "deploy/council-relay.service"
INSTALLED = {"/opt/council-relay/.venv/bin": Path(sys.executable).parent}


@pytest.fixture
def unit(tmp_path):
    file = tmp_path / Path(UNIT).name
    file.write_text(shipped(UNIT, INSTALLED))
    return file


def test_systemd_finds_nothing_wrong_with_the_unit(unit):
    done = subprocess.run([program("systemd-analyze"), "verify", unit], capture_output=True, text=True)
    # A misspelt setting is only a warning.
    assert done.returncode == 0 and unit.name not in done.stderr, done.stderr


def test_systemd_rates_the_units_exposure_at_most_2_of_10(unit):
    report = output_of(program("systemd-analyze"), "security", "--offline=true", unit)
    assert float(re.search(r"exposure level for \S+ ([\d.]+)", report)[1]) <= 2


@pytest.mark.slow
@pytest.mark.parametrize("private", [True, False], ids=["private Postgres", "external Postgres"])
def test_the_units_command_serves_and_stops_cleanly(scratch, database, private):
    port, data = free_port(), scratch / "data"
    text = shipped(
        UNIT, INSTALLED | {"/etc/council-relay": scratch, "/var/lib/council-relay": data, "8787": port}
    )
    service = dict(re.findall(r"^(\w+)=(.*)$", text, re.MULTILINE))
    variables = dict(pair.split("=", 1) for pair in shlex.split(service["Environment"]))
    command = shlex.split(Template(service["ExecStart"]).substitute(variables))
    (scratch / ".env").write_text("" if private else f"RELAY_DATABASE_URL={database.url}\n")
    url, log = f"http://127.0.0.1:{port}", scratch / "journal"
    options = {"cwd": service["WorkingDirectory"], "umask": int(service["UMask"], 8)}

    with running(command, log, env=clean_environment(**variables), **options) as process:

        def ready():
            assert process.poll() is None, log.read_text()
            with suppress(httpx.TransportError):
                return client().get(f"{url}/readyz").is_success

        wait_until(ready, 90)
        room = make_room(Api(url, (data / "admin-token").read_text().strip()))
        assert room.owner.room_ids() == [room.id]
        assert (data / "postgres/postmaster.pid").exists() == private
    assert process.returncode == 0
    assert not (data / "postgres/postmaster.pid").exists()
