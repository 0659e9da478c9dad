"""What an agent runs as its MCP server: `python -m relay.agents.bridge AGENT HOME`.

It passes each request from stdin to the relay's `/mcp`, under the name of the window that it came from. So no
key is in the agent's settings, and the model can reply although its sandbox has no network.
It also listens for each of the agent's windows, so that their hooks need not.
"""

import json
import os
import sys
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Event, Lock, Thread
from typing import Any

from relay.agents import current_window, hook_events, listener, setups, state_files, window_names, windows
from relay.agents.adapters import CHECK_VARIABLE, HOOK_TOOL, ON_CALL_VARIABLE, SERVER, hooks_of
from relay.agents.setups import Setup
from relay.agents.windows import Place
from relay.client.choose import choose
from relay.client.connection import Connection
from relay.client.errors import Busy, HomeError, RelayError, Unreachable
from relay.client.home import Home
from relay.shared import task_standing

# Past the longest wait of a tool.
_CALL_SECONDS = 90
_OPENING_SECONDS = 3
# With no earlier answer to fall back on. A relay that has just started takes a while over its first.
_FIRST_OPENING_SECONDS = 15
# The last version of MCP whose requests need no headers but these.
_VERSION = "2025-11-25"
_HEADERS = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": _VERSION}
_OPENING = ("initialize", "tools/list")
# All that a folder in no room is offered. Gemini CLI reports a server with nothing at all as broken.
_HOW_TO_CONNECT = {"name": "council-connect", "description": "How to put this folder in a Council room"}
_NO_SUCH_METHOD = -32601
_FAILED = -32603
# Time for an agent that has closed our stdin to exit.
_LINGER_SECONDS = 0.1
_WITHDRAWAL_SECONDS = 5
# Between tries, for about as long as the relay remembers a call.
_WITHDRAWAL_PAUSES = (1, 1, 2, 4, 8, 15, 30, *[60] * 8)

# It takes a `timeout`.
Connect = Callable[..., Connection]


@dataclass
class _Call:
    """A request of the agent's. The relay counts a tool's result as read, unless the call is withdrawn."""

    request: dict[str, Any]
    # Once it is on its way to the relay.
    connection: Connection | None = None
    connect: Connect | None = None
    place: Place | None = None


