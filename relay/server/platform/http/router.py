"""Routes that FastAPI documents from their signatures, and that check their input as the protocol says.

An endpoint takes `call`, then any of: a caller (a parameter with `Depends`), its path parameters, `query`
and `body`. FastAPI's own request handling coerces types, answers 422 and is slow,
so `Route` does that part itself, and refuses at import whatever else FastAPI would have run.
"""

import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, TypeVar, get_type_hints

from pydantic import create_model
from starlette.responses import Response
from starlette.routing import compile_path
from starlette.types import ASGIApp, Receive, Scope, Send

from relay.server.platform.http.answers import json_answer
from relay.server.platform.http.call import Call
from relay.server.platform.http.signatures import check_options, checked_caller
from relay.server.platform.shapes import Input, parse
from relay.shared.errors import Code, FailedAttempt, Refusal
from relay.shared.keys import is_key

Endpoint = TypeVar("Endpoint", bound=Callable[..., Awaitable[Any]])

_RAW_BODY = {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}


class Route:
    def __init__(
        self,
        method: str,
        path: str,
        endpoint: Callable[..., Awaitable[Any]],
        *,
        errors: Sequence[int] = (),
        routine: bool = False,
        headers: Sequence[Mapping[str, Any]] = (),
        raw_body: bool = False,
        keys: bool | None = None,
        **options: Any,
    ) -> None:
        """`errors` are the statuses beyond those of every route. A `routine` success is not logged.

        `headers` describes the request headers that the endpoint reads. With `raw_body`, it reads the body.

        `keys` says whether a key may call it. By default only a room's routes take one. It must get nothing
        of its machine's other rooms or sessions. A `room_id` in the path is checked for you, and so is a
        `session_id`, unless admins may call the route too.
        """
        check_options(endpoint, options)
        regex, _, self._path_names = compile_path(path)
        self.caller = checked_caller(endpoint, self._path_names)
        if headers:
            options["openapi_extra"] = {"parameters": list(headers)}
        if raw_body:
            options["openapi_extra"] = options.get("openapi_extra", {}) | {"requestBody": _RAW_BODY}
        self.path, self.endpoint, self.methods = path, endpoint, {method}
        self.name = self.operation_id = endpoint.__name__
        # For FastAPI, which is slow to study a route, and so sees them only when the document is wanted.
        self.options = options
        # These words are the protocol's own paths, so another method on one is 404, not a malformed id.
        pattern = regex.pattern.replace("(?P<room_id>", "(?!(?:machines?|join)(?:/|$))(?P<room_id>")
        self.path_regex = re.compile(pattern)
        self.errors = errors
        self.routine = routine
        self.takes_keys = path.startswith("/relay/v1/rooms/{room_id}") if keys is None else keys
        # The app gives it to the routes that take keys.
        self.recognise_key: Callable[[Call], Awaitable[None]] | None = None
        self._raw_body = raw_body
        self._hints = get_type_hints(endpoint, include_extras=True)
        self._body: type[Input] | None = self._hints.get("body")
        self._query: type[Input] | None = get_type_hints(endpoint).get("query")
        self.app: ASGIApp = self._serve

    @cached_property
    def _path(self) -> type[Input] | None:
        fields: dict[str, Any] = {name: (self._hints[name], ...) for name in self._path_names}
        return create_model("Path", __base__=Input, **fields) if fields else None

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        call = Call(scope, receive)
        result = await self._answer(call)
        answer = result if isinstance(result, Response) else json_answer(result)
        if call.answer_headers:
            answer.headers.update(call.answer_headers)
        await answer(scope, receive, send)

    async def _answer(self, call: Call) -> object:
        if self.caller is None:
            return await self.endpoint(call, **self._input(call, await call.bounded_body()))
        name, identify = self.caller
        try:
            call.present_secret()
            by_key = is_key(call.secret)
            if by_key and not self.recognise_key:
                message = "A key cannot do this. It needs a machine's own credential or an admin token."
                raise Refusal(Code.FORBIDDEN, message)
            if self._body:
                call.worker.database.check_queues(call.lane, call.scope["path_params"].get("room_id"))
            body = b"" if self._raw_body else await call.bounded_body((self._body or Input).if_too_large)
            if by_key and self.recognise_key:
                await self.recognise_key(call)
            return await self.endpoint(call, **{name: await identify(call)}, **self._input(call, body))
        except FailedAttempt:
            # Only failures are limited, so a neighbour's mistakes never lock out a good secret.
            call.worker.traffic.failures.take(call.network)
            raise

    def _input(self, call: Call, body: bytes) -> dict[str, Any]:
        values: dict[str, Any] = {}
        if self._path:
            values |= vars(parse(self._path, call.scope["path_params"], "path"))
            call.room_id = values.get("room_id")
        if self._query:
            values["query"] = parse(self._query, call.query_values(), "query")
        elif self.caller and call.scope["query_string"]:
            parse(Input, call.query_values(), "query")
        if self._body:
            values["body"] = parse(self._body, call.json_value(body), "body")
        return values


class Dispatch:
    """Takes a request straight to the first route that matches it. FastAPI is left the lifespan."""

    def __init__(self, app: ASGIApp, routes: Sequence[Route]) -> None:
        self._app = app
        self._by_method: dict[str, list[Route]] = {}
        for route in routes:
            for method in route.methods:
                self._by_method.setdefault(method, []).append(route)

    def __call__(self, scope: Scope, receive: Receive, send: Send) -> Awaitable[None]:
        if scope["type"] != "http":
            return self._app(scope, receive, send)
        for route in self._by_method.get(scope["method"], ()):
            if match := route.path_regex.match(scope["path"]):
                scope["route"], scope["path_params"] = route, match.groupdict()
                return route.app(scope, receive, send)
        raise Refusal(Code.NOT_FOUND, "No such path, or not with this method.")


class Router:
    def __init__(self, prefix: str, tag: str) -> None:
        self._prefix = prefix
        self._tag = tag
        self.routes: list[Route] = []

    def __call__(
        self, method: str, path: str, *, tag: str | None = None, **options: Any
    ) -> Callable[[Endpoint], Endpoint]:
        def add(endpoint: Endpoint) -> Endpoint:
            self.routes.append(
                Route(method, self._prefix + path, endpoint, tags=[tag or self._tag], **options)
            )
            return endpoint

        return add
