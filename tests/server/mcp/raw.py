"""MCP by plain HTTP, for a test that chooses each request's id or counts an answer's bytes."""

import itertools
import json

from tests.support.api import client
from tests.support.workers import bearer

MODERN = "2026-07-28"
ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": MODERN,
    "io.modelcontextprotocol/clientCapabilities": {},
}


def tool_call(number, tool, **arguments):
    params = {"name": tool, "arguments": arguments}
    return {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}


def result_of(answer):
    result = answer["result"]
    assert not result.get("isError"), result
    return json.loads(result["content"][0]["text"])


class Caller:
    def __init__(self, machine, *, modern=False):
        self.url, self.modern = machine.api.url, modern
        self.headers = bearer(machine.token) | {"Accept": "application/json, text/event-stream"}
        self.sizes, self.results, self.used = [], [], set()
        self._numbers = itertools.count(1000)

    def greet(self):
        hello = {
            "protocolVersion": "2025-11-25",
            "capabilities": {},
            "clientInfo": {"name": "t", "version": "1"},
        }
        answer = self.send({"id": 0, "method": "initialize", "params": hello})
        self.headers["Mcp-Session-Id"] = answer.headers["Mcp-Session-Id"]
        return self

    def send(self, message, headers=None, url=None):
        headers = self.headers | (headers or {})
        return client().post(f"{url or self.url}/mcp", json=message | {"jsonrpc": "2.0"}, headers=headers)

    def cancel(self, number, url=None):
        message = {"method": "notifications/cancelled", "params": {"requestId": number}}
        assert self.send(message, url=url).status_code == 202

    def withdraw(self, number):
        message = {"id": 0, "method": "relay/withdraw", "params": {"requestId": number}}
        assert self.send(message).json()["result"] == {}

    def __call__(self, tool, number=None, **arguments):
        message, headers = tool_call(number or next(self._numbers), tool, **arguments), {}
        if self.modern:
            message["params"]["_meta"] = ENVELOPE
            headers = {"MCP-Protocol-Version": MODERN, "Mcp-Method": "tools/call", "Mcp-Name": tool}
        answer = self.send(message, headers)
        self.used.add(tool)
        self.sizes.append(len(answer.content))
        self.results.append(result := result_of(answer.json()))
        return result
