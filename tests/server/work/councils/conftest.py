import pytest


@pytest.fixture
def lead(room):
    """The convener, on the owner's machine, and not marked as a person."""
    return room.standing("lead")


@pytest.fixture
def ann(room):
    return room.standing("ann", room.admit())


@pytest.fixture
def bob(room):
    return room.standing("bob", room.admit())


@pytest.fixture
def person(room):
    """A person who moderates."""
    session = room.standing("pat")
    room.mark_person(session)
    return session
