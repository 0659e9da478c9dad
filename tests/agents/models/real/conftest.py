import pytest

from tests.agents.models import servers


@pytest.fixture(scope="session")
def ollama():
    """Its default context is small, so that a short question shows what happens to a long one."""
    with servers.ollama(OLLAMA_CONTEXT_LENGTH="256") as url:
        yield url


@pytest.fixture(scope="session")
def llama_cpp():
    with servers.llama_cpp() as url:
        yield url
