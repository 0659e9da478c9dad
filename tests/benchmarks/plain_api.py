"""For the tests' builders, a client that checks nothing, and so makes thousands of machines in seconds."""

import json as jsonlib
import threading
import time
from http.client import HTTPConnection
from types import SimpleNamespace
from urllib.parse import urlencode

from tests.support.api import Api


class PlainApi(Api):
    """Any refusal fails the run."""

    def __init__(self, relay):
        super().__init__(relay.url, relay.admin_token)
        self._port, self._own = relay.port, threading.local()

    def request(self, method, path, *, token, json=None, params=None, headers=None):
        # The relay may have closed a connection that has rested.
        if time.monotonic() > getattr(self._own, "fresh_until", 0):
            self._own.fresh_until = time.monotonic() + 60
            self._own.line = HTTPConnection("127.0.0.1", self._port, timeout=30)
        self._own.line.request(
            method,
            f"{path}?{urlencode(params)}" if params else path,
            None if json is None else jsonlib.dumps(json).encode(),
            {"Authorization": f"Bearer {token}", "Content-Type": "application/json"} | (headers or {}),
        )
        answer = self._own.line.getresponse()
        body = answer.read()
        assert answer.status == 200, body
        return SimpleNamespace(is_success=True, json=lambda: jsonlib.loads(body))
