"""Most of an everyday command's time goes on loading modules."""

import subprocess
import sys

import pytest
import typer

from relay.cli import main
from tests.cli.colleague import Colleague
from tests.cli.everyday import everyday_commands
from tests.support.builders import make_room
from tests.support.server import clean_environment

pytestmark = pytest.mark.slow

ONE_OF_EACH_MODULE = {"ask", "read", "status", "wait", "search", "pins", "tasks", "task take"}
LIBRARIES = {"annotated_doc", "locket", "relay", "shellingham", "typer"}
COSTLY = {"asyncio", "importlib.metadata", "multiprocessing", "sqlite3", "urllib.request"}
UNUSED = {"hmac", "tempfile", *(f"relay.client.{each}" for each in ("join_room", "leave_room", "links"))}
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
        assert not (COSTLY | UNUSED).intersection(modules), name
        assert len(modules) <= 270, name


def test_only_the_subcommand_that_is_named_is_built():
    def built(*arguments):
        group = typer.main.get_command(main.app)
        return set(
            group.resolve_command(group.make_context("relay", ["task"]), ["task", *arguments])[1].commands
        )

    assert built("add", "Mend it") == {"add"}
    assert built("return", "7") == {"return"}
    assert built() == built("--help") == built("ad") > {"add", "return"}


def test_shapes_become_dataclasses_on_first_use_and_a_direct_way_loads_no_proxy_library(tmp_path):
    program = """
import dataclasses, sys
from relay.client import Entry, Recipient, known_relays
assert "json" in {each.name for each in dataclasses.fields(Recipient)}
assert "__dataclass_params__" in vars(Recipient) and "__dataclass_params__" not in vars(Entry)
assert known_relays.way_to("https://127.0.0.2").proxy is None
assert sys.platform != "linux" or "urllib.request" not in sys.modules
"""
    environment = clean_environment(RELAY_HOME=tmp_path, https_proxy=None, HTTPS_PROXY=None)
    subprocess.run([sys.executable, "-c", program], env=environment, check=True)
