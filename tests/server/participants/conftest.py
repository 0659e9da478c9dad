import pytest

from tests.support.participants import Actor


@pytest.fixture
def ann(room):
    return Actor(room, "ann")


@pytest.fixture
def bob(room):
    return Actor(room, "bob")
