"""Gateways that keep sending presence, for tests that may outlast a lease on a busy machine."""

import threading
from contextlib import suppress

import httpx
import pytest

from tests.support.api import Refusal
from tests.support.builders import Room

_EVERY_SECONDS = 10


@pytest.fixture(autouse=True)
def leases_renewed(monkeypatch):
    """Import it into a `conftest.py`. A session there ends only if its test drops it."""
    present, gateways = Room.present, {}
    # Or a renewal could bring back a session that has just been dropped.
    sending, over = threading.Lock(), threading.Event()

    def noting(room, machine, sessions, **fields):
        with sending:
            gateways[room.id, machine.id] = room, machine
            return present(room, machine, sessions, **fields)

    def keep_renewing():
        while not over.wait(_EVERY_SECONDS):
            for room, machine in list(gateways.values()):
                # Its test may have removed the machine, or stopped the relay.
                with sending, suppress(Refusal, httpx.TransportError):
                    if sessions := room.shown_by(machine):
                        present(room, machine, sessions)

    monkeypatch.setattr(Room, "present", noting)
    (renewing := threading.Thread(target=keep_renewing)).start()
    yield
    over.set()
    renewing.join()
