import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import asyncpg
import psutil
import pytest

from relay.server.operator.postgres.account import postgres_account
from relay.server.operator.postgres.cluster import find_postmaster
from relay.server.operator.postgres.private import private_postgres, reach_database
from relay.server.operator.postgres.programs import find_programs, install_programs
from relay.server.settings import Settings
from relay.shared.errors import CommandError
from tests.support.postgres import Database
from tests.support.scratch import scratch_folder

pytestmark = pytest.mark.slow

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


@pytest.fixture(scope="module")
def made_once():
    with scratch_folder() as folder:
        with private_postgres(folder) as url:
            Database(url).execute("CREATE TABLE note AS SELECT 'kept' AS text")
        yield folder


def note(url):
    """Read the saved note, waiting for a server that is on its way back."""
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline:
        with suppress(OSError, asyncpg.PostgresError):
            return Database(url).value("SELECT text FROM note")
        time.sleep(0.05)
    return None


def server(data_dir):
    return find_postmaster(data_dir.resolve() / "postgres").process


def test_it_is_durable_utf8_and_closed_to_other_users(made_once):
    with private_postgres(made_once) as url:
        database = Database(url)
        shown = [database.value(f"SHOW {name}") for name in ("fsync", "server_encoding", "listen_addresses")]
        assert shown == ["on", "UTF8", ""]
        assert Path(database.value("SHOW unix_socket_directories")).stat().st_mode & 0o077 == 0


def test_an_awkward_path_with_an_unfinished_first_start_works_and_leaves_no_socket(scratch, monkeypatch):
    monkeypatch.setenv("PGPORT", "1")
    data_dir = scratch / ("my data, 100% ż'" + "x" * 100)
    (data_dir / ".initdb-unfinished").mkdir(parents=True)
    with private_postgres(data_dir) as url:
        sockets = Path(Database(url).value("SHOW unix_socket_directories"))
        assert sockets.stat().st_mode & 0o077 == 0
    assert not sockets.exists()
    assert sorted(path.name for path in data_dir.iterdir()) == ["postgres", "postgres.log", "relay.lock"]


def test_a_second_user_of_the_folder_is_refused_and_harms_nothing(made_once):
    with private_postgres(made_once) as url:
        first = server(made_once)
        with pytest.raises(CommandError, match="Another relay"), private_postgres(made_once):
            pass
        assert (note(url), server(made_once)) == ("kept", first)
    assert not first.is_running()


def test_a_one_off_command_reaches_it_served_or_stopped(made_once):
    settings = Settings(data_dir=made_once, database_url=None)
    with reach_database(settings) as started:
        first = server(made_once)
        with reach_database(settings) as shared:
            assert note(shared) == "kept"
        assert (note(started), server(made_once)) == ("kept", first)
    assert not first.is_running()


def test_it_comes_back_at_the_same_url_when_killed(made_once):
    with private_postgres(made_once) as url:
        first = server(made_once)
        first.kill()
        assert note(url) == "kept"
        assert server(made_once) != first


def test_it_comes_back_though_the_relay_was_once_out_of_files(made_once):
    script = """if True:
        import pathlib, resource, sys, time
        from relay.server.operator.postgres.private import private_postgres
        limits = resource.getrlimit(resource.RLIMIT_NOFILE)
        with private_postgres(pathlib.Path(sys.argv[1])) as url:
            resource.setrlimit(resource.RLIMIT_NOFILE, (0, limits[1]))
            time.sleep(1)
            resource.setrlimit(resource.RLIMIT_NOFILE, limits)
            print(url, flush=True)
            sys.stdin.read()
    """
    command = [sys.executable, "-c", script, made_once]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as relay:
        url = relay.stdout.readline().strip()
        server(made_once).kill()
        assert note(url) == "kept"


def test_a_failed_restart_is_reported(made_once):
    lost = threading.Event()
    overrides = made_once / "postgres/postgresql.auto.conf"
    with (
        pytest.raises(CommandError, match="did not start"),
        private_postgres(made_once, on_loss=lost.set),
    ):
        overrides.write_text("no_such_setting = 1\n")
        server(made_once).kill()
        lost.wait(30)
    overrides.write_text("")
    assert lost.is_set()


@pytest.mark.parametrize("zombie", [False, True])
def test_a_pid_file_that_names_another_process_is_ignored(made_once, zombie):
    account = postgres_account(made_once / "postgres")
    with account.start("sleep", "0" if zombie else "60", output=subprocess.DEVNULL) as other:
        pid_file = made_once / "postgres/postmaster.pid"
        pid_file.write_text(f"{other.pid}\n{made_once}/postgres\n1\n5432\n/tmp\n\n\nready\n")
        account.own(pid_file)
        with private_postgres(made_once) as url:
            assert note(url) == "kept"
        assert (psutil.Process(other.pid).status() == psutil.STATUS_ZOMBIE) == zombie
        other.kill()


def test_programs_of_another_major_version_are_refused():
    account = postgres_account()
    with pytest.raises(CommandError, match="but the data needs 99"):
        find_programs(account, 99, find_programs(account))


def test_a_chosen_folder_without_programs_is_refused(scratch):
    with pytest.raises(CommandError, match="RELAY_POSTGRES_BIN"), private_postgres(scratch / "data", scratch):
        pass


def test_a_file_in_place_of_the_folder_is_refused(scratch):
    (scratch / "data").write_text("mine")
    with pytest.raises(CommandError, match="RELAY_DATA_DIR"), private_postgres(scratch / "data"):
        pass
    assert (scratch / "data").read_text() == "mine"


@as_root
def test_a_closed_parent_is_named_and_left_closed(scratch):
    home = scratch / "home"
    home.mkdir(mode=0o700)
    with pytest.raises(CommandError, match=f"cannot enter {home}\\."), private_postgres(home / "data"):
        pass
    assert home.stat().st_mode & 0o777 == 0o700


@as_root
def test_an_ordinary_user_runs_it_and_root_then_runs_it_as_that_user(scratch):
    # The interpreter may be in root's home, so root is given up only after the imports.
    script = """
import os, pathlib, pwd, sys
from relay.server.operator.postgres.private import private_postgres
user = pwd.getpwnam("nobody")
os.chown(sys.argv[1], user.pw_uid, user.pw_gid)
os.setgid(user.pw_gid)
os.setuid(user.pw_uid)
with private_postgres(pathlib.Path(sys.argv[1]) / "my data", pathlib.Path(sys.argv[2])):
    pass
"""
    subprocess.run([sys.executable, "-c", script, scratch, find_programs(postgres_account())], check=True)
    assert (scratch / "my data").stat().st_mode & 0o777 == 0o700
    with private_postgres(scratch / "my data") as url:
        assert server(scratch / "my data").username() == "nobody"
        assert Database(url).value("SELECT 1") == 1


@pytest.mark.timeout(600)
def test_postgres_from_conda_forge_runs_and_an_unfinished_download_is_redone(scratch):
    downloads = scratch / "my cache"
    shutil.copytree(Path(__file__).parent, downloads / "postgresql-17/bin")
    with private_postgres(scratch / "data", install_programs(downloads, 17)) as url:
        assert Database(url).value("SHOW server_version").startswith("17.")
