"""The page that Prometheus scrapes."""

import hmac
from typing import Annotated

from fastapi import Depends
from prometheus_client import CollectorRegistry, Gauge, generate_latest
from starlette.responses import PlainTextResponse

from relay.db.sql import Sql
from relay.errors import Refusal
from relay.http.call import Call
from relay.http.metrics import of_all_workers
from relay.http.routing import Router
from relay.presence.access import LIVE
from relay.tenants.callers import as_operator

route = Router("", "Health")

_TOTALS = Sql(f"""
    SELECT (SELECT count(*) FROM tenants WHERE deleted_at IS NULL) AS tenants,
        (SELECT count(*) FROM machines WHERE deleted_at IS NULL) AS machines,
        (SELECT count(*) FROM sessions session WHERE {LIVE}) AS live_sessions,
        count(*) AS rooms, coalesce(sum(entry_count), 0) AS entries,
        coalesce(sum(stored_bytes), 0) AS stored_bytes
    FROM rooms WHERE deleted_at IS NULL
""")


async def _as_scraper(call: Call) -> None:
    token = call.worker.settings.metrics_token
    if not (token and hmac.compare_digest(call.secret, token.get_secret_value())):
        await as_operator(call)


@route("GET", "/metrics", response_class=PlainTextResponse)
async def metrics(call: Call, scraper: Annotated[None, Depends(_as_scraper)]) -> PlainTextResponse:
    """Prometheus metrics of all this host's workers. For the operator token or `RELAY_METRICS_TOKEN`."""
    registry = CollectorRegistry()
    up = Gauge("relay_database_up", "1 if the database answered this scrape.", registry=registry)
    try:
        totals = await call.read(_TOTALS.one)
    except Refusal:
        up.set(0)
    else:
        up.set(1)
        for name, value in totals.items():
            Gauge(f"relay_{name}", f"The relay's {name.replace('_', ' ')}.", registry=registry).set(value)
    return PlainTextResponse(
        of_all_workers() + generate_latest(registry), media_type="text/plain; version=0.0.4"
    )
