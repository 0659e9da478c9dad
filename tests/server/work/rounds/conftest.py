import pytest


@pytest.fixture
def tester(room):
    """A running session of a third machine."""
    return room.session(room.admit(), title="tester")
