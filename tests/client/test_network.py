"""Real TLS servers and proxies on loopback. `localhost` stands for a remote relay: a proxy applies to it."""

import base64
import os
import select
import socket
import ssl
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from relay.client import idle_connections, known_relays
from relay.client.connection import Connection
from relay.client.errors import HomeError, Misconfigured, Unreachable
from relay.client.home import Home, Identity
from relay.shared import fingerprints
from tests.support.server import free_port

PASSWORD = "hunter2@a/b#c"


class Answering(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"ok": true}')


class Plain(BaseHTTPRequestHandler):
    def handle(self):
        self.connection.recv(65536)
        self.wfile.write(b"HTTP/1.1 400 Bad Request\r\n\r\n")


def proxying(status, only=None):
    class Proxy(BaseHTTPRequestHandler):
        tunnels = 0

        def do_CONNECT(self):
            if only not in (None, f"https://{self.path}"):
                self.send_error(403)
                return
            Proxy.tunnels += 1
            login = "Basic " + base64.b64encode(f"me:{PASSWORD}".encode()).decode()
            answer = status if self.headers["Proxy-Authorization"] == login else 407
            self.send_response(answer)
            self.end_headers()
            if answer == 200:
                with socket.create_connection(("127.0.0.1", int(self.path.rpartition(":")[2]))) as far:
                    other = {far: self.connection, self.connection: far}
                    while (ready := select.select(other, [], [], 5)[0]) and (data := ready[0].recv(65536)):
                        other[ready[0]].sendall(data)

    return Proxy


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")

    def openssl(arguments):
        subprocess.run(["openssl", *arguments.split()], cwd=folder, check=True, capture_output=True)

    new_key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    (folder / "trusted").mkdir()
    openssl(f"req -x509 {new_key} -keyout ca.key -out trusted/ca.pem -subj /CN=Private")
    openssl("rehash trusted")
    for name, host, days in (("good", "localhost", 1), ("other", "other.test", 1), ("old", "localhost", 0)):
        openssl(f"req {new_key} -keyout {name}.key -out csr -subj /CN=x -addext subjectAltName=DNS:{host}")
        signing = "-CA trusted/ca.pem -CAkey ca.key -copy_extensions copy"
        openssl(f"x509 -req -in csr {signing} -days {days} -out {name}.pem")
    return folder


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch, tmp_path):
    monkeypatch.setenv("RELAY_HOME", str(tmp_path / "home"))
    for name in list(os.environ):
        if name.upper().endswith("_PROXY") or name.startswith("SSL_CERT_"):
            monkeypatch.delenv(name)


@pytest.fixture
def trusting(monkeypatch, certificates):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificates / "trusted/ca.pem"))


@pytest.fixture
def serve(certificates):
    def start(handler=Answering, certificate=None):
        server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), handler))
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificates / f"{certificate}.pem", certificates / f"{certificate}.key")
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        stack.callback(server.shutdown)
        return server.server_port

    with ExitStack() as stack:
        yield start
        idle_connections.close()


def get(port):
    return Connection(f"https://localhost:{port}", "token", timeout=5).get("/")


def fails(port, kind, cause):
    with pytest.raises(kind, match=cause) as caught:
        get(port)
    assert "hunter2" not in str(caught.value)
    assert "relay runs" not in str(caught.value)


@pytest.mark.parametrize(("name", "path"), [("SSL_CERT_FILE", "trusted/ca.pem"), ("SSL_CERT_DIR", "trusted")])
def test_a_private_authority_is_named_until_it_is_trusted(serve, certificates, monkeypatch, name, path):
    port = serve(certificate="good")
    fails(port, Misconfigured, "authority that this machine does not trust.*trust store")
    monkeypatch.setenv(name, str(certificates / "missing"))
    fails(port, Misconfigured, f"{name} is .*missing, which is not")
    monkeypatch.setenv(name, str(certificates / path))
    assert get(port) == {"ok": True}


