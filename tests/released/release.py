"""The released code itself, run with this interpreter.

It is kept as an archive, since a shallow clone or an exported tree lacks its commit. To make that again:

    git archive 1d46916 relay migrations openapi.json | xz -9 > tests/released/1d46916.tar.xz
"""

import hashlib
import lzma
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.cli.colleague import Colleague
from tests.support.project import PROJECT
from tests.support.scratch import scratch_folder
from tests.support.server import RelayProcess, clean_environment

ARCHIVE = Path(__file__).with_name("1d46916.tar.xz")
# Of what `git archive` prints, so that anyone who has the history can check it.
SHA256 = "a06f04b407be54b946e05ee1054b4306defa43d879bf4941fc704bb6beeb3743"
REVISION = "0001"

_WHERE = """
import relay, relay.db.migrate as migrate
print(relay.__file__, migrate._config().get_main_option("script_location"), sep="\\n")
print(*migrate.known_revisions())
"""


class Tree:
    """A checkout of the project. `settings` make a new Python process import it."""

    def __init__(self, folder):
        self.folder = folder
        # Without the safe path, a `relay` in the working folder would come first.
        self.settings = {"PYTHONPATH": folder, "PYTHONSAFEPATH": 1, "PYTHONDONTWRITEBYTECODE": None}

    def python(self, *arguments):
        command, environment = [sys.executable, *arguments], clean_environment(**self.settings)
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def server(self, folder, database, **options):
        return RelayProcess(folder, database, **self.settings, **options)

    def colleague(self, home, url, **settings):
        return _Colleague(home, url, **self.settings, **settings)


class _Colleague(Colleague):
    def run(self, *arguments, stdin="", program=("-m", "relay")):
        done = subprocess.run(
            [sys.executable, *program, *map(str, arguments)],
            cwd=self.home.parent,
            env=clean_environment(**self.settings),
            input=stdin,
            capture_output=True,
            text=True,
        )
        done.exit_code = done.returncode
        return done


@contextmanager
def _unpacked(archive):
    with scratch_folder() as folder:
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        tree = Tree(folder.resolve())
        *places, tree.revisions = tree.python("-c", _WHERE).splitlines()
        assert places == [str(tree.folder / "relay/__init__.py"), str(tree.folder / "migrations")]
        yield tree


def committed_tree(commit):
    """Any commit of a clone that has it."""
    command = ["git", "-C", PROJECT, "archive", "--end-of-options", commit, "relay", "migrations"]
    done = subprocess.run(command, capture_output=True)
    assert done.returncode == 0, f"Cannot read the commit {commit}: {done.stderr.decode()}"
    return _unpacked(done.stdout)


def released_tree():
    archive = lzma.decompress(ARCHIVE.read_bytes())
    assert hashlib.sha256(archive).hexdigest() == SHA256, f"{ARCHIVE.name} is not the released code"
    return _unpacked(archive)


@pytest.fixture(scope="session")
def release():
    with released_tree() as tree:
        assert tree.revisions == REVISION
        yield tree
