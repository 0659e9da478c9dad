"""`GET /relay/v1/rooms/{room}/events`."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from tests.support.api import assert_refused
from tests.support.builders import ids
from tests.support.events import events
from tests.support.tenants import ADMIN, Tenant
from tests.support.waiting import wait_until


def test_an_event_has_the_protocols_entry_and_its_id(room, author, reviewer):
    author.publish("Before the stream.")
    with events(reviewer.machine, room) as stream:
        entry = author.ask(reviewer, content="one\n\ndata: two\u2028three\x85\r\nid: 1")
        assert stream.next() == entry
        assert stream.last_id == entry["entry_id"]


def test_a_reader_that_keeps_reconnecting_gets_every_entry_once_under_racing_writers(room):
    writers, seen = [room.session() for _ in range(4)], []
    with ThreadPoolExecutor(4) as threads:
        published = threads.map(lambda index: writers[index % 4].publish(), range(120))
        while len(seen) < 120:
            # The header wins, as it must for a browser, which reconnects with the same address.
            resume = {"Last-Event-ID": str(seen[-1])} if seen else {}
            with events(room.owner, room, after=0, headers=resume) as stream:
                seen += [stream.next()["entry_id"] for _ in range(60 if len(seen) == 60 else 12)]
        assert seen == sorted(ids(list(published)))


def test_changes_of_presence_replies_and_redactions_are_events(room, author, reviewer):
    first, second = author.ask(reviewer), author.ask(reviewer)
    with events(room.owner, room) as stream:
        reviewer.receipt(first, "delivered")
        assert stream.next("reply") == {
            "entry_id": first["entry_id"],
            "replies": [{"session_id": reviewer.id, "state": "delivered"}],
        }
        answer = reviewer.publish(reply_to=first["entry_id"])
        assert stream.next("reply")["replies"][0]["reply_entry_id"] == answer["entry_id"]
        reviewer.show(state="idle")
        assert {each["state"] for each in stream.next("presence")["sessions"]} == {"running", "idle"}
        room.owner.post(f"{room.relay_path}/entries/{answer['entry_id']}/redact")
        assert stream.next("redaction") == {"entry_id": answer["entry_id"]}
        reviewer.drop()
        assert stream.next("reply")["entry_id"] == second["entry_id"]
        assert [each["session_id"] for each in stream.next("presence")["sessions"]] == [author.id]


ENDINGS = {
    "removal": lambda tenant, room, machine: room.remove(machine),
    "suspension": lambda tenant, room, machine: tenant.post(f"{ADMIN}/machines/{machine.id}/suspend"),
    "the machine's deletion": lambda tenant, room, machine: machine.delete(machine.path),
    "the room's deletion": lambda tenant, room, machine: room.owner.delete(room.path),
    "the tenant's suspension": lambda tenant, room, machine: tenant.api.admin.post(f"{tenant.path}/suspend"),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_losing_access_ends_a_stream(api, ending):
    tenant = Tenant(api)
    room = tenant.room(members=1)
    with events(room.members[0], room) as stream:
        room.session().publish()
        stream.next()
        ENDINGS[ending](tenant, room, room.members[0])
        kind, data = list(stream)[-1]
    assert kind == "end" and data["error"]["code"] in ("forbidden", "unauthorized")


def test_a_malformed_cursor_is_refused(room):
    response = room.owner.request("GET", f"{room.relay_path}/events", headers={"Last-Event-ID": "latest"})
    assert_refused(response, 400, "invalid_request")


def test_a_stream_outlives_the_loss_of_every_database_connection(relay, room, author):
    with events(room.owner, room) as stream:
        author.publish()
        stream.next()
        relay.database.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
            " WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )
        entry = author.publish()
        assert stream.next() == entry


@pytest.mark.slow
def test_a_reader_that_takes_nothing_is_dropped(relay, room, author):
    for _ in range(200):
        author.publish("x" * 65_536)
    with socket.socket() as reader:
        reader.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        reader.connect(("127.0.0.1", relay.port))
        request = f"GET {room.relay_path}/events?after=0 HTTP/1.1\r\nHost: relay\r\n"
        reader.sendall(f"{request}Authorization: Bearer {room.owner.token}\r\n\r\n".encode())
        assert reader.recv(12) == b"HTTP/1.1 200"

        def is_served():
            workers = psutil.Process(relay.process.pid).children()
            return any(
                each.raddr == reader.getsockname() for one in workers for each in one.net_connections()
            )

        assert is_served()
        wait_until(lambda: not is_served())


@pytest.mark.slow
def test_a_lapsed_lease_is_an_event_however_busy_the_room(room, author, reviewer, clock):
    poster = room.standing("ops")
    with events(room.owner, room) as stream:
        poster.publish()
        stream.next()
        clock.advance(61)
        poster.publish()
        for kind, data in stream:
            if kind == "presence":
                assert [each["title"] for each in data["sessions"]] == ["ops"]
                break
            time.sleep(0.5)
            poster.publish()
        assert kind == "presence"
