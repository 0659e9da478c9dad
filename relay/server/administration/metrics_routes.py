"""The page that Prometheus scrapes."""

import hmac
from collections.abc import Iterator
from typing import Annotated

from fastapi import Depends
from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from starlette.responses import PlainTextResponse

from relay.server.access.presence.access import LIVE
from relay.server.access.tenants.callers import as_operator
from relay.server.platform.db.sql import Sql
from relay.server.platform.http.call import Call
from relay.server.platform.http.metrics import of_all_workers
from relay.server.platform.http.router import Router
from relay.server.platform.jobs import queue
from relay.shared.errors import Refusal

route = Router("", "Health")

_TOTALS = Sql(f"""
    SELECT (SELECT count(*) FROM tenants WHERE deleted_at IS NULL) AS tenants,
        (SELECT count(*) FROM machines WHERE deleted_at IS NULL) AS machines,
        (SELECT count(*) FROM sessions session WHERE {LIVE}) AS live_sessions, {queue.TOTALS},
        (SELECT coalesce(max(forks), 0) FROM timeline) AS database_forks,
        count(*) AS rooms, coalesce(sum(entry_count), 0) AS entries,
        coalesce(sum(stored_bytes), 0) AS stored_bytes
    FROM rooms WHERE deleted_at IS NULL
""")


class _Snapshot(Collector):
    """A `Gauge` would be kept in its worker's file, and come back stale in every later scrape."""

    def __init__(self, totals: dict[str, int]) -> None:
        self._totals = totals

    def collect(self) -> Iterator[GaugeMetricFamily]:
        for name, value in self._totals.items():
            yield GaugeMetricFamily(f"relay_{name}", f"At this scrape: {name.replace('_', ' ')}.", value)


async def _as_scraper(call: Call) -> None:
    token = call.worker.settings.metrics_token
    if not (token and hmac.compare_digest(call.secret, token.get_secret_value())):
        await as_operator(call)


@route("GET", "/metrics", response_class=PlainTextResponse)
async def metrics(call: Call, scraper: Annotated[None, Depends(_as_scraper)]) -> PlainTextResponse:
    """Prometheus metrics of all this host's workers. For the operator token or `RELAY_METRICS_TOKEN`."""
    try:
        totals = {"database_up": 1, **dict(await call.read(_TOTALS.one))}
    except Refusal:
        totals = {"database_up": 0}
    page = of_all_workers() + generate_latest(_Snapshot(totals))
    return PlainTextResponse(page, media_type="text/plain; version=0.0.4")
