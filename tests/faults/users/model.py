"""A model that calls MCP's tools, over HTTP or through the stdio bridge."""

import json
import subprocess
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import count
from threading import Thread

import httpx

from relay.agents import setups
from tests.faults.users.user import PATIENCE, TRIES, User, texts_in
from tests.support.waiting import wait_until

_VERSION = "2025-11-25"
_OPENING = {"protocolVersion": _VERSION, "capabilities": {}, "clientInfo": {"name": "faults", "version": "1"}}
# For word of a cancellation to reach the worker that holds the call. Nothing shows that it has.
_CROSSING_SECONDS = 1


class Model(User):
    """A subclass has `send`, which gives a future of the answer or of None, and `vanish`."""

    rereads = False

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self._ids, self._missed = count(1), set()
        self._after = self.peer.post("Welcome.").entry_id

    def request(self, method, params):
        message = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
        return message["id"], self.send(message)

    def notify(self, method, params):
        return self.send({"jsonrpc": "2.0", "method": method, "params": params}).result(PATIENCE)

    def begin(self, tool, **arguments):
        return self.request("tools/call", {"name": tool, "arguments": arguments})

    def result(self, call):
        """None if the call failed."""
        result = (call.result(PATIENCE) or {}).get("result")
        if not result or result.get("isError"):
            return None
        self.see(text := result["content"][0]["text"])
        return json.loads(text)

    def call(self, tool, **arguments):
        for _ in range(TRIES):
            if (result := self.result(call := self.begin(tool, **arguments)[1])) is not None:
                return result
            time.sleep(0.3)
        raise AssertionError(call.result())

    def catch_up(self):
        has_failed = False
        while True:
            if has_failed:
                found = self.call("wait", seconds=0, **{"after": self._after} if self.rereads else {})
            elif (found := self.result(self.begin("wait", seconds=0)[1])) is None:
                has_failed = True
                continue
            if not found["entries"]:
                return
            self._after = max(self._after, found["next"]["after"])

    def _held_wait(self):
        self.catch_up()
        self.me.check_in("away")
        request_id, call = self.begin("wait", seconds=50)

        def is_held():
            sessions = self.peer.room.sessions()
            return any(each.title == self.name and each.attention == "listening" for each in sessions)

        wait_until(lambda: call.done() or is_held(), PATIENCE)
        if call.done():
            self.result(call)
        return request_id, call

    def _held_ask(self):
        text = self.to_write()
        asking = {"content": text, "to": [self.peer.name], "idempotency_key": text}
        request_id, call = self.begin("ask", **asking, wait_seconds=50)

        def is_asked():
            return any(each.content == text for each in self.peer.unread("addressed", limit=10**6).entries)

        wait_until(lambda: call.done() or is_asked(), PATIENCE)
        return request_id, call, self.call("ask", **asking)["entry_id"]

    def _cancel(self, request_id):
        wait_until(lambda: self.notify("notifications/cancelled", {"requestId": request_id}) is not None)
        self.faults["cancelled"] += 1
        time.sleep(_CROSSING_SECONDS)

    def _tell_the_absent(self, call, entry):
        """It must stay unread. To come upon it later, while reading again, does not make up for that."""
        wait([call], timeout=1)
        time.sleep(0.2)
        if all(each.entry_id != entry.entry_id for each in self.me.unread("addressed", limit=10**6).entries):
            self._missed.add(entry.content)

    def settle(self):
        self.account.shown -= self._missed
        super().settle()

    def cancelled_wait(self):
        request_id, call = self._held_wait()
        self._cancel(request_id)
        self._tell_the_absent(call, self.peer.post(self.text(), self.name))

    def abandoned_wait(self):
        _, call = self._held_wait()
        self.vanish()
        time.sleep(_CROSSING_SECONDS)
        self._tell_the_absent(call, self.peer.post(self.text(), self.name))

    def cancelled_ask(self):
        request_id, call, entry_id = self._held_ask()
        self._cancel(request_id)
        self._tell_the_absent(call, self.peer.reply(entry_id, self.text()))

    def cut_wait(self):
        self.be_pinged(3)
        with self.suffering(self.cut(marked=b"/mcp")):
            self.catch_up()

    def cut_writes(self):
        text = self.to_write()
        with self.suffering(self.cut(marked=b"/mcp")):
            self.call("post", content=text, idempotency_key=text)
        entry_id, text = self.to_answer()
        with self.suffering(self.cut(marked=b"/mcp")):
            self.call("reply", reply_to=entry_id, content=text, idempotency_key=text)

    episodes = (abandoned_wait, *(cancelled_wait, cancelled_ask, cut_wait, cut_writes) * 2)

    def list_owed(self):
        return texts_in(json.dumps(self.call("needs")))


class OverHttp(Model):
    """Each request has its own connection, so a cancellation may come to either worker."""

    name = "http"
    # The relay cannot see a result get lost, so after a failure this client gives its last `after`.
    rereads = True

    def __init__(self, *arguments):
        super().__init__(*arguments)
        headers = {
            "Authorization": f"Bearer {self.me.identity.credential}",
            "Accept": "application/json, text/event-stream",
            "MCP-Protocol-Version": _VERSION,
        }
        limits = httpx.Limits(max_keepalive_connections=0)
        client = httpx.Client(headers=headers, limits=limits, timeout=PATIENCE, trust_env=False, verify=False)
        self._client = self.stack.enter_context(client)
        self._threads = self.stack.enter_context(ThreadPoolExecutor(32))
        self.stack.callback(self.line.hang_up)
        assert self.request("initialize", _OPENING)[1].result()
        self.notify("notifications/initialized", {})

    def send(self, message):
        return self._threads.submit(self._post, message)

    def _post(self, message):
        with suppress(httpx.HTTPError):
            answer = self._client.post(f"{self.line.url}/mcp", json=message).raise_for_status()
            if session := answer.headers.get("Mcp-Session-Id"):
                self._client.headers["Mcp-Session-Id"] = session
            return answer.json() if answer.content else {}
        return None

    def vanish(self):
        self.line.hang_up()
        self.faults["cut off"] += 1


class ThroughBridge(Model):
    name = "bridge"

    def __init__(self, *arguments):
        super().__init__(*arguments)
        folder = self.folder.resolve()
        setup = setups.Setup("claude", str(folder), self.me.room.room_id, self.name, 0)
        setups.save(self.home, "claude", folder, setup)
        self._open()

    def _open(self):
        command = setups.launch(self.home, "claude").bridge[1:]
        self._bridge, self._calls = self.start(*command, stdin=subprocess.PIPE, stderr=None), {}
        Thread(target=self._receive, args=[self._bridge, self._calls], daemon=True).start()
        self.request("initialize", _OPENING)[1].result(PATIENCE)
        self.notify("notifications/initialized", {})

    @staticmethod
    def _receive(bridge, calls):
        with bridge.stdout:
            for answer in map(json.loads, bridge.stdout):
                calls.pop(answer["id"]).set_result(answer)

    def send(self, message):
        call = Future()
        if "id" in message:
            self._calls[message["id"]] = call
        else:
            call.set_result({})
        print(json.dumps(message), file=self._bridge.stdin, flush=True)
        return call

    def notify(self, method, params):
        """The bridge takes its input in order, so it has acted on this once it answers a ping."""
        super().notify(method, params)
        return self.request("ping", {})[1].result(PATIENCE)

    def vanish(self):
        self._bridge.kill()
        self._bridge.wait()
        self._bridge.stdin.close()
        self.faults["killed"] += 1
        self._open()
