"""What only a process of its own can show: a terminal, and what is imported."""

import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.cli.command import run
from tests.support.builders import make_room
from tests.support.server import clean_environment
from tests.support.tenants import Tenant

pytestmark = pytest.mark.slow


@pytest.fixture
def settings(relay):
    return {"RELAY_URL": relay.url, "RELAY_ADMIN_TOKEN": relay.admin_token}


def at_terminal(folder, settings, *arguments, typed=""):
    keyboard, terminal = pty.openpty()
    with subprocess.Popen(
        [sys.executable, "-m", "relay", "admin", *arguments],
        cwd=folder,
        env=clean_environment(COLUMNS=80, **settings),
        stdin=terminal,
        stdout=terminal,
        stderr=terminal,
    ) as process:
        os.close(terminal)
        os.write(keyboard, typed.encode())
        screen = b""
        with suppress(OSError):  # Linux ends a terminal's output with EIO.
            while more := os.read(keyboard, 4096):
                screen += more
    os.close(keyboard)
    return process.returncode, screen.decode()


def test_at_a_terminal_only_yes_goes_ahead(tmp_path, settings, room):
    status, screen = at_terminal(tmp_path, settings, "room", "delete", room.id, typed="\n")
    assert (status, room.owner.room_ids()) == (1, [room.id])
    assert f'This deletes room "review" ({room.id})' in screen
    status, _ = at_terminal(tmp_path, settings, "room", "delete", room.id, typed="y\n")
    assert (status, room.owner.room_ids()) == (0, [])


def test_a_list_fits_80_columns_with_its_ids_whole(tmp_path, settings, api):
    room = make_room(api, members=1)
    invitation = room.invite()
    room.owner.join(invitation)
    status, screen = at_terminal(tmp_path, settings, "invite", "list", "--room", room.id)
    assert status == 0
    assert max(map(len, screen.splitlines())) <= 80
    assert invitation.id in screen and "Used by: desktop" in screen


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["admin", "tenant", "show", "default"], {"asyncpg", "fastapi", "pydantic_settings", "sqlalchemy"}),
        (["--version"], {"relay.cli.admin", "rich"}),
    ],
)
def test_a_command_imports_only_what_it_needs(tmp_path, settings, arguments, unwanted):
    done = run(tmp_path, *arguments, PYTHONPROFILEIMPORTTIME=1, **settings)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "typer" in imported
    assert not imported & unwanted


def test_revoking_a_token_offers_to_end_what_it_made(tmp_path, settings, api):
    tenant = Tenant(api)
    machine = tenant.machine()
    revoke = ("token", "revoke", tenant.created["token_id"])
    status, screen = at_terminal(tmp_path, settings, *revoke, typed="n\ny\n")
    assert (status, machine.room_ids()) == (0, [])
    assert "Also suspend 1 machine?" in screen and "The tenant will have no token left" in screen
    at_terminal(tmp_path, settings, *revoke, typed="y\ny\n")
    assert machine.request("GET", "/v1/rooms").status_code == 403
