import pytest

from tests.agents.responder.desk import Desk


@pytest.fixture
def desk(room, tmp_path):
    with Desk(room, tmp_path) as desk:
        yield desk
