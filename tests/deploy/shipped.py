"""The deployment files as they are shipped, and the programs that read them."""

import os
import shutil
import subprocess
from contextlib import contextmanager

import pytest

from tests.support.project import PROJECT


def program(name):
    """The program's path. Without it the test is skipped, except in CI, where a skip would go unseen."""
    path = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{name} is not installed")
    return path


def shipped(name, replacements=None):
    """A file's text, with a test's own ports and paths in place of a server's."""
    text = (PROJECT / name).read_text(encoding="utf-8")
    for old, new in (replacements or {}).items():
        assert old in text, f"{name} no longer has {old!r}"
        text = text.replace(old, str(new))
    return text


def output_of(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@contextmanager
def running(command, log, **options):
    """Run a server for the length of the block, then stop it with SIGTERM."""
    with log.open("ab") as output:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, **options)
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(30)
        finally:
            process.kill()
