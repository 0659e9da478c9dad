"""The Dockerfile's own commands, run in a folder that stands for the image. No image is built."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from string import Template

import pytest

from tests.deploy.shipped import PROJECT, output_of, running, shipped
from tests.support.api import Api
from tests.support.builders import make_room
from tests.support.server import clean_environment, free_port
from tests.support.waiting import wait_until

pytestmark = pytest.mark.unmigrated


def stages(replacements=None):
    """Each stage's instructions, as pairs of a word and the rest."""
    text = shipped("Dockerfile", replacements).replace("\\\n", "")
    return [re.findall(r"^([A-Z]+) (.*)$", stage, re.MULTILINE) for stage in text.split("FROM ")[1:]]


def with_variables(environment, line):
    return environment | dict(
        pair.split("=", 1) for pair in shlex.split(Template(line).substitute(environment))
    )


def build(instructions, environment, folder):
    for word, rest in instructions:
        if word == "ENV":
            environment = with_variables(environment, rest)
        elif word == "WORKDIR":
            folder = folder / rest
            folder.mkdir()
        elif word == "COPY":
            *sources, target = rest.split()
            for source in (PROJECT / name for name in sources):
                if source.is_dir():
                    shutil.copytree(source, folder / target, ignore=shutil.ignore_patterns("__pycache__"))
                else:
                    shutil.copy(source, folder / target)
        else:
            assert word == "RUN"
            output_of("sh", "-c", rest, cwd=folder, env=environment)


def test_the_build_context_is_just_what_the_dockerfile_copies():
    copied = {name for word, rest in stages()[0] if word == "COPY" for name in rest.split()[:-1]}
    rules = shipped(".dockerignore").splitlines()
    assert "*" in rules
    assert {rule[1:] for rule in rules if rule.startswith("!")} == copied


def test_the_image_runs_as_the_user_it_creates_who_is_not_root():
    final = dict(stages()[-1])
    assert int(final["USER"]) > 0
    assert f"useradd --uid {final['USER']} " in final["RUN"]


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_the_images_commands_install_a_relay_that_serves_and_reports_its_health(scratch, database):
    port, installed, data, python = free_port(), scratch / "opt", scratch / "data", scratch / "python"
    places = {"/opt/relay": installed, "/src": scratch / "src", "/data": data}
    first, last = stages(places | {"8787": port, "0.0.0.0": "127.0.0.1"})
    output_of(sys.executable, "-m", "venv", python)
    environment = clean_environment(PATH=f"{python}/bin:{os.defpath}", VIRTUAL_ENV=None, UV_PYTHON=python)
    build(first, environment, scratch)

    final = dict(last)
    assert final["COPY"] == f"--from=build {installed} {installed}"
    shutil.rmtree(scratch / "src")
    (packages,) = installed.glob("lib/*/site-packages")
    assert list(packages.glob("relay/server/__pycache__/app.*.pyc"))
    assert not (packages / "pytest").exists()

    data.mkdir()
    options = {
        "cwd": final["WORKDIR"],
        "env": with_variables(environment, final["ENV"]) | {"RELAY_DATABASE_URL": database.url},
    }
    check = json.loads(final["HEALTHCHECK"].partition("CMD")[2])

    def health():
        return subprocess.run(check, capture_output=True, **options).returncode

    assert health() == 1
    with running(json.loads(final["CMD"]), scratch / "log", **options) as process:
        wait_until(lambda: process.poll() is not None or health() == 0, 90)
        assert process.poll() is None, (scratch / "log").read_text()
        room = make_room(Api(f"http://127.0.0.1:{port}", (data / "admin-token").read_text().strip()))
        assert room.owner.room_ids() == [room.id]
    assert process.returncode == 0
