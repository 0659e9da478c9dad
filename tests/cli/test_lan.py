"""`relay serve --lan`. 127.0.0.2 stands for the network, and each RELAY_HOME for a computer."""

import json
import shlex
import socket
import ssl
import sys
from contextlib import closing
from functools import partial
from http.client import HTTPSConnection

import pytest

from relay.client import Participant, idle_connections
from relay.client.connection import Connection
from relay.client.errors import Misconfigured
from relay.server.operator.serve.certificate import provide_certificate
from relay.server.operator.serve.lan import likeliest_address, listen_on_lan
from relay.server.operator.serve.tls import Entrance
from relay.server.platform.http import connection
from relay.shared import fingerprints, lan_file
from relay.shared.errors import CommandError
from tests.cli.colleague import Colleague
from tests.cli.command import run
from tests.server.platform.http.echo import echoing
from tests.support.builders import make_room
from tests.support.server import RelayProcess, free_port
from tests.support.waiting import wait_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has 127.0.0.2.")


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


def on_lan(relay, host="127.0.0.2"):
    relay.options = ["--lan", "--host", host]
    return relay


@pytest.mark.slow
def test_several_workers_serve_https_beside_plain_loopback_and_drop_a_stalled_handshake(scratch, postgres):
    with on_lan(RelayProcess(scratch, postgres.create_database(), workers=2)) as relay:
        lan, url = lan_file.read(scratch / "data"), f"https://127.0.0.2:{relay.port}"
        stalled = socket.create_connection(("127.0.0.2", relay.port), timeout=45)
        stalled.sendall(b"\x16\x03\x01")
        assert f"reach this relay at {url}." in relay.output() and "Browsers will warn" in relay.output()
        shown = ssl.get_server_certificate(("127.0.0.2", relay.port))
        assert fingerprints.of(ssl.PEM_cert_to_DER_cert(shown)) == lan.fingerprint

        room = make_room(relay.api)
        invitation = room.invite()
        assert invitation.answer["invite_url"] == f"{url}/rooms/join#invite={invitation.token}"
        client = Connection(url, room.owner.token, fingerprint=lan.fingerprint)
        assert [each["room_id"] for each in client.get("/v1/rooms")] == [room.id]
        with pytest.raises(Misconfigured, match="does not match the fingerprint"):
            Connection(url, room.owner.token, fingerprint="0" * 64).get("/v1/rooms")

        with socket.create_connection(("127.0.0.2", relay.port), timeout=45) as plain:
            plain.sendall(b"GET /healthz HTTP/1.1\r\nHost: relay\r\n\r\n")
            assert b"HTTP" not in plain.recv(100)
        slow = HTTPSConnection("127.0.0.2", relay.port, timeout=45, context=fingerprints.tls_context())
        with closing(slow), stalled:
            slow.send(b"GET /healthz HTTP/1.1\r\n")
            assert stalled.recv(100) == b"" and slow.sock.recv(100) == b""

        # On the relay's own computer, its public address needs no fingerprint.
        settings = relay.settings | {"RELAY_URL": url, "RELAY_HOME": scratch / "home"}
        assert room.id in run(scratch, "admin", "room", "list", "--json", **settings).stdout
        findings = json.loads(run(scratch, "doctor", "--json", **settings).stdout)["findings"]
        assert [each["status"] for each in findings if each["check"] in ("url", "proxies")] == ["ok"]
        assert lan_file.CERTIFICATE in run(scratch, "backup", "relay.zip", **settings).stdout
        assert relay.stop() == 0
        idle_connections.close()
    assert "Traceback" not in relay.output() and "timeout graceful" not in relay.output()


def test_a_large_answer_arrives_whole_over_tls_but_is_not_kept_for_a_client_that_stops_reading(
    scratch, monkeypatch
):
    def asking(target):
        line = HTTPSConnection(*listener.getsockname(), timeout=30, context=fingerprints.tls_context())
        line.request("POST", target, b"\0" * 1_000_000)
        return closing(line)

    provide_certificate(scratch)
    listener = socket.create_server(("127.0.0.2", 0))
    with echoing(listener, http=partial(Entrance, scratch / lan_file.CERTIFICATE)) as echo:
        with asking("/") as line:
            assert json.load(line.getresponse())["body"] == "\0" * 1_000_000
        wait_until(lambda: not echo.server.server_state.connections)
        with asking("/?pause") as line:
            assert echo.events.get(timeout=30) == "paused"
            monkeypatch.setattr(connection, "STALL_SECONDS", 0.2)
            echo.release.set()
            wait_until(lambda: not echo.server.server_state.connections, 30)


