"""Limits are counted within a worker, so these relays have one."""

import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from types import SimpleNamespace

import httpx
import pytest

from relay.server.platform import rate_limit, traffic
from relay.server.settings import Settings
from relay.shared.errors import Refusal
from tests.support.api import assert_refused, refused
from tests.support.builders import Machine, Session, ids, make_machine, make_room, new_id, new_secret
from tests.support.scratch import scratch_folder
from tests.support.server import RelayProcess
from tests.support.tenants import ADMIN, Tenant
from tests.support.workers import bearer, log_line

pytestmark = pytest.mark.slow

MACHINE = "/v1/rooms/machine"
ADDRESSES = (f"192.0.2.{host}" for host in count(1))


@pytest.fixture(scope="module")
def strict(postgres):
    """The tests' usual client is its proxy."""
    settings = {"RELAY_RATE_LIMIT": 1, "RELAY_TRUSTED_PROXIES": "127.0.0.1"}
    with scratch_folder() as folder, RelayProcess(folder, postgres.create_database(), **settings) as relay:
        yield relay


def until_limited(send):
    """The answers before the first 429, and that one."""
    answers = []
    while (response := send()).status_code != 429:
        answers.append(response.status_code)
        assert len(answers) < 300, "never limited"
    assert_refused(response, 429, "rate_limited")
    assert int(response.headers["Retry-After"]) >= 1
    return answers, response


def from_address(relay, address, token=None, path=MACHINE):
    return relay.api.request("GET", path, token=token, headers={"X-Forwarded-For": address})


def test_a_machine_past_its_limit_is_told_how_long_to_wait_and_its_neighbour_is_not_limited(strict):
    noisy, quiet = make_machine(strict.api), make_machine(strict.api)
    answers, response = until_limited(lambda: noisy.request("GET", MACHINE))
    assert set(answers) == {200}
    assert len(answers) >= traffic.BURST_SECONDS
    quiet.describe()
    time.sleep(int(response.headers["Retry-After"]))
    noisy.describe()


def test_failures_are_limited_by_address_and_never_lock_out_a_good_secret(strict):
    address, room, tenant = next(ADDRESSES), make_room(strict.api), Tenant(strict.api)
    answers, _ = until_limited(lambda: from_address(strict, address, new_secret()))
    assert set(answers) == {401}
    assert len(answers) >= traffic.FAILURE_BURST
    assert from_address(strict, next(ADDRESSES), new_secret()).status_code == 401
    assert from_address(strict, address, make_machine(strict.api).token).status_code == 200
    for token in (strict.admin_token, tenant.token):
        assert from_address(strict, address, token, f"{ADMIN}/self").status_code == 200
    assert join(room.owner.api, address, room.invite().token).status_code == 200


def join(api, address, token):
    machine = Machine(api)
    body = {"request_id": new_id(), "invite_token": token, "machine_id": machine.id, "machine_name": "laptop"}
    return machine.request("POST", "/v1/rooms/join", json=body, headers={"X-Forwarded-For": address})


def test_failed_joins_are_limited(strict):
    address = next(ADDRESSES)
    answers, _ = until_limited(lambda: join(strict.api, address, new_secret()))
    assert set(answers) == {410}


def test_a_client_behind_the_proxy_cannot_forge_its_address_or_roam_its_ipv6_network(strict):
    hosts = count(1)
    _, response = until_limited(lambda: from_address(strict, f"{new_id()}, 2001:db8::{next(hosts):x}"))
    assert log_line(strict, response)["address"].startswith("2001:db8::")
    assert from_address(strict, "2001:db8:0:1::1").status_code == 401


def test_a_forwarded_address_is_ignored_from_anyone_but_a_trusted_proxy(strict, relay):
    assert log_line(relay, from_address(relay, next(ADDRESSES)))["address"] == "127.0.0.1"
    try:
        direct = httpx.Client(transport=httpx.HTTPTransport(local_address="127.0.0.2"), trust_env=False)
        with direct:
            response = direct.get(strict.url + MACHINE, headers={"X-Forwarded-For": next(ADDRESSES)})
    except httpx.ConnectError:
        pytest.skip("This system has only one loopback address.")
    assert log_line(strict, response)["address"] == "127.0.0.2"


def test_a_limit_of_zero_turns_both_limits_off(relay, room):
    assert relay.settings["RELAY_RATE_LIMIT"] == 0
    with httpx.Client(base_url=relay.url, trust_env=False) as client:
        assert {client.get(MACHINE).status_code for _ in range(2 * traffic.FAILURE_BURST)} == {401}
        assert {client.get(MACHINE, headers=bearer(room.owner.token)).status_code for _ in range(20)} == {200}


def test_128_sessions_that_each_call_a_model_every_two_seconds_never_meet_the_default(monkeypatch):
    now = SimpleNamespace(seconds=1000.0)
    monkeypatch.setattr(rate_limit, "time", SimpleNamespace(monotonic=lambda: now.seconds))
    requests = traffic.Traffic(Settings.model_fields["rate_limit"].default).requests

    def send(number):
        for _ in range(number):
            requests.take("gateway")

    for _ in range(150):
        # Three polls, a receipt and a publish each, all at the same instant, beside the gateway's own round.
        send(128 * 5 + 128 + 3)
        now.seconds += 2
    with pytest.raises(Refusal):
        send(10_000)


def test_128_sessions_poll_together_under_the_default(scratch, relay):
    with RelayProcess(scratch, relay.database, RELAY_RATE_LIMIT=None) as usual:
        room = make_room(usual.api)
        sessions = [Session(room, room.owner) for _ in range(128)]
        room.present(room.owner, sessions)
        with ThreadPoolExecutor(8) as threads:
            polls = threads.map(lambda each: [each.pending(), each.pending(), ids(each.inbox())], sessions)
            assert list(polls) == [[[], [], []]] * 128


def test_a_machine_that_keeps_inventing_session_ids_is_slowed_and_keeps_those_it_has(scratch, database):
    with RelayProcess(scratch, database, RELAY_RATE_LIMIT=None) as relay:
        room = make_room(relay.api)
        for _ in range(traffic.CLAIM_BURST // 128):
            room.present(room.owner, shown := [Session(room, room.owner) for _ in range(128)])
        with refused(429, "rate_limited"):
            for _ in range(2):
                room.present(room.owner, [Session(room, room.owner) for _ in range(128)])
        room.present(room.owner, shown[:5])
        room.session(room.admit())
