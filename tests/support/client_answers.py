"""Check against openapi.json the answers that the Python client gets in the tests' own process."""

import json
from contextlib import contextmanager

import pytest

from relay.client.connection import Connection
from relay.client.errors import Refused
from tests.support.api import API_AT
from tests.support.openapi import check_described

_exchange = Connection._exchange


@pytest.fixture(autouse=True)
def client_mismatches():
    """They fail the test at its end, since a command or a thread could swallow an exception."""
    mismatches = []

    def check(*answer):
        try:
            check_described(*answer)
        except AssertionError as mismatch:
            mismatches.append(str(mismatch))

    @contextmanager
    def checked_exchange(connection, method, path, *rest):
        api = API_AT.get(connection.origin)
        check_if_ours = check if api and api.is_current else lambda *answer: None
        try:
            with _exchange(connection, method, path, *rest) as response:
                head = (
                    method,
                    path.partition("?")[0],
                    response.status,
                    response.getheader("Content-Type", ""),
                )
                check_if_ours(*head, None)
                read = response.read

                def checked_read(size=None):
                    content = read(size)
                    if size is None:
                        check_if_ours(*head, content)
                    return content

                response.read = checked_read
                yield response
        except Refused as refusal:
            error = {"error": {"code": refusal.code, "message": refusal.message}}
            check_if_ours(
                method, path.partition("?")[0], refusal.status, "application/json", json.dumps(error)
            )
            raise

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Connection, "_exchange", checked_exchange)
        yield mismatches
    assert not mismatches, "\n".join(mismatches)
