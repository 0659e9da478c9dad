import pytest

from tests.support.api import assert_refused
from tests.support.builders import make_machine
from tests.support.server import RelayProcess

pytestmark = pytest.mark.slow

PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}


def ping(machine, origin, **headers):
    headers |= {"Origin": origin, "Accept": "application/json, text/event-stream"}
    return machine.request("POST", "/mcp", json=PING, headers=headers)


@pytest.mark.parametrize(
    "origin", ["http://localhost:6274", "http://127.0.0.1:8787", "http://[::1]", "app://editor"]
)
def test_a_client_on_the_users_own_computer_may_name_its_origin(room, origin):
    assert ping(room.owner, origin).json()["result"] == {}


@pytest.mark.parametrize(
    "origin",
    ["https://other.example", "HTTP://other.example", "http://localhost.other.example", "null", "localhost"],
)
def test_another_sites_page_is_refused_with_any_method_and_with_or_without_a_bearer(api, room, origin):
    assert_refused(ping(room.owner, origin), 403, "forbidden")
    for method in ("POST", "GET", "DELETE"):
        assert_refused(api.request(method, "/mcp", headers={"Origin": origin}), 403, "forbidden")


def test_the_relays_own_origin_is_its_setting_and_never_the_requests_host(database, scratch):
    with RelayProcess(scratch, database, RELAY_URL="https://Relay.example:443/") as relay:
        machine = make_machine(relay.api)
        assert ping(machine, "https://relay.example").status_code == 200
        assert_refused(ping(machine, "http://other.example", Host="other.example"), 403, "forbidden")
