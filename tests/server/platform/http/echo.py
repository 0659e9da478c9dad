"""The relay's connections in front of an application that tells what reached it."""

import asyncio
import json
import queue
import socket
import threading
from contextlib import contextmanager
from http.client import parse_headers

import uvicorn

from relay.server.platform.http.connection import SERVER_OPTIONS


class Echo:
    def __init__(self, listener):
        self.listener = listener
        self.events = queue.Queue()
        self.release = threading.Event()

    async def __call__(self, scope, receive, send):
        path, body = scope["path"], b""
        while path != "/unread":
            message = await receive()
            if message["type"] == "http.disconnect":
                return
            body += message["body"]
            if not message["more_body"]:
                break
        if path == "/slow":
            await asyncio.sleep(0.002)
        if path == "/held":
            self.events.put("held")
            self.events.put((await receive())["type"])
            return
        seen = {
            "method": scope["method"],
            "path": path,
            "query": scope["query_string"].decode(),
            "headers": [[part.decode("latin-1") for part in header] for header in scope["headers"]],
            "body": body.decode("latin-1"),
        }
        answer = json.dumps(seen).encode()
        length = len(answer) + {"/short": 1, "/long": -1}.get(path, 0)
        headers = [] if path == "/stream" else [(b"content-length", b"%d" % length)]
        if path.startswith("/header/"):
            headers.append(tuple(path.encode().split(b"/")[2:]))
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        if scope["query_string"] == b"pause":
            self.events.put("paused")
            await asyncio.to_thread(self.release.wait, 30)
        await send({"type": "http.response.body", "body": answer})

    @contextmanager
    def connect(self):
        with socket.create_connection(self.listener.getsockname(), timeout=30) as line:
            line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with line.makefile("rb") as stream:
                yield line, stream


@contextmanager
def echoing(listener=None, **options):
    echo = Echo(listener or socket.create_server(("127.0.0.1", 0)))
    server = echo.server = uvicorn.Server(
        uvicorn.Config(echo, **SERVER_OPTIONS | {"lifespan": "off"} | options)
    )
    thread = threading.Thread(target=server.run, args=([echo.listener.dup()],))
    thread.start()
    try:
        yield echo
    finally:
        echo.release.set()
        server.should_exit = True
        thread.join()
        echo.listener.close()


def read_head(stream):
    return int(stream.readline().split()[1]), parse_headers(stream)


def read_seen(stream):
    status, headers = read_head(stream)
    assert status == 200
    return json.loads(stream.read(int(headers["content-length"])))
