"""What a client sees of the relay through each shipped proxy."""

import json
import re
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPSConnection

import httpx
import pytest
from blockether.vis.rooms import MachineIdentity, RoomsClient

from relay.client import Participant, Unreachable
from relay.client.connection import Connection
from relay.server.operator.serve.listen_socket import allow_many_connections
from relay.server.platform.http.answers import STANDARD_HEADERS
from relay.server.platform.http.connection import SERVER_OPTIONS, STALL_SECONDS
from relay.server.platform.shapes import BODY_BYTES
from tests.cli.colleague import link_to
from tests.deploy.proxies import start_proxy
from tests.deploy.shipped import output_of, program, shipped
from tests.support.api import assert_refused, client
from tests.support.attachments import files_path, noise, say
from tests.support.builders import make_machine, make_room, new_id, new_secret
from tests.support.events import events
from tests.support.rounds import Round
from tests.support.server import free_port
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow


def assert_protocol_error(response, status, code):
    assert_refused(response, status, code)
    assert response.headers["content-type"] == "application/json"
    for name, value in STANDARD_HEADERS:
        assert response.headers[name.decode()] == value.decode()


def headers_of(token):
    return {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}


def test_the_real_client_asks_and_answers_over_https(proxy, proxied_relay, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(proxy.authority))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    owner, guest = MachineIdentity.generate("laptop"), MachineIdentity.generate("desktop")
    admin, laptop, desktop = (
        RoomsClient(proxy.url, secret)
        for secret in (proxied_relay.admin_token, owner.credential, guest.credential)
    )
    admin.register(owner)
    room_id = admin.create_room("Release", owner.machine_id).room_id
    link = laptop.create_invite(room_id).invite_url
    assert link.startswith(f"{proxy.url}/rooms/join#")
    desktop.join(link, guest)
    author, reviewer = new_id(), new_id()
    for machine, session in ((laptop, author), (desktop, reviewer)):
        shown = {"session_id": session, "title": "work", "state": "running", "wake_allowed": False}
        machine.presence(room_id, [shown])

    longest = "🐢" * 16_384
    request = laptop.publish(room_id, author, longest, kind="coordination", ping="all", reply_required=True)
    assert [entry.content for entry in desktop.pending(room_id, reviewer)] == [longest]
    reply = desktop.publish(room_id, reviewer, "Yes.", kind="informational", reply_to=request.entry_id)
    assert laptop.inbox(room_id, author).entries == (reply,)


@pytest.mark.parametrize("chunked", [False, True])
def test_the_body_limit_is_the_protocols_to_the_byte(proxy, proxied_relay, chunked):
    machine = make_machine(proxied_relay.api)

    def rename(size):
        body = b'{"name": "renamed"}'.ljust(size)
        content = iter([body]) if chunked else body
        return proxy.http.patch("/v1/rooms/machine", content=content, headers=headers_of(machine.token))

    assert_protocol_error(rename(BODY_BYTES + 1), 413, "too_large")
    assert_protocol_error(rename(5 * BODY_BYTES), 413, "too_large")
    assert rename(BODY_BYTES).json()["name"] == "renamed"


def test_the_largest_file_passes_both_ways_and_a_larger_is_refused(
    proxy, proxied_relay, scratch, monkeypatch
):
    monkeypatch.setenv("SSL_CERT_FILE", str(proxy.authority))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    room, data = make_room(proxied_relay.api), noise(25 * 2**20)
    me = Participant.join(link_to(room), "lead", home=scratch / "home")
    assert me.room.url == proxy.url
    (file,) = me.files.of(me.post("See.", attach=[("core", data)]).entry_id)
    assert me.files.read(file) == data

    # A browser chooses HTTP/2.
    curl = [program("curl"), "-sS", "--http2", "--noproxy", "*", "--cacert", proxy.authority]
    curl += ["-H", f"Authorization: Bearer {room.owner.token}", "-w", "\n%{http_version} %{http_code}"]
    address, path = proxy.url + room.relay_path, scratch / "core"
    assert output_of(*curl, "-o", path, f"{address}/entries/{file.entry_id}/attachments/1").endswith("2 200")
    upload = [*curl, "--data-binary", f"@{path}", f"{address}/attachments?name=a"]
    answer = output_of(*upload)
    assert answer.endswith("2 200") and file.sha256 in answer
    path.write_bytes(data + b"x")
    # Refused early, curl breaks off its own stream, and may then lose the answer's body.
    assert subprocess.run(upload, capture_output=True, text=True).stdout.endswith("2 413")


def test_a_slow_reader_gets_a_whole_file(proxy, proxied_relay):
    author, data = make_room(proxied_relay.api).session(), noise(20 * 2**20)
    path = files_path(author.room, say(author, "post", {"core": data}))
    with closing(HTTPSConnection("127.0.0.1", proxy.port, context=proxy.trust(), timeout=30)) as line:
        line.connect()
        line.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**16)
        line.request("GET", f"{path}/1", headers=headers_of(author.machine.token))
        answer, received, until = line.getresponse(), b"", time.monotonic() + 2.5 * STALL_SECONDS
        while time.monotonic() < until:
            received += answer.read(4000)
            time.sleep(0.25)
        assert received + answer.read() == data


