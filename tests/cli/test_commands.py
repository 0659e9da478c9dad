import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import psutil
import pytest

from tests.cli.command import run
from tests.cli.test_serve import have_ended
from tests.support.server import clean_environment
from tests.support.waiting import wait_until


@pytest.mark.slow
def test_the_demo_prints_a_thread_and_a_councils_brief_whatever_the_users_settings(scratch):
    (scratch / ".env").write_text("RELAY_DATABASE_URL=not a URL\n")
    done = run(scratch, "demo", RELAY_URL="not a URL")
    assert (done.returncode, done.stderr) == (0, "")
    story, thread = done.stdout.split("Thread: ")
    assert story.index("Delivery: pending") < story.index("Delivery: replied")
    assert thread.index("author on laptop") < thread.index("reviewer on desktop") < thread.index("Go ahead.")
    assert thread.index("[Sealed until") < thread.index("is **complete**") < thread.index("Postgres: a job")
    assert "propose.1 → draft.1 → check.1 → respond.1" in thread
    assert [path.name for path in scratch.iterdir()] == [".env"]


@pytest.mark.slow
def test_a_throwaway_relay_goes_with_its_data_when_its_command_is_killed(scratch):
    command = [sys.executable, "-m", "relay", "demo", "--web"]
    environment = clean_environment(BROWSER="true")
    with subprocess.Popen(command, cwd=scratch, env=environment, stdout=subprocess.PIPE, text=True) as demo:
        try:
            assert any("The room is open" in line for line in demo.stdout)
            started = psutil.Process(demo.pid).children(recursive=True)
            data = Path(next(each for each in started if "relay.cli.throwaway_relay" in each.cmdline()).cwd())
            assert any(data.iterdir())
        finally:
            demo.kill()
    wait_until(lambda: not data.exists(), 30)
    assert have_ended(started)


@pytest.mark.slow
def test_a_throwaway_relay_starts_without_what_is_slow_to_load(scratch):
    imported = set(run(scratch, "demo", PYTHONPROFILEIMPORTTIME=1).stderr.split())
    assert "relay.server.app" in imported
    assert not {"alembic", "sqlalchemy.orm", "relay.server.operator.serve.lan", "mcp"} & imported


def test_fastapi_studies_no_route_until_the_document_is_wanted():
    script = (
        "import gc, relay.server.app; from fastapi.routing import APIRoute\n"
        "print(sum(issubclass(type(each), APIRoute) for each in gc.get_objects()))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "0\n"


def test_the_version_is_the_packages(scratch):
    assert run(scratch, "--version").stdout == f"relay {version('council-relay')}\n"


def test_starting_a_command_does_not_import_the_server():
    script = "import sys, relay.cli.main, relay.client.connection; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert "typer" in modules
    assert not {"alembic", "asyncpg", "fastapi", "pydantic", "sqlalchemy", "uvicorn"} & set(modules)
