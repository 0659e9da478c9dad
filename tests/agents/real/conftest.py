from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.agents.real.drivers import AGENTS
from tests.agents.real.model import Model
from tests.support.far_proxy import FarProxy
from tests.support.scratch import scratch_folder


def pytest_collection_modifyitems(items):
    """A test may start several agents, each of which is slow to start on a busy machine."""
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.timeout(400))


@pytest.fixture
def make_agent():
    """`make_agent("codex")` is that agent with a home, a project and a model of its own."""
    with ExitStack() as stack:

        def make(name):
            folder = stack.enter_context(scratch_folder())
            return stack.enter_context(AGENTS[name](folder, stack.enter_context(Model())))

        yield make


@pytest.fixture(params=AGENTS)
def agent(request, make_agent):
    """Each agent in turn. For fewer: `@pytest.mark.parametrize("agent", ["codex"], indirect=True)`."""
    return make_agent(request.param)


@pytest.fixture
def far(relay, tmp_path):
    """For `Team`: the relay over HTTPS, at a round trip of 400 ms."""
    with FarProxy(relay.url, tmp_path) as proxy:
        yield proxy


@pytest.fixture
def model(agent):
    return agent.model
