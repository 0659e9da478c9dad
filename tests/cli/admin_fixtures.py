"""Fixtures for the tests of `relay admin`."""

import pytest

from tests.cli.administrator import Team


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def team(relay):
    return Team(relay)
