"""The released code itself, run with this interpreter.

Each release is kept as an archive, since a shallow clone or an exported tree lacks its commit. To make one:

    git archive COMMIT relay migrations openapi.json | xz -9 > tests/released/COMMIT.tar.xz
"""

import hashlib
import json
import lzma
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.cli.colleague import Colleague
from tests.support.project import PROJECT
from tests.support.scratch import scratch_folder
from tests.support.server import RelayProcess, clean_environment

# The hash is of what `git archive` prints, so that anyone who has the history can check it.
SHA256 = {
    "1d46916": "a06f04b407be54b946e05ee1054b4306defa43d879bf4941fc704bb6beeb3743",
    "5376607": "68020b937883247526c8242ac8e246adb3ea5a85c822b484eebdcb451aa5148e",
}
FIRST, *_, LAST = SHA256


class Tree:
    """A checkout of the project. `settings` make a new Python process import it."""

    def __init__(self, folder):
        self.folder = folder
        self.revision = max(each.name[:4] for each in folder.glob("migrations/versions/*.py"))
        self.running = ExitStack()
        # Without the safe path, a `relay` in the working folder would come first.
        self.settings = {"PYTHONPATH": folder, "PYTHONSAFEPATH": 1, "PYTHONDONTWRITEBYTECODE": None}

    def python(self, *arguments, status=0, stdin="", cwd=None, **settings):
        command, environment = (
            [sys.executable, *map(str, arguments)],
            clean_environment(**self.settings | settings),
        )
        done = subprocess.run(command, env=environment, input=stdin, cwd=cwd, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stdout

    @cached_property
    def commands(self):
        command = [sys.executable, Path(__file__).with_name("run_commands.py")]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        return self.running.enter_context(
            subprocess.Popen(command, env=clean_environment(**self.settings), **pipes)
        )

    def server(self, folder, database, **options):
        relay = RelayProcess(folder, database, **self.settings, **options)
        relay.api.is_current = False
        return relay

    def colleague(self, home, url, **settings):
        return _Colleague(self, home, url, **self.settings, **settings)


class _Colleague(Colleague):
    """Its commands run in the folder that holds its home."""

    def __init__(self, tree, *arguments, **settings):
        super().__init__(*arguments, **settings)
        self._commands = tree.commands

    def run(self, *arguments, stdin=None):
        line = [[*map(str, arguments)], stdin, str(self.home.parent), clean_environment(**self.settings)]
        print(json.dumps(line), file=self._commands.stdin, flush=True)
        return SimpleNamespace(**json.loads(self._commands.stdout.readline()))


@contextmanager
def _unpacked(archive):
    with scratch_folder() as folder:
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        tree = Tree(folder.resolve())
        assert tree.python("-c", "import relay; print(*relay.__path__)") == f"{tree.folder / 'relay'}\n"
        with tree.running:
            yield tree


def committed_tree(commit):
    """Any commit of a clone that has it."""
    command = ["git", "-C", PROJECT, "archive", "--end-of-options", commit, "relay", "migrations"]
    done = subprocess.run(command, capture_output=True)
    assert done.returncode == 0, f"Cannot read the commit {commit}: {done.stderr.decode()}"
    return _unpacked(done.stdout)


def released_tree(commit=LAST):
    archive = lzma.decompress(Path(__file__).with_name(f"{commit}.tar.xz").read_bytes())
    assert hashlib.sha256(archive).hexdigest() == SHA256[commit], f"{commit}.tar.xz is not the released code"
    return _unpacked(archive)


@pytest.fixture(scope="session")
def release():
    """The release just before. It may serve beside this one, and its programs keep working."""
    with released_tree() as tree:
        yield tree


@pytest.fixture(scope="session")
def first_release():
    """Only what it stored is promised to open."""
    with released_tree(FIRST) as tree:
        yield tree