def test_the_certificate_is_private_and_lasts(scratch):
    fingerprint, file = provide_certificate(scratch / "data"), scratch / "data" / lan_file.CERTIFICATE
    assert file.stat().st_mode & 0o777 == 0o600
    assert provide_certificate(scratch / "data") == fingerprint != provide_certificate(scratch / "other")
    file.write_bytes(damaged := file.read_bytes()[100:])
    with pytest.raises(CommandError, match="is damaged"):
        provide_certificate(scratch / "data")
    assert file.read_bytes() == damaged


def test_the_public_address_chooses_where_to_listen_unless_host_does():
    url = f"https://127.0.0.2:{(port := free_port())}"
    with listen_on_lan(None, 0, url) as ((local, secure), said):
        assert (local.getsockname()[0], secure.getsockname(), said) == ("127.0.0.1", ("127.0.0.2", port), url)
    with listen_on_lan("127.0.0.3", 0, url) as ((local, secure), said):
        assert (secure.getsockname(), said) == (("127.0.0.3", local.getsockname()[1]), url)
    with listen_on_lan("127.0.0.2", port, f"http://127.0.0.1:{port}") as (_, said):
        assert said == url


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_loopback_is_refused_as_the_address_for_others(host):
    with pytest.raises(CommandError, match="Other computers cannot reach"), listen_on_lan(host, 0, None):
        pass


def test_the_networks_address_is_preferred_to_a_containers_or_a_tunnels():
    virtual = {"127.0.0.1": "lo", "172.17.0.1": "docker0", "100.64.0.7": "tailscale0"}
    assert likeliest_address(virtual | {"169.254.3.4": "eth0", "192.168.1.20": "wlan0"}) == "192.168.1.20"
    with pytest.raises(CommandError, match="on no network"):
        likeliest_address({"127.0.0.1": "lo"})


@pytest.mark.slow
def test_a_second_computer_joins_and_outlasts_a_new_address_and_a_new_certificate(scratch, postgres):
    relay = RelayProcess(scratch, postgres.create_database())
    first, second = (f"https://127.0.0.{number}:{relay.port}" for number in (2, 3))
    own = {"RELAY_ADMIN_TOKEN": relay.admin_token, "RELAY_DATA_DIR": scratch / "data"}
    ada, bo = Colleague(scratch / "ada", relay.url, **own), Colleague(scratch / "bo", first)
    with relay:
        ada.text("new", "Team", "--as", "ada")
        assert "relay serve --lan" in ada.run("invite").stderr
    with on_lan(relay):
        made = ada.run("invite")
        link, fingerprint = made.stdout.strip(), lan_file.read(scratch / "data").fingerprint
        assert link.startswith(first) and link.endswith(fingerprint) and shlex.split(link) == [link]
        assert "Browsers will warn" in made.stderr
        # Its own link leaves the relay's computer where it was, and takes no use.
        assert ada.json("join", link, "--as", "ada")["url"] == relay.url
        assert "cut short" in bo.failure("join", link[:-1], "--as", "bo")
        assert "whole link" in bo.failure("join", link.partition(".sha256-")[0], "--as", "bo")
        assert "does not match" in bo.failure("join", link.replace(fingerprint, "0" * 64), "--as", "bo")
        bo.text("join", f"Here: _{link}_.", "--as", "bo")
        bo.text("post", "Hello.")
        assert "relay connect" in bo.failure("mcp-config")
        assert "Team" in Colleague(bo.home, first, RELAY_ADMIN_TOKEN=relay.admin_token).text(
            "admin", "room", "list"
        )
        # Python is given the home, and a job only a key.
        Participant.load(home=bo.home).post("From Python.")
        key = ada.json("key", "create", "--as", "ci")["key"]
        Colleague(scratch / "job", relay.url, RELAY_KEY=key).text("post", "Green.")
        with bo.started("agent", "--as", "echo", "--", "echo", "From afar.") as responder:
            assert any("Ctrl-C" in line for line in responder.stderr)
            asked = ada.json("ask", "There?", "--to", "echo", "--wait", "--timeout", "90")
            assert [each["content"] for each in asked["answers"]] == ["From afar."]
        phone = Colleague(scratch / "phone", first)
        assert phone.json("join", ada.json("device")["link"])["url"] == first
    with on_lan(relay, "127.0.0.3"):
        assert f"relay moved {first} {second}" in relay.output()
        bo.text("moved", first, second)
        bo.text("post", "Moved.", "--force")
    (scratch / "data" / lan_file.CERTIFICATE).unlink()
    with relay:
        link = ada.text("invite").strip()
        assert "does not match" in bo.failure("post", "Lost.", "--force")
        assert "relay trust LINK" in bo.failure("join", link, "--as", "bo")
        bo.text("trust", link)
        bo.text("post", "Back.", "--force")
        assert ada.contents("read") == ["Hello.", "From Python.", "Green.", "Moved.", "Back."]
