"""Metrics and logs."""

import pytest
from prometheus_client.parser import text_string_to_metric_families

from relay.server.app import routes
from tests.support.api import assert_refused
from tests.support.builders import new_id, new_secret
from tests.support.server import RelayProcess
from tests.support.tenants import ADMIN
from tests.support.waiting import wait_until
from tests.support.workers import bearer, each_worker, log_line

pytestmark = pytest.mark.slow


def samples(response):
    assert response.status_code == 200
    return [sample for family in text_string_to_metric_families(response.text) for sample in family.samples]


def total(response, name, **labels):
    return sum(each.value for each in samples(response) if (each.name, each.labels) == (name, labels))


def test_every_worker_reports_the_requests_of_all(relay):
    with each_worker(relay) as workers:

        def counts():
            pages = [worker.get("/metrics", headers=bearer(relay.admin_token)) for worker in workers]
            return [
                total(page, "relay_requests_total", route="identify_admin", status="401") for page in pages
            ]

        before = counts()[0]
        for worker, requests in zip(workers, (3, 4), strict=True):
            for _ in range(requests):
                worker.get(f"{ADMIN}/self")
        assert wait_until(lambda: counts() == [before + 7] * 2)


def test_labels_hold_nothing_that_a_caller_chose(api, room):
    for method, path in (("GET", f"/{new_id()}"), ("PURGE", "/v1/rooms"), ("GET", f"{room.path}/entries/7")):
        room.owner.request(method, path)
    labels = [sample.labels for sample in samples(api.admin.request("GET", "/metrics"))]
    assert {name for each in labels for name in each} == {"route", "status", "le"}
    names = {each["route"].removesuffix("_held") for each in labels if "route" in each}
    assert names - {route.name for route in routes()} == {"unknown"}


def test_totals_follow_the_database(api, author):
    before = api.admin.request("GET", "/metrics")
    author.publish("é")
    after = api.admin.request("GET", "/metrics")
    assert [total(after, name) - total(before, name) for name in ("relay_entries", "relay_stored_bytes")] == [
        1,
        2,
    ]
    assert total(after, "relay_database_up") == 1


def test_the_metrics_token_opens_metrics_and_nothing_else(scratch, relay):
    token = new_secret()
    with RelayProcess(scratch, relay.database, RELAY_METRICS_TOKEN=token) as own:
        assert_refused(own.api.request("GET", "/metrics"), 401, "unauthorized")
        assert_refused(own.api.request("GET", "/metrics", token=new_secret()), 403, "forbidden")
        assert_refused(own.api.request("GET", f"{ADMIN}/self", token=token), 403, "forbidden")
        page = own.api.request("GET", "/metrics", token=token)
        assert total(page, "relay_requests_total", route="metrics", status="401") == 1


def test_an_answers_request_id_finds_its_line_in_the_log_and_is_never_the_callers(relay, room):
    options = {"json": {}, "headers": {"X-Request-Id": "chosen"}}
    first, second = (room.owner.request("POST", f"{room.path}/entries", **options) for _ in range(2))
    assert len({first.headers["X-Request-Id"], second.headers["X-Request-Id"], "chosen"}) == 3
    expected = {"request_id": first.headers["X-Request-Id"], "route": "publish", "room_id": room.id}
    assert log_line(relay, first).items() >= (expected | {"status": 400, "code": "invalid_request"}).items()
