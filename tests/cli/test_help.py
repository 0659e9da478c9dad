import re

import pytest

from relay.cli.main import _PLACES
from tests.cli.colleague import Colleague


@pytest.fixture
def user(tmp_path):
    return Colleague(tmp_path, "http://127.0.0.1:1", COLUMNS="80")


@pytest.mark.parametrize("typed", [["--help"], []])
def test_the_help_names_every_command_on_one_screen(user, typed):
    lines = user.run(*typed).stdout.rstrip().splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) <= 80
    assert set(_PLACES) <= set(re.findall(r"[\w-]+", "\n".join(lines)))


def test_the_long_list_says_what_each_command_does(user):
    assert re.findall(r"^  (\S+) +[A-Z]", user.text("--commands"), re.MULTILINE) == list(_PLACES)
