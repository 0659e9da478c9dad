"""Most of an everyday command's time goes on loading modules."""

import subprocess
import sys

import pytest

from tests.cli.colleague import Colleague
from tests.cli.everyday import everyday_commands
from tests.support.builders import make_room
from tests.support.server import clean_environment

pytestmark = pytest.mark.slow

ONE_OF_EACH_MODULE = {"ask", "read", "status", "wait", "search", "pins", "tasks", "task take"}
LIBRARIES = {"annotated_doc", "locket", "relay", "shellingham", "typer"}
COSTLY = {"asyncio", "importlib.metadata", "multiprocessing", "sqlite3", "urllib.request"}
# It also says whether the collector, which is stopped for the imports, runs again.
_PROGRAM = """
import atexit, gc, sys
before = set(sys.modules)
atexit.register(lambda: print(gc.isenabled(), gc.get_freeze_count() > 0, *set(sys.modules) - before))
from relay.__main__ import main
main()
"""


def test_an_everyday_command_loads_nothing_costly(relay, tmp_path):
    room = make_room(relay.api)
    ada, bo = (Colleague(tmp_path / name, relay.url).join(room, name) for name in ("ada", "bo"))
    for name, arguments in everyday_commands(bo, "ada"):
        if name not in ONE_OF_EACH_MODULE:
            ada.text(*arguments)
            continue
        command = [sys.executable, "-c", _PROGRAM, *map(str, arguments)]
        done = subprocess.run(command, env=clean_environment(**ada.settings), capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        collects, is_frozen, *modules = done.stdout.splitlines()[-1].split()
        assert collects == is_frozen == "True"
        packages = {each.partition(".")[0] for each in modules if not each.startswith("_sysconfig")}
        assert packages - sys.stdlib_module_names <= LIBRARIES, name
        assert not COSTLY.intersection(modules), name
        assert len(modules) <= 280, name