def test_a_large_body_over_http2_gets_the_protocols_error(proxy, proxied_relay):
    """Gateways choose HTTP/2 when a proxy offers it."""
    options = ["-sS", "--http2", "--noproxy", "*", "--cacert", proxy.authority, "--data-binary", "@-"]
    options += [
        "-H",
        f"Authorization: Bearer {proxied_relay.admin_token}",
        "-w",
        "\n%{http_version} %{http_code}",
    ]
    answer = output_of(program("curl"), *options, f"{proxy.url}/v1/rooms", input=" " * (BODY_BYTES + 1))
    body, status = answer.splitlines()
    assert (status, json.loads(body)["error"]["code"]) == ("2 413", "too_large")


@pytest.mark.parametrize(
    "path", ["/v1/rooms", "/v1/rooms/", "/v1", "/v1//rooms", "/relay/v1", "/rooms/join/"]
)
def test_a_path_is_answered_as_the_relay_answers_it(proxy, proxied_relay, path):
    direct, proxied = client().get(proxied_relay.url + path), proxy.http.get(path)
    assert not proxied.is_redirect
    assert (proxied.status_code, proxied.text) == (direct.status_code, direct.text)


def test_events_and_held_answers_pass_at_once(proxy, proxied_relay):
    room = make_room(proxied_relay.api)
    author = room.session()
    headers = headers_of(room.owner.token) | {"Prefer": "wait=60"}
    with ThreadPoolExecutor() as threads, events(room.owner, room, http=proxy.http) as stream:
        held = threads.submit(proxy.http.get, f"{room.path}/entries", headers=headers)
        entry = author.publish()
        assert stream.next() == entry
        assert held.result(10).json()["entries"] == [entry]


def test_plain_http_is_refused_and_not_redirected(proxy):
    response = client().get(f"http://127.0.0.1:{proxy.plain_port}/v1/rooms")
    assert_protocol_error(response, 400, "invalid_request")


@pytest.mark.parametrize("source", ["127.0.0.1", "127.0.0.2"])
def test_the_relay_sees_the_clients_own_address_whatever_it_claims(proxy, proxied_relay, source):
    transport = httpx.HTTPTransport(verify=proxy.trust(), local_address=source)
    with httpx.Client(transport=transport) as visitor:
        response = visitor.get(f"{proxy.url}/v1/rooms", headers={"X-Forwarded-For": "203.0.113.9"})
    request_id = response.headers["x-request-id"]
    (line,) = wait_until(lambda: [line for line in proxied_relay.output().splitlines() if request_id in line])
    assert json.loads(line)["address"] == source


def test_a_stopped_relay_is_a_503_and_the_proxy_logs_no_secret(proxy_name):
    secret = new_secret()
    headers = headers_of(secret) | {"Referer": f"https://example.com/{secret}", "Cookie": f"session={secret}"}
    with start_proxy(proxy_name, free_port()) as proxy:
        response = proxy.http.post(f"/v1/rooms/{secret}?token={secret}", headers=headers, content=secret)
        assert_protocol_error(response, 503, "rooms_unavailable")
        assert response.headers["retry-after"] == "1"
        wait_until(lambda: re.search(r'upstream=502|"status":502', proxy.logs()))
        assert secret not in proxy.logs()


def test_two_thousand_idle_connections_stay_usable(proxy):
    allow_many_connections()
    trust = proxy.trust()

    def health(connection):
        connection.request("GET", "/healthz")
        response = connection.getresponse()
        response.read()
        return response.status, connection.sock.getsockname()

    with ExitStack() as stack, ThreadPoolExecutor(16) as pool:
        connections = [
            stack.enter_context(closing(HTTPSConnection("127.0.0.1", proxy.port, context=trust, timeout=30)))
            for _ in range(2000)
        ]
        first = list(pool.map(health, connections))
        assert {status for status, _ in first} == {200}
        assert [health(connection) for connection in connections[::50]] == first[::50]


@pytest.mark.parametrize(
    ("file", "pattern"),
    [
        ("deploy/Caddyfile", r"keepalive (\d+)s"),
        ("deploy/nginx.conf", r"upstream [^}]*keepalive_timeout (\d+)s"),
    ],
)
def test_a_proxy_gives_up_an_idle_connection_before_the_relay_does(file, pattern):
    assert int(re.search(pattern, shipped(file))[1]) < SERVER_OPTIONS["timeout_keep_alive"]


def test_nginx_outwaits_a_poll_of_a_minute():
    assert int(re.search(r"proxy_read_timeout (\d+)s", shipped("deploy/nginx.conf"))[1]) > 60


def test_a_brief_that_fails_halfway_is_not_taken_as_whole_through_http_1_0(relay, room, monkeypatch):
    lead, ann, bob = (room.session() for _ in range(3))
    round = Round(lead, ann, bob, sealed=False)
    answer, path = round.answer(ann), f"{round.path}/brief"
    with start_proxy("nginx", relay.port, without=["proxy_http_version 1.1;"]) as proxy:
        monkeypatch.setenv("SSL_CERT_FILE", str(proxy.authority))
        connection = Connection(proxy.url, room.owner.token)
        assert b"".join(connection.lines(path)) == room.owner.request("GET", path).content
        # The relay misses the answer only once it has sent the question.
        relay.database.execute("DELETE FROM entries WHERE entry_id = $1", answer["entry_id"])
        with pytest.raises(Unreachable):
            [*connection.lines(path)]
