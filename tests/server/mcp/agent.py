"""The official MCP client, over a real socket, behind plain calls."""

import json
from contextlib import asynccontextmanager, contextmanager

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


class ToolFailed(Exception):
    pass


class Agent:
    def __init__(self, portal, client):
        self.portal = portal
        self.client = client

    def start(self, tool, **arguments):
        """Begin a call, and return a function that gives its result."""
        future = self.portal.start_task_soon(self.client.call_tool, tool, arguments)

        def finish():
            # Sooner than a waiter's slow poll, so a wait that missed its hint fails.
            result = future.result(14)
            if result.is_error:
                raise ToolFailed(result.content[0].text)
            return json.loads(result.content[0].text)

        return finish

    def __call__(self, tool, **arguments):
        return self.start(tool, **arguments)()


@contextmanager
def mcp_agent(url, headers, **options):
    @asynccontextmanager
    async def connect():
        async with (
            httpx2.AsyncClient(headers=headers, timeout=70, trust_env=False, verify=False) as http,
            Client(streamable_http_client(url, http_client=http), **options) as client,
        ):
            yield client

    with start_blocking_portal() as portal, portal.wrap_async_context_manager(connect()) as client:
        yield Agent(portal, client)