@pytest.mark.parametrize(("certificate", "cause"), [("other", "another host name"), ("old", "has expired")])
def test_what_is_wrong_with_a_certificate_is_named(serve, trusting, certificate, cause):
    fails(serve(certificate=certificate), Misconfigured, cause)


def test_a_port_without_tls_is_named(serve):
    fails(serve(Plain), Misconfigured, "does not speak TLS")


def test_an_unknown_host_is_named_and_may_be_tried_again(monkeypatch):
    # The real resolver, told to take only numbers so that no name server is asked.
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda *given: resolve(*given, flags=socket.AI_NUMERICHOST))
    fails(free_port(), Unreachable, "Cannot find the host of https://localhost")


@pytest.mark.parametrize("login", [f"http://me:{PASSWORD}", "me:hunter2%40a%2Fb%23c"])
def test_a_request_passes_a_proxy_with_a_password(serve, trusting, monkeypatch, login):
    monkeypatch.setenv("HTTPS_PROXY", f"{login}@127.0.0.1:{serve(proxying(200))}/")
    assert get(serve(certificate="good")) == {"ok": True}


@pytest.mark.parametrize(
    ("status", "kind", "cause"),
    [(407, Misconfigured, "password"), (403, Misconfigured, "refuses"), (502, Unreachable, "cannot reach")],
)
def test_a_proxy_that_says_no_is_named(serve, monkeypatch, status, kind, cause):
    address = f"127.0.0.1:{serve(proxying(status))}"
    monkeypatch.setenv("HTTPS_PROXY", f"http://me:{PASSWORD}@{address}")
    fails(free_port(), kind, f"The proxy {address} answered {status}.*{cause}")


def test_a_proxy_that_is_down_is_named_and_no_proxy_goes_around_it(serve, trusting, monkeypatch):
    port, address = serve(certificate="good"), f"127.0.0.1:{free_port()}"
    monkeypatch.setenv("HTTPS_PROXY", f"http://me:{PASSWORD}@{address}")
    fails(port, Unreachable, f"Cannot reach the proxy {address}")
    monkeypatch.setenv("NO_PROXY", "localhost")
    assert get(port) == {"ok": True}


@pytest.mark.parametrize(
    "setting",
    [
        "http://me:hunter2",
        "http://me:hunter2@",
        "http:/me:hunter2@127.0.0.1:1",
        "http://me:hunter2@127.0.0.1:99999",
        "http://[::1",
        "two words",
        "socks5://me:hunter2@127.0.0.1:1",
    ],
)
def test_a_malformed_proxy_is_named_without_being_quoted(monkeypatch, setting):
    monkeypatch.setenv("HTTPS_PROXY", setting)
    fails(free_port(), Misconfigured, "HTTPS_PROXY.* is not the address of an HTTP proxy")


