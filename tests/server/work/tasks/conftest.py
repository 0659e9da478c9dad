import pytest

from tests.support.tasks import Worker


@pytest.fixture
def lead(room):
    return Worker(room, "lead")


@pytest.fixture
def scout(room):
    return Worker(room, "scout")


@pytest.fixture
def owner(room):
    return Worker(room, "owner", room.owner)
