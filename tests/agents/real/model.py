"""A model on loopback that follows a script and records what it is sent.

    model.script(Shell("ls"), lambda request: room.ask(...), Shell("ls"), Say("Done."))

A callable runs when its request arrives. If it returns a step, that is the answer; if not, the next step is.
When a script has run out, the model says `END`. It is also the agents' proxy, and lets nothing through.
"""

import json
import re
import threading
from collections import deque
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.agents.real.apis import APIS, Responses
from tests.agents.real.steps import ApiError, Call, Hang, Mcp, Refuse, Say, Shell, Subagent, Write
from tests.support.waiting import wait_until

END = "The script is over."
Step = ApiError | Call | Hang | Mcp | Refuse | Say | Shell | Subagent | Write


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)


@dataclass(repr=False)
class Request:
    api: object
    body: dict
    path: str

    @property
    def model(self):
        return self.body.get("model") or re.search(r"/models/(.*):", self.path)[1]

    @property
    def text(self):
        """Every string in the whole conversation so far, without the tools' descriptions."""
        return "\n".join(_strings({key: value for key, value in self.body.items() if key != "tools"}))

    @property
    def tools(self):
        """The definitions of the tools on offer, by name."""
        return self.api.tools(self.body)

    def prompted(self, words):
        """Whether `words` came as a user's message, and not only in a tool's call or result."""
        return any(words in prompt for prompt in self.api.prompts(self.body))


class Model:
    def __init__(self):
        self.requests = []
        self.side_requests = []  # Those with no tools, such as for a title. They take no step.
        self.refused = []  # Where agents tried to go through the proxy.
        self._scripts = {}
        self._failures = []
        self._stopped = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._stopped.set()
        self._server.shutdown()
        self._server.server_close()
        if self._failures:
            raise self._failures[0]

    def script(self, *steps, prompt=None):
        """Add steps. With `prompt` they are only for conversations in which the user said that."""
        self._scripts.setdefault(prompt, deque()).extend(steps)

    def until_offered(self, server):
        """A step that passes time until OpenCode 2, which waits for no MCP server, offers its tools."""
        tries = iter(range(200))

        def step(request):
            if not hasattr(request.api, "by_code") or f"tools.{server}." in json.dumps(request.body):
                return None
            self._scripts[None].appendleft(step)
            return Shell(f"sleep 0.3; echo {next(tries)}")

        return step

    @property
    def text(self):
        """The text of the last request, which repeats the earlier ones of its conversation."""
        return self.requests[-1].text

    def saw(self, words):
        """The requests that hold `words`."""
        return [request for request in self.requests if words in request.text]

    def wait_for(self, words, timeout=90):
        return wait_until(lambda: self.saw(words), timeout)[0]

    def answer(self, request):
        if not request.tools:
            self.side_requests.append(request)
            return Say("Untitled")
        self.requests.append(request)
        prompts = [prompt for prompt in list(self._scripts) if prompt and request.prompted(prompt)]
        steps = self._scripts.get(prompts[-1] if prompts else None)
        try:
            step = _next_step(steps, request)
        except BaseException as failure:
            # In this thread, a callable's failed assertion would go unseen. Leaving the model raises it.
            self._failures.append(failure)
            return ApiError(message=f"A step of the script failed: {failure!r}")
        if isinstance(step, Hang):
            self._stopped.wait()
        if isinstance(step, Subagent):
            self.script(*step.steps, prompt=step.prompt)
            if isinstance(request.api, Responses):
                # The other agents wait for theirs unasked.
                steps.appendleft(request.api.wait_for_subagent)
        if isinstance(step, Say) and "complete_task" in request.tools:
            # The only way in which a subagent of Gemini CLI may finish.
            return Call("complete_task", {"result": {"response": step.text}})
        return request.api.call(step) or step


def _next_step(steps, request):
    while steps:
        step = steps.popleft()
        if not isinstance(step, Step):
            step = step(request)
        if isinstance(step, Step):
            return step
    return Say(END)


class _Handler(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.server.model.refused.append(self.path)
        self._send(403, "")

    def do_GET(self):
        if not self.path.startswith("/"):
            return self.do_CONNECT()
        return self._send(404, "{}")

    do_HEAD = do_GET

    def do_POST(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = urlsplit(self.path).path
        api = next((api for api in APIS if path.endswith(api.path)), None)
        if api is None or not self.path.startswith("/"):
            return self.do_GET()
        request = Request(api, json.loads(sent), path)
        step = self.server.model.answer(request)
        if isinstance(step, Hang):
            return None
        if isinstance(step, ApiError):
            error = {"type": "invalid_request_error", "code": step.status, "message": step.message}
            return self._send(step.status, json.dumps({"type": "error", "error": error}))
        if isinstance(step, Refuse):
            status, error = api.refusal(step.cause)
            return self._send(status, json.dumps(error))
        if path.endswith(":generateContent"):
            return self._send(200, json.dumps(api.whole(step)))
        return self._send(200, "".join(api.stream(step, request.body)), "text/event-stream")

    def _send(self, status, text, kind="application/json"):
        try:
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.send_header("Content-Length", str(len(text.encode())))
            self.end_headers()
            self.wfile.write(text.encode())
        except ConnectionError:
            pass  # Tests kill agents in mid-request.

    def log_message(self, *_):
        pass
