"""A Postgres on loopback that takes only TLS, and only with a client certificate."""

import subprocess
from urllib.parse import urlencode

import pytest

from relay.server.operator.postgres.account import postgres_account
from relay.server.operator.postgres.programs import find_programs
from relay.shared.errors import CommandError
from tests.server.platform.db.test_address import ask
from tests.support.scratch import scratch_folder
from tests.support.server import free_port

CLIENT = "SELECT client_dn || ' ' || version FROM pg_stat_ssl WHERE pid = pg_backend_pid()"


def certify(folder, name, options):
    request = (
        f"openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -keyout {name}.key -out {name}.crt"
    )
    subprocess.run(f"{request} {options}".split(), cwd=folder, check=True, capture_output=True)


@pytest.fixture(scope="module")
def secured():
    """The folder with the certificates, and the server's port."""
    account, port = postgres_account(), free_port()
    programs = find_programs(account)
    with scratch_folder() as folder:
        certify(folder, "server", "-nodes -subj /CN=postgres -addext subjectAltName=IP:127.0.0.1")
        certify(folder, "client", "-passout pass:sesame -subj /CN=relay")
        for each in (folder, folder / "server.key"):
            account.own(each)
        data = folder / "data"
        assert account.run(programs / "initdb", "-N", "-U", "relay", "--locale=C", data).returncode == 0
        (data / "pg_hba.conf").write_text("hostssl all all 127.0.0.1/32 cert\n")
        files = {"cert": "server.crt", "key": "server.key", "ca": "client.crt"}
        options = [f"--ssl_{kind}_file={folder / name}" for kind, name in files.items()]
        options += [
            "--ssl=on",
            "--listen_addresses=127.0.0.1",
            f"--port={port}",
            "--unix_socket_directories=",
        ]
        with account.start(programs / "postgres", "-D", data, *options, output=subprocess.PIPE) as server:
            try:
                assert any(b"ready to accept" in line for line in server.stdout)
                yield folder, port
            finally:
                server.terminate()


def url_of(secured, host="127.0.0.1", **more):
    folder, port = secured
    client = {"sslcert": folder / "client.crt", "sslkey": folder / "client.key", "sslpassword": "sesame"}
    return f"postgres://relay@{host}:{port}/postgres?{urlencode({'sslrootcert': 'system'} | client | more)}"


def test_the_systems_authorities_are_used_beside_a_client_certificate(secured, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(secured[0] / "server.crt"))
    assert ask(url_of(secured), CLIENT) == "/CN=relay TLSv1.3"
    assert ask(url_of(secured, ssl_max_protocol_version="TLSv1.2"), CLIENT) == "/CN=relay TLSv1.2"
    with pytest.raises(CommandError, match="certificate file that the URL names"):
        ask(url_of(secured, sslkey="absent.key"), CLIENT)


def test_a_server_that_the_system_does_not_trust_under_that_name_is_refused(secured, monkeypatch):
    with pytest.raises(CommandError, match=r"TLS failed \(self.signed"):
        ask(url_of(secured, sslmode="require"), CLIENT)
    monkeypatch.setenv("SSL_CERT_FILE", str(secured[0] / "server.crt"))
    with pytest.raises(CommandError, match="Hostname mismatch"):
        ask(url_of(secured, "localhost"), CLIENT)
