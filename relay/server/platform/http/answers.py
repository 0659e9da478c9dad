"""Answers as they go on the wire."""

from typing import Self
from urllib.parse import quote

import orjson
from starlette.responses import Response, StreamingResponse
from starlette.types import Message, Receive, Scope, Send

from relay.shared.errors import CAUSE_HEADER, Code, Refusal

STATUS = {
    Code.INVALID_REQUEST: 400,
    Code.INVALID_THREAD: 400,
    Code.INVALID_RECIPIENT: 400,
    Code.INVALID_REPLY: 400,
    Code.UNAUTHORIZED: 401,
    Code.FORBIDDEN: 403,
    Code.NOT_FOUND: 404,
    Code.CONFLICT: 409,
    Code.CAPACITY: 409,
    Code.INACTIVE_SESSION: 409,
    Code.INVITE_UNAVAILABLE: 410,
    Code.TOO_LARGE: 413,
    Code.RATE_LIMITED: 429,
    Code.ROOMS_UNAVAILABLE: 503,
}

STANDARD_HEADERS = [
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"access-control-allow-origin", b"*"),
]


def _more(body: bytes | memoryview) -> Message:
    return {"type": "http.response.body", "body": body, "more_body": True}


class _Stream(StreamingResponse):
    async def stream_response(self, send: Send) -> None:
        await send({"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers})
        async for part in self.body_iterator:
            await send(_more(part.encode() if isinstance(part, str) else part))
            del part
            # uvicorn waits for a slow client before it sends, so this keeps the next part from being made.
            await send(_more(b""))
        await send({"type": "http.response.body"})


class Markdown(_Stream):
    media_type = "text/markdown"


class JsonLines(_Stream):
    media_type = "application/x-ndjson"


class Download(_Stream):
    """Whatever it holds, a browser saves it and never shows or runs it."""

    media_type = "application/octet-stream"

    def named(self, name: str, size: int) -> Self:
        self.headers["content-length"] = str(size)
        self.headers["content-disposition"] = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
        self.headers["content-security-policy"] = "default-src 'none'; sandbox"
        return self


class EventStream(_Stream):
    media_type = "text/event-stream"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """The stream's waiter listens for the client's leaving, so this need not."""
        self.headers["x-accel-buffering"] = "no"
        await self.stream_response(send)


def json_answer(value: object, status: int = 200) -> Response:
    return Response(orjson.dumps(value), status, media_type="application/json")


def refusal_answer(refusal: Refusal) -> Response:
    answer = json_answer({"error": {"code": refusal.code, "message": refusal.message}}, STATUS[refusal.code])
    if refusal.retry_after is not None:
        answer.headers["retry-after"] = str(refusal.retry_after)
    if refusal.cause:
        answer.headers[CAUSE_HEADER] = refusal.cause
    if refusal.code is Code.UNAUTHORIZED:
        answer.headers["www-authenticate"] = "Bearer"
    return answer
