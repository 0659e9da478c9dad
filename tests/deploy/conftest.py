import pytest

from tests.deploy.proxies import PROXIES, start_proxy
from tests.deploy.shipped import program
from tests.support.scratch import scratch_folder
from tests.support.server import RelayProcess, free_port


@pytest.fixture(scope="module")
def public_port():
    return free_port()


@pytest.fixture(scope="module")
def proxied_relay(postgres, public_port):
    """A relay set up as the install page says for a proxy on its own host."""
    settings = {"RELAY_URL": f"https://127.0.0.1:{public_port}", "RELAY_TRUSTED_PROXIES": "127.0.0.1"}
    with scratch_folder() as folder, RelayProcess(folder, postgres.create_database(), **settings) as relay:
        yield relay


@pytest.fixture(scope="module", params=PROXIES)
def proxy_name(request):
    program(request.param)
    return request.param


@pytest.fixture(scope="module")
def proxy(proxy_name, proxied_relay, public_port):
    """Each proxy in turn, before `proxied_relay`."""
    with start_proxy(proxy_name, proxied_relay.port, public_port) as proxy:
        yield proxy
