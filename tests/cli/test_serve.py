import os
import pty
import re
import signal
import socket
import subprocess
import sys
import time

import psutil
import pytest

from relay.server.operator.postgres.cluster import find_postmaster
from relay.server.operator.serve.listen_socket import listen
from tests.cli.command import failure, run
from tests.support.api import Api
from tests.support.builders import make_machine, make_room
from tests.support.server import RelayProcess, clean_environment, free_port

pytestmark = pytest.mark.slow


def postgres_of(relay):
    return find_postmaster((relay.folder / "data/postgres").resolve()).process


def have_ended(processes):
    def ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    for _ in range(300):
        if all(map(ended, processes)):
            return True
        psutil.wait_procs(processes, timeout=0.1)
    return False


def test_a_relay_with_no_settings_keeps_its_token_and_data_through_a_kill(scratch):
    with RelayProcess(scratch, workers=2, RELAY_ADMIN_TOKEN=None) as relay:
        file = scratch / "data/admin-token"
        token = file.read_text().strip()
        assert file.stat().st_mode & 0o777 == 0o600
        assert str(file) in relay.output()
        assert f"this address: {relay.url}\n" in relay.output()
        room = make_room(Api(relay.url, token))
        assert room.invite().answer["invite_url"].startswith(f"{relay.url}/rooms/join#")
        assert "Another relay is using" in failure(run(scratch, "serve", "--port", "0"))
        assert "already at revision" in run(scratch, "migrate").stdout

        postgres = postgres_of(relay)
        workers = [child for child in psutil.Process(relay.process.pid).children() if child != postgres]
        relay.process.kill()
        relay.process.wait()
        assert len(workers) >= 2
        assert have_ended(workers)

        relay.workers = 1
        relay.start()
        assert postgres_of(relay) == postgres
        assert room.owner.room_ids() == [room.id]
        assert make_machine(Api(relay.url, token)).describe()["name"] == "laptop"
        assert relay.stop() == 0
        assert have_ended([postgres])
    assert token not in relay.output()
    assert "Traceback" not in relay.output()


def test_a_relay_whose_postgres_cannot_come_back_exits_with_the_reason(scratch):
    with RelayProcess(scratch) as relay:
        (scratch / "data/postgres/postgresql.auto.conf").write_text("no_such_setting = 1\n")
        postgres_of(relay).kill()
        assert relay.process.wait(60) == 1
    assert relay.output().splitlines()[-1].startswith("relay: The private Postgres did not start")


def test_a_terminal_is_shown_the_token_and_ctrl_c_ends_every_worker_quietly(scratch, database):
    ours, theirs = pty.openpty()
    with (
        subprocess.Popen(
            [sys.executable, "-m", "relay", "serve", "--port", "0", "--workers", "2"],
            cwd=scratch,
            env=clean_environment(RELAY_DATABASE_URL=database.url, RELAY_DATA_DIR=scratch / "data"),
            stdout=theirs,
            stderr=subprocess.PIPE,
            start_new_session=True,
        ) as relay,
        os.fdopen(ours) as terminal,
    ):
        os.close(theirs)
        try:
            _, token, url = (terminal.readline().split()[-1] for _ in range(3))
            assert token == (scratch / "data/admin-token").read_text().strip()
            assert re.fullmatch(r"http://127\.0\.0\.1:[1-9]\d+", url)
            assert make_machine(Api(url, token)).describe()["name"] == "laptop"
        finally:
            os.killpg(relay.pid, signal.SIGINT)
        assert relay.wait(60) == 0


def test_a_stop_during_the_first_start_leaves_no_process(scratch):
    relay = RelayProcess(scratch).launch()
    while relay.process.poll() is None and not list(scratch.glob("data/.initdb-*/PG_VERSION")):
        time.sleep(0.02)
    children = psutil.Process(relay.process.pid).children(recursive=True)
    assert (relay.stop(), relay.output()) == (0, "")
    assert have_ended(children)


def test_a_busy_port_fails_before_anything_is_made(scratch):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        assert f"127.0.0.1:{port}: Address already in use" in failure(
            run(scratch, "serve", "--port", str(port))
        )
    assert list(scratch.iterdir()) == []


def test_a_bad_setting_is_one_line(scratch):
    assert "RELAY_URL must use https://" in failure(run(scratch, "serve", RELAY_URL="http://localhost:8787"))


@pytest.mark.parametrize("command", [["serve", "--port", "0"], ["migrate"]])
def test_an_unreachable_database_is_one_line_with_no_password(scratch, command):
    url = f"postgres://relay:hunter2@127.0.0.1:{free_port()}/relay?sslmode=require"
    line = failure(run(scratch, *command, RELAY_DATABASE_URL=url))
    assert "connection refused" in line
    assert "hunter2" not in line


def test_accepted_connections_send_without_delay():
    with listen("localhost", 0) as listener, socket.create_connection(listener.getsockname()):
        accepted, _ = listener.accept()
        with accepted:
            assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_a_start_points_out_a_misspelt_setting_and_a_token_file_that_does_not_work(scratch, database):
    settings = {"RELAY_ADMIN_TOKEN": None, "RELAY_DATABSE_CONNECTIONS": 3}
    with RelayProcess(scratch, database, **settings) as relay:
        (scratch / "data/admin-token").write_text("cra_0123456789ab_" + "x" * 43)
        relay.restart()
    assert "Did you mean RELAY_DATABASE_CONNECTIONS?" in relay.output()
    assert "No working admin token is in" in relay.output()
