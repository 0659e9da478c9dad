"""Each way of installing gives a relay that runs outside the checkout, migrations included."""

import shutil
import subprocess
import sys

import pytest

from tests.cli.command import run
from tests.support.project import PROJECT

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]


def call(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def install_wheel(source, python):
    call("uv", "build", cwd=source)
    call("uv", "pip", "install", "--python", python, *source.glob("dist/*.whl"), cwd=source.parent)


def install_with_pip(source, python):
    call(python, "-m", "ensurepip", cwd=source)
    call(python, "-m", "pip", "install", "--no-compile", ".", cwd=source)


def install_from_git(source, python):
    call("git", "init", cwd=source)
    call("git", "add", ".", cwd=source)
    call(
        "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Test", cwd=source
    )
    call("uv", "pip", "install", "--python", python, f"git+{source.as_uri()}", cwd=source.parent)


@pytest.mark.parametrize("install", [install_wheel, install_with_pip, install_from_git])
def test_an_installed_relay_runs_the_demo(scratch, install):
    source, environment = scratch / "source", scratch / "my venv"
    for folder in ("relay", "migrations"):
        shutil.copytree(PROJECT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md"):
        shutil.copy(PROJECT / file, source)
    call(sys.executable, "-m", "venv", "--without-pip", environment, cwd=scratch)
    install(source, environment / "bin/python")
    shutil.rmtree(source)

    done = run(scratch, "demo", program=[environment / "bin/relay"])
    assert done.returncode == 0, done.stderr
    assert "Delivery: replied" in done.stdout
    assert not list(environment.glob("lib/*/site-packages/migrations"))
    for folder in ("server/console/static", "server/console/templates", "cli/participant"):
        (installed,) = environment.glob(f"lib/*/site-packages/relay/{folder}")
        source = PROJECT / "relay" / folder
        wanted = [each for each in source.rglob("*.*") if "__pycache__" not in each.parts]
        assert [each for each in wanted if not (installed / each.relative_to(source)).exists()] == []
