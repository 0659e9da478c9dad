import asyncio
import json
import os
import shutil
import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from uuid import uuid4

import pytest

from relay.server.operator.doctor.checks import examine
from relay.server.operator.postgres.private import private_postgres
from relay.server.platform.db.migrate import migrate
from tests.cli.command import run
from tests.support.postgres import Database
from tests.support.server import free_port

pytestmark = [pytest.mark.slow, pytest.mark.unmigrated, pytest.mark.usefixtures("durable")]


@pytest.fixture
def doctor(scratch, monkeypatch):
    """Examine with these settings, and give what one check found as (status, text) pairs."""
    monkeypatch.chdir(scratch)
    for name in [name for name in os.environ if name.upper().startswith(("RELAY_", "ROOMS_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("RELAY_DATA_DIR", str(scratch / "data"))

    def check(name, **settings):
        for variable, value in settings.items():
            monkeypatch.setenv(variable, str(value))
        findings = examine()
        assert all(finding.mend for finding in findings if finding.status != "ok")
        return [(each.status, f"{each.message} {each.mend}") for each in findings if each.check == name]

    return check


def says(findings, status, words):
    return [(found, words in text) for found, text in findings] == [(status, True)]


@contextmanager
def site(status, body=b"", tls=None):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status)
            self.send_header("Location", "/login")
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def test_a_healthy_relay_passes_every_check(relay, scratch):
    done = run(scratch, "doctor", "--json", RELAY_URL=relay.url, RELAY_DATABASE_URL=relay.database.url)
    report = json.loads(done.stdout)
    assert (done.returncode, report["ok"]) == (0, True)
    statuses = {finding["check"]: finding["status"] for finding in report["findings"]}
    assert statuses == dict.fromkeys(
        ["settings", "database", "durability", "access", "failover", "schema", "url"], "ok"
    )


def test_an_unreachable_database_fails_the_command_and_shows_no_password(scratch):
    done = run(scratch, "doctor", RELAY_DATABASE_URL=f"postgres://relay:hidden@127.0.0.1:{free_port()}/relay")
    assert done.returncode == 1
    assert "connection refused" in done.stdout
    assert "hidden" not in done.stdout + done.stderr


def test_bad_and_misspelt_settings_are_named(doctor, scratch):
    assert says(doctor("settings", RELAY_HOME="/srv", RELAY_DOMAIN="example"), "ok", "valid")
    (scratch / ".env").write_text("RELAY_DB_URL=postgres://db\n", encoding="utf-8-sig")
    assert says(doctor("settings"), "warning", "meant RELAY_DATABASE_URL")
    (scratch / ".env").unlink()
    assert says(doctor("settings", RELAY_RATE_LIMIT="many"), "failure", "RELAY_RATE_LIMIT")


def test_a_data_folder_is_neither_made_nor_started(doctor, scratch):
    assert says(doctor("database"), "warning", "no database")
    assert list(scratch.iterdir()) == []
    with private_postgres(scratch / "data"):
        assert says(doctor("database"), "ok", "writable")
    assert says(doctor("database"), "warning", "not running")
    assert says(doctor("database", RELAY_DATA_DIR=scratch / "data/relay.lock"), "failure", "Not a directory")


def test_a_database_that_may_lose_or_refuse_writes_fails(doctor, database):
    database.execute(f"ALTER DATABASE {database.name} SET synchronous_commit = off")
    assert says(doctor("durability", RELAY_DATABASE_URL=database.url), "failure", "synchronous_commit is off")
    assert says(doctor("database", RELAY_DATABASE_URL=f"{database.url}&schema=absent"), "failure", "GRANT")
    database.execute(f"ALTER DATABASE {database.name} SET default_transaction_read_only = on")
    assert says(doctor("database", RELAY_DATABASE_URL=database.url), "failure", "read-only")


def test_a_database_that_has_no_room_for_a_write_fails_and_the_trial_leaves_nothing(doctor, database):
    assert says(doctor("database", RELAY_DATABASE_URL=database.url), "ok", "writable")
    assert database.value("SELECT count(*) FROM pg_stat_user_tables") == 0
    database.execute("""
        CREATE FUNCTION quota() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
        CREATE EVENT TRIGGER quota ON ddl_command_end EXECUTE FUNCTION quota()
    """)
    assert says(doctor("database"), "failure", "is full")


def test_a_data_folder_on_a_full_disk_fails_though_its_postgres_does_not_run(doctor, scratch, monkeypatch):
    usage = shutil.disk_usage(scratch)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: usage._replace(free=2**20))
    assert says(doctor("database"), "failure", "is full")


@pytest.fixture
def hosted(database):
    """A database whose relay has a role of its own, the URL for that role, and another role."""
    ours, other = f"relay_{uuid4().hex}", f'"Api {uuid4().hex}"'
    database.execute(
        f"CREATE ROLE {ours} LOGIN; CREATE ROLE {other}; GRANT CREATE ON SCHEMA public TO {ours}"
    )
    yield database.url.replace("relay@", f"{ours}@"), ours, other
    database.execute(f"DROP OWNED BY {ours}, {other}; DROP ROLE {ours}, {other}")


def remedy(findings):
    return findings[0][1].partition("Run in its database: ")[2]


def test_tables_that_a_provider_gives_to_its_api_roles_fail_until_the_remedy_is_run(doctor, database, hosted):
    url, _, other = hosted
    ours = Database(url)
    ours.execute(f"ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT ALL ON TABLES TO {other}")
    ours.execute("CREATE TABLE shop ()")
    assert says(doctor("access", RELAY_DATABASE_URL=url), "warning", other)
    asyncio.run(migrate(url))
    found = doctor("access")
    assert says(found, "failure", other)
    ours.execute(remedy(found))
    assert says(doctor("access"), "ok", "Only the relay's role")
    ours.execute("CREATE TABLE later ()")
    readable = (
        "SELECT array_agg(relname) FROM pg_stat_user_tables WHERE has_table_privilege($1, relid, 'SELECT')"
    )
    assert database.value(readable, other.strip('"')) == ["shop"]


def test_every_way_to_let_another_role_read_fails_until_the_remedy_is_run(doctor, database, hosted):
    url, ours, other = hosted
    asyncio.run(migrate(url))
    for grant in (
        "SELECT ON entries TO PUBLIC",
        f"SELECT (content) ON entries TO {other}",
        f"pg_read_all_data TO {other}",
        f"pg_write_all_data TO {other}",
        f"{ours} TO {other}",
    ):
        database.execute(f"GRANT {grant}")
        found = doctor("access", RELAY_DATABASE_URL=url)
        assert says(found, "failure", grant.partition(" TO ")[2])
        database.execute(remedy(found))
        assert says(doctor("access"), "ok", "Only the relay's role")
    database.execute(f"ALTER ROLE {other} CREATEROLE; GRANT pg_read_all_data TO {other}")
    assert says(doctor("access"), "warning", "administrators")


def test_the_remedy_ends_a_membership_that_another_administrator_granted(doctor, database, hosted):
    url, ours, other = hosted
    asyncio.run(migrate(url))
    database.execute(f"GRANT pg_read_all_data TO {ours} WITH ADMIN OPTION")
    Database(url).execute(f"GRANT pg_read_all_data TO {other}")
    database.execute(remedy(doctor("access", RELAY_DATABASE_URL=url)))
    assert says(doctor("access"), "ok", "Only the relay's role")


def test_a_missing_schema_is_not_made_and_a_newer_one_fails(doctor, database):
    assert says(doctor("schema", RELAY_DATABASE_URL=database.url), "warning", "relay migrate")
    assert asyncio.run(migrate(database.url)) is None
    database.execute("UPDATE alembic_version SET version_num = 'future'")
    assert says(doctor("schema"), "failure", "newer than this relay")


@pytest.mark.parametrize(
    ("status", "words"), [(308, "redirects"), (502, "answers 502"), (200, "not as a relay does")]
)
def test_a_url_that_does_not_lead_straight_to_a_relay_fails(doctor, status, words):
    with site(status, b"<h1>Welcome</h1>") as url:
        assert says(doctor("url", RELAY_URL=url), "failure", words)
    assert says(doctor("url"), "failure", "Cannot reach")


def test_https_needs_a_trusted_certificate_and_a_trusted_proxy(doctor, scratch):
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert"
    names = "-subj /CN=relay -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(f"{request} {names}".split(), cwd=scratch, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(scratch / "cert", scratch / "key")
    with site(200, b'{"ok":true}', tls) as url:
        assert says(doctor("url", RELAY_URL=url), "failure", "certificate")
        assert says(doctor("url", SSL_CERT_FILE=scratch / "cert"), "ok", "ready")
        assert says(doctor("proxies"), "warning", "RELAY_TRUSTED_PROXIES")
        assert says(doctor("proxies", RELAY_TRUSTED_PROXIES="127.0.0.1"), "ok", "127.0.0.1")