class Bridge:
    def __init__(self, agent: str, home: Path) -> None:
        self.agent, self.home = agent, home
        self._output = Lock()
        # Two bridges may share a key, and their agents number requests alike.
        self._headers = _HEADERS | {"Mcp-Session-Id": uuid.uuid4().hex}
        # Those that are wanted, and not yet answered.
        self._calls: dict[str, _Call] = {}
        # Those whose withdrawal the relay has yet to hear, each with its relay's address.
        self._withdrawn: dict[str, tuple[str, Connect]] = {}
        self._cancelling = Lock()
        self._closed = Event()

    def serve(self) -> None:
        if not (os.environ.get(ON_CALL_VARIABLE) or os.environ.get(CHECK_VARIABLE)):
            Thread(target=listener.listen_for_windows, args=[self.home, self.agent, self._closed]).start()
        try:
            for line in sys.stdin.buffer:
                with suppress(ValueError):
                    self._take(json.loads(line))
        finally:
            self._closed.set()
        for key in [key for key, call in list(self._calls.items()) if call.connection]:
            self._cancel(key)

    def _take(self, message: dict[str, Any]) -> None:
        if message.get("method") == "notifications/cancelled":
            self._cancel(json.dumps(message["params"].get("requestId")))
        elif "id" in message and "method" in message:
            call = self._calls[json.dumps(message["id"])] = _Call(message)
            Thread(target=self._answer, args=[call]).start()

    def _cancel(self, key: str) -> None:
        """Once a call is answered this does nothing, since OpenCode cancels each call that it has had."""
        with self._cancelling:
            call = self._calls.pop(key, None)
        if call and call.connection:
            call.connection.abort()
            self._withdraw(call)

    def _is_wanted(self, call: _Call) -> bool:
        return json.dumps(call.request["id"]) in self._calls

    def _withdraw(self, call: _Call) -> None:
        """Tell the relay that no model was shown the result."""
        key = json.dumps(call.request["id"])
        with self._cancelling:
            connect, call.connect = call.connect, None
            if connect and call.connection:
                self._withdrawn[key] = call.connection.origin, connect
                Thread(target=self._keep_withdrawing, args=[key, connect]).start()

    def _keep_withdrawing(self, key: str, connect: Connect) -> None:
        for pause in _WITHDRAWAL_PAUSES:
            is_last = self._closed.is_set()
            with suppress(RelayError):
                self._send_withdrawal(key, connect)
            if is_last or key not in self._withdrawn:
                break
            self._closed.wait(pause)
        self._withdrawn.pop(key, None)

    def _send_withdrawal(self, key: str, connect: Connect) -> None:
        params = {"requestId": json.loads(key)}
        request = {"jsonrpc": "2.0", "id": 0, "method": "relay/withdraw", "params": params}
        connect(timeout=_WITHDRAWAL_SECONDS).call("POST", "/mcp", request, headers=self._headers)
        self._withdrawn.pop(key, None)

    def _withdraw_first(self, origin: str) -> None:
        """A call that overtook a withdrawal would tell the model that nothing is unread."""
        for key, (where, connect) in self._withdrawn.copy().items():
            try:
                if where == origin:
                    self._send_withdrawal(key, connect)
            except (Unreachable, Busy):
                raise
            except RelayError:
                # Such as another window's key that was revoked, which must not stop this call.
                continue

    def _answer(self, call: _Call) -> None:
        request = call.request
        try:
            answer = self._call(call) if request["method"] == "tools/call" else self._outcome(request)
        except (RelayError, OSError) as error:
            if isinstance(error, Unreachable):
                self._withdraw(call)
            text = windows.cause_of(error)
            failed = {"content": [{"type": "text", "text": text}], "isError": True}
            is_call = request["method"] == "tools/call"
            answer = {"result": failed} if is_call else {"error": {"code": _FAILED, "message": text}}
        if call.place:
            call.place.note_call()
        # Escapes would lengthen a result that was made to fit.
        line = json.dumps(answer | {"jsonrpc": "2.0", "id": request["id"]}, ensure_ascii=False) + "\n"
        try:
            with self._output:
                if self._calls.pop(json.dumps(request["id"]), None):
                    sys.stdout.buffer.write(line.encode(errors="backslashreplace"))
                    sys.stdout.buffer.flush()
        except OSError:
            self._withdraw(call)

    def _outcome(self, request: dict[str, Any]) -> dict[str, Any]:
        method = request["method"]
        if method in _OPENING:
            return {"result": self._opening(request)}
        if method == "prompts/list":
            return {"result": {"prompts": [_HOW_TO_CONNECT]}}
        if method == "prompts/get":
            text = f"Tell me that this folder is in no Council room until I run `relay connect {self.agent}`."
            return {"result": {"messages": [{"role": "user", "content": {"type": "text", "text": text}}]}}
        if method == "relay/check":
            window_names.try_setup(self.home, self.agent)
        if method in ("ping", "relay/check"):
            return {"result": {}}
        return {"error": {"code": _NO_SUCH_METHOD, "message": "Method not found"}}

    def _as_setup(self, setup: Setup) -> Connect:
        own = window_names.agent_of(self.home, setup)
        return partial(Connection, own.room.url, own.credential, home=own.home)

    def _opening(self, request: dict[str, Any]) -> Any:
        """An agent never retries a server that failed to start, so an outage gets the answer of last time."""
        is_list = request["method"] == "tools/list"
        kept = state_files.folder(self.home) / f"{self.agent}.{'tools' if is_list else 'greeting'}"
        try:
            setup = window_names.setup_here(self.home, self.agent)
            choose(Home(self.home).load(), setup.room_id, setup.name)
        except HomeError:
            # Some agents have one list of servers for all folders, and here we have nothing to offer.
            version = request.get("params", {}).get("protocolVersion", _VERSION)
            server = {"name": SERVER, "version": "0"}
            offers: dict[str, Any] = {"tools": {}, "prompts": {}}
            greeting = {"protocolVersion": version, "capabilities": offers, "serverInfo": server}
            return {"tools": []} if is_list else greeting
        may_fall_back = kept.exists() and not os.environ.get(CHECK_VARIABLE)
        try:
            connection = self._as_setup(setup)(
                timeout=_OPENING_SECONDS if may_fall_back else _FIRST_OPENING_SECONDS
            )
            result = connection.call("POST", "/mcp", request, headers=_HEADERS, repeatable=True)["result"]
        except (RelayError, KeyError):
            if may_fall_back and (result := state_files.read(kept)):
                return result
            raise
        with self._output, suppress(OSError):
            state_files.write(kept, result)
        return result

    def _call(self, call: _Call) -> dict[str, Any]:
        request = call.request
        params = request.get("params", {})
        if params.get("name") == HOOK_TOOL:
            is_wanted = partial(self._is_wanted, call)
            said = hook_events.answer_in_bridge(self.home, self.agent, params.get("arguments"), is_wanted)
            return {"result": {"content": [{"type": "text", "text": said}]}}
        session = hooks_of(self.agent).session_of_call(params)
        named = Place(self.home, self.agent, session).load() if session else None
        window = named if named and named["open"] else current_window.surrounding(self.home, self.agent)
        if window and not window_names.is_entered(window):
            window = window_names.take(
                Place(self.home, self.agent, window["session"]), window["folder"], own_process=False
            )
        if window and not os.environ.get(ON_CALL_VARIABLE):
            call.place = windows.place_of(self.home, window)
            current_window.before_call(call.place, window)
            connect: Connect = partial(window_names.connect, self.home, window)
            senders = setups.task_reader(self.home, window).named
        else:
            setup = window_names.setup_here(self.home, self.agent)
            connect, senders = self._as_setup(setup), tuple(setup.takes_work_from.values())
        headers = self._headers | {task_standing.HEADER: task_standing.header(senders)}
        connection = connect(timeout=_CALL_SECONDS)
        self._withdraw_first(connection.origin)
        with self._cancelling:
            if not self._is_wanted(call):
                return {}
            call.connect, call.connection = connect, connection
        answer: dict[str, Any] = connection.call("POST", "/mcp", request, headers=headers)
        return answer


def main() -> None:
    agent, home = sys.argv[1:]
    Bridge(agent, Path(home)).serve()
    if os.environ.get(CHECK_VARIABLE):
        return
    # An agent that is killed runs no hook, but its end of our stdin closes.
    time.sleep(_LINGER_SECONDS)
    with suppress(RelayError, OSError):
        window_names.let_go_of_ended(Path(home))


if __name__ == "__main__":
    main()
