"""Requests that a relay of one worker finds waiting, all at once."""

import signal
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, Semaphore

from tests.support.api import Refusal, client


def together(relay, calls, *, meanwhile=None):
    """Make each call, of one request, while the relay is stopped. Return each one's answer or error code.

    `meanwhile` is given the calls' futures once the relay runs again.
    """
    connected, sent = Barrier(len(calls) + 1, timeout=30), Semaphore(0)

    def trace(event, _):
        if event == "http11.receive_response_headers.started":
            sent.release()

    def run(call):
        relay.api.request("GET", "/healthz")
        client().event_hooks["request"] = [lambda request: request.extensions.update(trace=trace)]
        for _ in ("connected", "stopped"):
            connected.wait()
        try:
            return call()
        except Refusal as refusal:
            return refusal.code
        finally:
            client().close()

    with ThreadPoolExecutor(len(calls)) as threads:
        futures = [threads.submit(run, call) for call in calls]
        connected.wait()
        relay.process.send_signal(signal.SIGSTOP)
        try:
            connected.wait()
            assert all(sent.acquire(timeout=30) for _ in calls)
        finally:
            relay.process.send_signal(signal.SIGCONT)
        if meanwhile:
            meanwhile(futures)
        return [future.result() for future in futures]
