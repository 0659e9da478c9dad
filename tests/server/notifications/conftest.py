import pytest

from tests.support.notices import Receiver


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server


@pytest.fixture
def lead(room):
    """A person on the owner's machine, and so a moderator."""
    return room.mark_person(room.standing("lead"))


@pytest.fixture
def bot(room):
    return room.standing("bot", room.admit())