def test_plain_http_needs_neither_the_trust_store_nor_a_proxy(serve, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{free_port()}")
    program = f"""
import sys
from relay.client.connection import Connection
print(Connection("http://127.0.0.1:{serve()}", "token").get("/"), "truststore" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "{'ok': True} False\n"


def fingerprint_of(certificates, name):
    return fingerprints.of(ssl.PEM_cert_to_DER_cert((certificates / f"{name}.pem").read_text()))


def origin_of(port):
    return f"https://localhost:{port}"


@pytest.mark.parametrize("certificate", ["other", "old"])
def test_a_fingerprint_is_remembered_whatever_the_name_or_date(serve, certificates, certificate):
    port = serve(certificate=certificate)
    known_relays.remember(Home(), origin_of(port), fingerprint_of(certificates, certificate))
    known_relays.remember(Home(), origin_of(port))
    idle_connections.close()
    assert get(port) == {"ok": True}
    with pytest.raises(Misconfigured, match="does not trust"):
        Connection(origin_of(port), "token", home=Home(Home().folder / "another")).get("/")


def test_nothing_is_sent_to_a_wrong_certificate_even_if_an_authority_signed_it(serve, certificates, trusting):
    heard, done = [], threading.Event()

    class Listening(BaseHTTPRequestHandler):
        def handle(self):
            with suppress(OSError):
                heard.extend(self.connection.recv(100))
            done.set()

    origin = origin_of(serve(Listening, "good"))
    with pytest.raises(Misconfigured, match="does not match the fingerprint"):
        Connection(origin, "token", fingerprint=fingerprint_of(certificates, "other")).post("/", {})
    assert done.wait(30) and heard == []


def test_a_wrong_link_neither_shuts_out_the_right_one_nor_replaces_it(serve, certificates):
    port, right, wrong = serve(certificate="good"), fingerprint_of(certificates, "good"), "0" * 64
    with pytest.raises(Misconfigured, match="does not match"):
        known_relays.remember(Home(), origin_of(port), wrong)
    known_relays.remember(Home(), origin_of(port), right)
    with pytest.raises(Misconfigured, match="by another fingerprint"):
        known_relays.remember(Home(), origin_of(port), wrong)
    assert get(port) == {"ok": True}


@pytest.mark.parametrize("joined_by_an_earlier_release", [False, True])
def test_a_link_cannot_replace_an_authority_by_a_fingerprint(
    serve, certificates, trusting, joined_by_an_earlier_release
):
    origin, fingerprint = origin_of(serve(certificate="good")), fingerprint_of(certificates, "good")
    if joined_by_an_earlier_release:
        with Home().changing() as state:
            state.identities[origin] = Identity("id", "credential", admitted=True)
    else:
        known_relays.remember(Home(), origin)
    with pytest.raises(Misconfigured, match="by an authority's certificate"):
        known_relays.remember(Home(), origin, fingerprint)
    known_relays.trust(Home(), origin, fingerprint)
    assert known_relays.way_to(origin).fingerprint == fingerprint


def test_a_fingerprint_follows_its_relay_unless_an_authority_vouches_for_the_new_address(
    serve, certificates, trusting
):
    old, same, stranger, public = (origin_of(serve(certificate=c)) for c in ("other", "other", "old", "good"))
    known_relays.remember(Home(), old, fingerprint := fingerprint_of(certificates, "other"))
    known_relays.follow(Home(), old, same)
    known_relays.follow(Home(), old, public)
    with pytest.raises(Misconfigured, match="has expired"):
        known_relays.follow(Home(), old, stranger)
    assert [known_relays.way_to(each).fingerprint for each in (same, public)] == [fingerprint, None]


@pytest.mark.parametrize(("name", "path"), [("SSL_CERT_FILE", "trusted/ca.pem"), ("SSL_CERT_DIR", "trusted")])
def test_an_authority_and_a_proxy_are_remembered_privately_for_one_relay(
    serve, certificates, monkeypatch, name, path
):
    port, proxy = serve(certificate="good"), proxying(200)
    with monkeypatch.context() as terminal:
        terminal.chdir(certificates)
        terminal.setenv(name, path)
        terminal.setenv("HTTPS_PROXY", f"http://me:{PASSWORD}@127.0.0.1:{serve(proxy)}")
        known_relays.remember(Home(), origin_of(port))
    known_relays.remember(Home(), origin_of(port))
    assert get(port) == {"ok": True} and proxy.tunnels == 2
    fails(serve(certificate="good"), Misconfigured, "does not trust")
    assert proxy.tunnels == 2 and (Home().folder / "relays.json").stat().st_mode & 0o777 == 0o600


def test_a_laptop_that_leaves_its_proxy_goes_directly(serve, trusting, monkeypatch):
    port = serve(certificate="good")
    with ThreadingHTTPServer(("127.0.0.1", 0), proxying(200)) as office, monkeypatch.context() as terminal:
        threading.Thread(target=office.handle_request).start()
        terminal.setenv("HTTPS_PROXY", f"http://me:{PASSWORD}@127.0.0.1:{office.server_port}")
        known_relays.remember(Home(), origin_of(port))
    assert get(port) == get(port) == {"ok": True}


def remember_proxy(port, proxy_port):
    with Home().changing():
        known = known_relays.Known(proxy=f"http://me:{PASSWORD}@127.0.0.1:{proxy_port}")
        known_relays._save(Home(), origin_of(port), known)


@pytest.mark.parametrize(("status", "kind"), [(403, Misconfigured), (407, Misconfigured), (502, Unreachable)])
def test_a_remembered_proxy_that_says_no_is_not_gone_around(serve, trusting, status, kind):
    remember_proxy(port := serve(certificate="good"), serve(proxying(status)))
    fails(port, kind, rf"^The proxy \S+ answered {status}.*`relay trust {origin_of(port)}`")


def test_both_are_named_when_neither_a_remembered_proxy_nor_the_relay_is_there():
    remember_proxy(port := free_port(), proxy_port := free_port())
    with pytest.raises(Unreachable, match=f"proxy 127.0.0.1:{proxy_port} .*Cannot reach {origin_of(port)}:"):
        get(port)


def test_no_proxy_is_remembered_for_a_program_that_is_given_only_the_proxy(serve, trusting, monkeypatch):
    port = serve(certificate="good")
    monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("NO_PROXY", "localhost")
    known_relays.remember(Home(), origin_of(port))
    monkeypatch.delenv("NO_PROXY")
    assert get(port) == {"ok": True}


def test_damaged_memory_of_relays_is_named_and_not_passed_over(serve, trusting):
    Home().folder.mkdir()
    (Home().folder / "relays.json").write_text("{")
    fails(serve(certificate="good"), HomeError, "is damaged")


def test_another_terminals_authorities_do_not_displace_the_one_that_works(
    serve, certificates, trusting, monkeypatch
):
    port = serve(certificate="good")
    known_relays.remember(Home(), origin_of(port))
    monkeypatch.setenv("SSL_CERT_FILE", str(certificates / "other.pem"))
    known_relays.remember(Home(), origin_of(port))
    assert get(port) == {"ok": True}


def test_trusting_an_address_again_forgets_its_proxy_and_keeps_its_fingerprint(
    serve, certificates, monkeypatch
):
    origin, fingerprint = origin_of(serve(certificate="good")), fingerprint_of(certificates, "good")
    monkeypatch.setenv("HTTPS_PROXY", f"http://me:{PASSWORD}@127.0.0.1:{serve(proxying(200))}")
    known_relays.remember(Home(), origin, fingerprint)
    monkeypatch.delenv("HTTPS_PROXY")
    assert known_relays.trust(Home(), origin, None) == fingerprint
    assert "hunter2" not in (Home().folder / "relays.json").read_text()


@pytest.fixture
def system(monkeypatch, certificates):
    """The system's folder of authorities holds ours. Gives the calls that would read its file of them."""
    paths, read = ssl.get_default_verify_paths(), []
    monkeypatch.setattr(
        ssl, "get_default_verify_paths", lambda: paths._replace(capath=str(certificates / "trusted"))
    )

    def from_file(*_):
        read.append(True)
        return ssl.create_default_context(cafile=certificates / "trusted/ca.pem")

    monkeypatch.setattr("relay.client.certificates.tls_context", from_file)
    return read


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems check certificates themselves.")
def test_the_systems_file_of_authorities_is_read_only_if_its_folder_does_not_vouch(
    serve, system, monkeypatch, tmp_path
):
    port = serve(certificate="good")
    assert get(port) == {"ok": True} and not system
    fails(serve(certificate="other"), Misconfigured, "another host name")

    (tmp_path / "00000000.0").touch()
    paths = ssl.get_default_verify_paths()._replace(capath=str(tmp_path))
    monkeypatch.setattr(ssl, "get_default_verify_paths", lambda: paths)
    system.clear()
    assert get(port) == {"ok": True} and system
