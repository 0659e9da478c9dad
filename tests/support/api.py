"""HTTP calls to a relay, with every answer checked against the contract.

`Api.request` returns the response whatever its status; `assert_refused` goes with it. A `Caller` returns
the JSON of a success and raises `Refusal` otherwise; `with refused(...)` goes with that.
"""

import json as jsonlib
import threading
from contextlib import contextmanager
from functools import cache
from weakref import WeakValueDictionary

import httpx
import pytest

from tests.support.contract import check_answer

NO_BODY = object()
# The latest `Api` for each URL.
API_AT = WeakValueDictionary()


_own = threading.local()
_ssl_context = cache(httpx.create_ssl_context)


def client():
    """One for each thread, because a shared pool can close a connection that another thread is reading."""
    if not hasattr(_own, "client"):
        _own.client = httpx.Client(trust_env=False, timeout=30, verify=_ssl_context(trust_env=False))
    return _own.client


class Api:
    is_current = True
    """False for a released relay, which today's openapi.json does not describe."""

    def __init__(self, url, admin_token=None):
        self.url = url
        API_AT[url] = self
        self.admin = Caller(self, admin_token)

    def request(self, method, path, *, token=None, json=NO_BODY, content=None, params=None, headers=None):
        """Send `json` as JSON, or `content` (bytes, or an iterator of them for a chunked body) as it is."""
        sent = httpx.Headers()
        if json is not NO_BODY:
            # A lone surrogate has no UTF-8 form; `backslashreplace` writes it as its JSON escape.
            content = jsonlib.dumps(json, ensure_ascii=False).encode("utf-8", "backslashreplace")
        if content is not None:
            sent["Content-Type"] = "application/json"
        if token is not None:
            sent["Authorization"] = f"Bearer {token}"
        sent.update(headers)
        url = self.url + path
        request = client().build_request(method, url, content=content, params=params or None, headers=sent)
        response = client().send(request, stream=True)
        if response.headers.get("Content-Type", "").startswith("text/event-stream"):
            response.close()  # It has no end. tests.support.events reads one.
        else:
            response.read()
        check_answer(response, is_current=self.is_current)
        return response


class Caller:
    """Whoever holds one bearer token."""

    def __init__(self, api, token):
        self.api = api
        self.token = token

    def request(self, method, path, **options):
        return self.api.request(method, path, token=self.token, **options)

    def call(self, method, path, **options):
        response = self.request(method, path, **options)
        if not response.is_success:
            raise Refusal(response)
        return response.json()

    def get(self, path, **params):
        return self.call("GET", path, params=params)

    def post(self, path, body=NO_BODY):
        return self.call("POST", path, json=body)

    def put(self, path, body=NO_BODY):
        return self.call("PUT", path, json=body)

    def patch(self, path, body):
        return self.call("PATCH", path, json=body)

    def delete(self, path):
        return self.call("DELETE", path)


class Refusal(Exception):
    def __init__(self, response):
        super().__init__(
            f"{response.request.method} {response.url.path}: {response.status_code} {response.text}"
        )
        self.response = response
        self.status = response.status_code
        self.code = response.json()["error"]["code"]
        self.message = response.json()["error"]["message"]


def assert_refused(response, status, code):
    __tracebackhide__ = True
    assert response.status_code == status, f"expected {status} {code}: {response.status_code} {response.text}"
    assert response.json()["error"]["code"] == code, f"expected {code}: {response.text}"


@contextmanager
def refused(status, code):
    """Expect a `Caller` in the block to be refused in just this way. Yields pytest's exception info."""
    __tracebackhide__ = True
    with pytest.raises(Refusal) as caught:
        yield caught
    assert_refused(caught.value.response, status, code)
