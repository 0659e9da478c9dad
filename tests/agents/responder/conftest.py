import pytest

from tests.agents.responder.desk import Desk
from tests.support.leases import leases_renewed  # noqa: F401


@pytest.fixture
def desk(room, tmp_path):
    with Desk(room, tmp_path) as desk:
        yield desk
