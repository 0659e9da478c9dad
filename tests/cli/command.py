"""Running `relay` to its end, as a user does."""

import subprocess
import sys

from tests.support.server import clean_environment


def run(folder, *arguments, program=(sys.executable, "-m", "relay"), **settings):
    environment = clean_environment(**{"RELAY_DATA_DIR": folder / "data"} | settings)
    return subprocess.run(
        [*program, *arguments], cwd=folder, env=environment, capture_output=True, text=True, timeout=110
    )


def failure(done):
    """The one line of a command that failed."""
    assert (done.returncode, done.stdout) == (1, ""), done.stderr
    (line,) = done.stderr.splitlines()
    return line
