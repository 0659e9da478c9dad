"""Someone with a shell and a RELAY_HOME of their own. Commands run in this process unless started."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from unittest.mock import patch

from typer.testing import CliRunner

from relay.cli.main import app
from tests.support.server import clean_environment


class Colleague:
    def __init__(self, home, url, **settings):
        self.home = home
        self.settings = {"RELAY_HOME": home, "RELAY_URL": url, "RELAY_DATA_DIR": home / "data"} | settings

    def run(self, *arguments, stdin=None):
        with patch.dict(os.environ, clean_environment(**self.settings), clear=True):
            return CliRunner().invoke(app, list(map(str, arguments)), input=stdin, catch_exceptions=False)

    def text(self, *arguments, **options):
        done = self.run(*arguments, **options)
        assert done.exit_code == 0, done.stderr
        return done.stdout

    def json(self, *arguments, **options):
        return json.loads(self.text(*arguments, "--json", **options))

    def contents(self, *arguments):
        return [entry["content"] for entry in self.json(*arguments)["entries"]]

    def failure(self, *arguments, **options):
        done = self.run(*arguments, **options)
        assert (done.exit_code, done.stdout) == (1, ""), done.stderr
        return done.stderr

    def join(self, room, name):
        """Join one of the builders' rooms, on a machine called `desk`."""
        self.id = self.json("join", link_to(room), "--as", name, "--machine", "desk")["session_id"]
        return self

    @contextmanager
    def started(self, *arguments, stdin=subprocess.DEVNULL):
        """A command in a process of its own, for one that waits."""
        with subprocess.Popen(
            [sys.executable, "-m", "relay", *map(str, arguments)],
            env=clean_environment(**self.settings),
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        ) as process:
            try:
                yield process
            finally:
                process.kill()


def link_to(room):
    return room.invite().answer["invite_url"]
