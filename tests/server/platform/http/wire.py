"""HTTP written byte by byte, for requests that a client library would not send."""

import json
import socket
from http.client import HTTPResponse

import httpx

from tests.support.contract import check_answer

CHUNKED = "Transfer-Encoding: chunked"
JAVA_UPGRADE = ("Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c", "HTTP2-Settings: AAEAAEAAAAIAAAAA")


class Wire:
    """One connection to a relay."""

    def __init__(self, relay):
        self.url = relay.url
        self.socket = socket.create_connection(("127.0.0.1", relay.port), timeout=30)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.socket.close()

    def begin(self, method, path, token, *headers):
        self.request = httpx.Request(method, self.url + path)
        usual = ["Host: 127.0.0.1", f"Authorization: Bearer {token}", "Content-Type: application/json"]
        self.send("\r\n".join([f"{method} {path} HTTP/1.1", *usual, *headers, "", ""]).encode())

    def begin_publishing(self, session, *headers):
        self.begin("POST", f"{session.room.path}/entries", session.machine.token, *headers)

    def send(self, data):
        self.socket.sendall(data)

    def send_chunk(self, data):
        self.send(b"%x\r\n%s\r\n" % (len(data), data))

    def answer(self):
        with HTTPResponse(self.socket) as raw:
            raw.begin()
            response = httpx.Response(raw.status, headers=raw.getheaders(), content=raw.read())
        response.request = self.request
        check_answer(response)
        return response

    def read_until_closed(self):
        with self.socket.makefile("rb") as stream:
            return stream.read()


def publication(session, content="The build is green.", **fields):
    """The body of a publish, as UTF-8."""
    body = {"session_id": session.id, "publication": {"content": content, "kind": "coordination"} | fields}
    return json.dumps(body, ensure_ascii=False).encode()
