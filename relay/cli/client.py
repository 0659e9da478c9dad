"""JSON calls to a relay, on the standard library alone so that commands start quickly."""

import json
from collections.abc import Mapping
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.parse import urlencode, urlsplit
from urllib.request import HTTPRedirectHandler, ProxyHandler, Request, build_opener

from relay.errors import CommandError
from relay.origin import LOOPBACK_HOSTS


class Refused(CommandError):
    """The relay answered with one of the protocol's errors."""

    def __init__(self, status: int, code: str, message: str) -> None:
        self.status = status
        self.code = code
        self.message = message
        super().__init__(f"{message} ({status} {code})")


class Unreachable(CommandError):
    """No relay answered. The request may or may not have been carried out."""


class _NoRedirects(HTTPRedirectHandler):
    """urllib would send the bearer token on to wherever a redirect points."""

    def redirect_request(self, *args: Any, **kwargs: Any) -> None:
        return None


class Client:
    def __init__(self, origin: str, token: str, *, timeout: float = 30) -> None:
        self.origin = origin
        self._token = token
        self._timeout = timeout
        # Loopback is plain HTTP, so a proxy would see the token.
        proxies = ProxyHandler({} if urlsplit(origin).hostname in LOOPBACK_HOSTS else None)
        self._opener = build_opener(proxies, _NoRedirects)

    def get(self, path: str, **query: str | int | None) -> Any:
        return self.call("GET", path, query=query)

    def post(self, path: str, body: object = None) -> Any:
        return self.call("POST", path, body)

    def call(
        self, method: str, path: str, body: object = None, *, query: Mapping[str, object] | None = None
    ) -> Any:
        """Return the answer's JSON. Query parameters that are None are left out."""
        parameters = urlencode({name: value for name, value in (query or {}).items() if value is not None})
        request = Request(self.origin + path + (f"?{parameters}" if parameters else ""), method=method)
        request.add_header("Authorization", f"Bearer {self._token}")
        request.add_header("User-Agent", "council-relay")
        if body is not None:
            request.add_header("Content-Type", "application/json")
            # A lone surrogate becomes its JSON escape, for the relay to refuse by name.
            request.data = json.dumps(body, ensure_ascii=False).encode(errors="backslashreplace")
        status, content = self._send(request)
        try:
            answer = json.loads(content)
            if status == 200:
                return answer
            raise Refused(status, answer["error"]["code"], answer["error"]["message"])
        except (ValueError, KeyError, TypeError):
            raise Unreachable(
                f"{self.origin} answered {status}, but not as a relay does. Check the address and its proxy."
            ) from None

    def _send(self, request: Request) -> tuple[int, bytes]:
        try:
            try:
                response = self._opener.open(request, timeout=self._timeout)
            except HTTPError as refusal:
                response = refusal
            with response:
                return response.status, response.read()
        except (OSError, HTTPException) as error:
            cause = error.reason if isinstance(error, URLError) else error
            reason = getattr(cause, "strerror", None) or cause
            raise Unreachable(f"Cannot reach {self.origin}: {reason}. Check that the relay runs.") from None
