"""Assembly: the routes, and what a worker holds while it runs."""

import asyncio
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from typing import Any, cast

from fastapi import FastAPI
from starlette.types import ASGIApp
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

import relay.server.tables  # noqa: F401
from relay.server import housekeeping
from relay.server.access.invitations import routes as invitations
from relay.server.access.keys.callers import recognise_key
from relay.server.access.machines import routes as machines
from relay.server.access.presence import routes as presence
from relay.server.access.rooms import routes as rooms
from relay.server.administration import metrics_routes, room_routes, tenant_routes
from relay.server.console import opening, pages, qr_code, render
from relay.server.mcp import routes as mcp
from relay.server.messages.attachments import routes as attachments
from relay.server.messages.entries import routes as entries
from relay.server.messages.history import routes as history
from relay.server.messages.push import routes as push
from relay.server.messages.push.listener import Listener
from relay.server.notifications import routes as notifications
from relay.server.notifications.sender import Sender
from relay.server.participants import routes as participants
from relay.server.participants.callers import offer_renewal
from relay.server.participants.gateways import routes as gateways
from relay.server.participants.keys import routes as keys
from relay.server.platform import logs
from relay.server.platform.db.batches import Batches
from relay.server.platform.db.pool import Database
from relay.server.platform.garbage_collector import calm_collector
from relay.server.platform.http import health, openapi
from relay.server.platform.http.boundary import Boundary
from relay.server.platform.http.call import Call
from relay.server.platform.http.router import Dispatch, Route, Router
from relay.server.platform.requester import Worker
from relay.server.platform.traffic import Traffic
from relay.server.platform.waiters import Waiters
from relay.server.settings import Settings
from relay.server.work.councils import routes as councils
from relay.server.work.councils.review import routes as reviews
from relay.server.work.decisions import routes as decisions
from relay.server.work.moderation import routes as moderation
from relay.server.work.overlaps import routes as overlaps
from relay.server.work.pins import routes as pins
from relay.server.work.rounds import routes as rounds
from relay.server.work.tasks import routes as tasks

# Routes are tried in order, so the busiest come first.
_FEATURES = (
    entries,
    gateways,
    rooms,
    machines,
    presence,
    invitations,
    health,
    push,
    history,
    participants,
    mcp,
    rounds,
    tasks,
    decisions,
    pins,
    councils,
    reviews,
    attachments,
    moderation,
    overlaps,
    notifications,
    keys,
    room_routes,
    tenant_routes,
    metrics_routes,
    render,
    opening,
    qr_code,
    pages,
)


_own = Router("", "Pages")


def routes() -> list[Route]:
    every = [*(route for feature in _FEATURES for route in feature.route.routes), *_own.routes]
    for route in every:
        offer_renewal(route)
        if route.takes_keys:
            route.recognise_key = recognise_key
    return every


# FastAPI fails if two threads describe the same routes at once.
_describing = threading.Lock()


@cache
def _document() -> dict[str, Any]:
    return openapi.document(routes())


def openapi_document() -> dict[str, Any]:
    with _describing:
        return _document()


@_own("GET", "/openapi.json", include_in_schema=False)
async def describe_api(call: Call) -> dict[str, Any]:
    # Making it takes half a second, once.
    return await asyncio.to_thread(openapi_document)


def create_app(settings: Settings) -> ASGIApp:
    """`settings` has its `url` and `database_url` filled in."""
    logs.configure(settings.log_level)
    assert settings.database_url
    database_url = settings.database_url.get_secret_value()
    listen_url = (settings.listen_database_url or settings.database_url).get_secret_value()

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[dict[str, Worker]]:
        database = Database(database_url, settings.database_connections)
        tasks = [asyncio.create_task(loop) for loop in housekeeping.loops(database)]
        if settings.webhooks == "on":
            tasks.append(asyncio.create_task(Sender(database, settings).run()))
        waiters, batches = Waiters(), Batches(database.is_clear)
        tasks.append(asyncio.create_task(Listener(listen_url, database, waiters).run()))
        calm_collector()
        try:
            yield {"worker": Worker(settings, database, Traffic(settings.rate_limit), waiters, batches)}
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
            await batches.close()
            await database.close()

    app = Boundary(Dispatch(FastAPI(lifespan=lifespan, openapi_url=None), routes()))
    if settings.trusted_proxies:
        return cast(ASGIApp, ProxyHeadersMiddleware(cast(Any, app), settings.trusted_proxies))
    return app
