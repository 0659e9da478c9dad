"""The floor: a bare FastAPI route that reads one row by key, on h11 with the relay's other settings."""

import sys
from contextlib import asynccontextmanager

import asyncpg
import uvicorn
from fastapi import FastAPI

from relay.server.operator.serve.listen_socket import entrances, listen
from relay.server.platform.garbage_collector import calm_collector
from relay.server.platform.http.connection import SERVER_OPTIONS


async def _no_reset(connection):
    """The pool's usual reset is a second round trip, which would make the floor easier to reach."""


@asynccontextmanager
async def lifespan(app):
    async with asyncpg.create_pool(sys.argv[1], min_size=10, max_size=10, reset=_no_reset) as app.state.pool:
        calm_collector()
        yield


app = FastAPI(lifespan=lifespan)


@app.get("/rooms/{room_id}")
async def read_room(room_id: str):
    row = await app.state.pool.fetchrow("SELECT name, created_at FROM rooms WHERE room_id = $1", room_id)
    return {"name": row["name"], "created_at": row["created_at"]}


if __name__ == "__main__":
    uvicorn.Server(uvicorn.Config(app, **SERVER_OPTIONS | {"http": "h11"})).run(
        entrances(listen("127.0.0.1", int(sys.argv[2])))
    )
