from contextlib import ExitStack

import pytest

from tests.server.mcp.agent import mcp_agent
from tests.support.workers import bearer


@pytest.fixture
def connect():
    with ExitStack() as stack:

        def connect(machine, headers=None, **options):
            headers = bearer(machine.token) | (headers or {})
            return stack.enter_context(mcp_agent(f"{machine.api.url}/mcp", headers, **options))

        yield connect
