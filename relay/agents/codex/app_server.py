"""Asking Codex about itself, in the JSON-RPC of `codex app-server`."""

import json
import subprocess
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Timer
from typing import Any

from relay.client.errors import RelayError


class AppServer:
    def __init__(self, send: Callable[[str], object], receive: Callable[[], str | bytes]) -> None:
        self._send, self._receive = send, receive
        self.call("initialize", clientInfo={"name": "relay", "version": "0"})

    def call(self, method: str, **params: object) -> Any:
        self._send(json.dumps({"id": method, "method": method, "params": params}))
        while line := self._receive():
            answer = json.loads(line)
            if answer.get("id") == method:
                if "result" in answer:
                    return answer["result"]
                break
        # Its own words may quote the settings, which hold secrets.
        raise RelayError(f"Codex gave no answer to `{method}`.")


@contextmanager
def started(
    program: str, folder: Path, seconds: int, flags: Sequence[str] = (), env: Mapping[str, str] | None = None
) -> Iterator[AppServer]:
    """One of our own, which ends with the block or after `seconds`."""
    pipe, command = subprocess.PIPE, [program, "app-server", *flags]
    with subprocess.Popen(
        command, cwd=folder, env=env, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, encoding="utf-8"
    ) as process:
        assert process.stdout
        deadline = Timer(seconds, process.terminate)
        deadline.daemon = True
        deadline.start()
        try:
            yield AppServer(lambda line: print(line, file=process.stdin, flush=True), process.stdout.readline)
        finally:
            deadline.cancel()
            process.terminate()
