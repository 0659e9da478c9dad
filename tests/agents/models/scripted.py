"""A model server on loopback that says what a test tells it to, in Ollama's style and in OpenAI's."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


@dataclass
class Says:
    text: str = ""
    thinking: str = ""
    # None ends the stream without its last event.
    finish: str | None = "stop"
    usage: dict = field(default_factory=lambda: {"prompt_tokens": 11, "completion_tokens": 7})


@dataclass
class Status:
    code: int
    body: object = ""
    headers: dict = field(default_factory=dict)


class Request(NamedTuple):
    path: str
    headers: dict
    body: dict | None

    @property
    def prompt(self):
        return "\n".join(message["content"] for message in self.body["messages"])


class Scripted:
    """Each chat gets the next of `replies`, and the last is repeated.

    A reply is a string, a `Says`, a `Status`, or a function of the `Request` that gives one.
    `pages` has the answer for any other path. The routes are `.ollama` and `.openai`.
    """

    def __init__(self, *replies, model="scripted", context=32_768):
        self.replies, self.requests = list(replies), []
        self.pages = {
            "/api/tags": {"models": [{"name": f"{model}:latest", "model": f"{model}:latest"}]},
            "/api/show": {
                "capabilities": ["completion"],
                "model_info": {"general.architecture": "llama", "llama.context_length": context},
            },
            "/v1/models": {"data": [{"id": model, "max_model_len": context}]},
        }
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.script = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.ollama, self.openai = f"ollama:{model}@{self.url}", f"openai:{model}@{self.url}/v1"

    @property
    def chats(self):
        return [request for request in self.requests if "/chat" in request.path]

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

    def reply_to(self, request):
        self.requests.append(request)
        if "/chat" not in request.path:
            page = self.pages.get(request.path.partition("?")[0], Status(404, "404 page not found"))
            return page if isinstance(page, Status) else Status(200, page)
        reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, Status):
            return reply
        says = Says(reply) if isinstance(reply, str) else reply
        if request.path == "/api/chat":
            return Status(200, "".join(f"{json.dumps(each)}\n" for each in _ollama_events(says)))
        events = "".join(f"data: {json.dumps(each)}\n\n" for each in _openai_events(says))
        end = "data: [DONE]\n\n" if says.finish else ""
        return Status(200, f": waiting\n\n{events}{end}", {"Content-Type": "text/event-stream"})


def _pieces(text):
    """Short enough to split a tag."""
    return [text[start : start + 5] for start in range(0, len(text), 5)]


def _ollama_events(says):
    yield from ({"message": {"content": "", "thinking": each}} for each in _pieces(says.thinking))
    yield from ({"message": {"content": each}} for each in _pieces(says.text))
    if says.finish:
        counts = {"prompt_eval_count": "prompt_tokens", "eval_count": "completion_tokens"}
        yield {"done": True, "done_reason": says.finish} | {k: says.usage.get(v) for k, v in counts.items()}


def _openai_events(says):
    yield from ({"choices": [{"delta": {"reasoning_content": each}}]} for each in _pieces(says.thinking))
    yield from ({"choices": [{"delta": {"content": each}}]} for each in _pieces(says.text))
    if says.finish:
        yield {"choices": [{"delta": {}, "finish_reason": says.finish}]}
        yield {"choices": [], "usage": says.usage}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        status = self.server.script.reply_to(Request(self.path, headers, json.loads(sent or "null")))
        body = (status.body if isinstance(status.body, str) else json.dumps(status.body)).encode()
        try:
            self.send_response(status.code)
            for name, value in {"Content-Length": len(body), **status.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)
        except ConnectionError:
            pass  # The caller has given up.

    do_POST = do_CONNECT = do_GET

    def log_message(self, *words):
        pass
