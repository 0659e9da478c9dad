import asyncio
import socket
from pathlib import Path
from urllib.parse import quote

import pytest

from relay.server.platform.db.address import connect, explain_failure, parse_address
from relay.shared.errors import CommandError
from tests.support.postgres import Database
from tests.support.server import free_port

PASSWORD = "hunter2 @/:#?%+ż"


def ask(url, sql):
    async def run():
        connection = await connect(url)
        try:
            return await connection.fetchval(sql)
        finally:
            await connection.close()

    with explain_failure(url):
        return asyncio.run(run())


@pytest.fixture(scope="module")
def hosted(postgres):
    """A URL with a `{}` for the password of a user who must give one."""
    server = Database(postgres.url)
    server.execute(f"CREATE ROLE hosted LOGIN PASSWORD '{PASSWORD}'")
    rules = Path(server.value("SHOW hba_file"))
    rules.write_text("local all hosted scram-sha-256\n" + rules.read_text())
    server.execute("SELECT pg_reload_conf(), pg_sleep(0.1)")
    return postgres.url.replace("relay@", "hosted:{}@", 1)


@pytest.mark.parametrize("scheme", ["postgres", "postgresql", "postgresql+asyncpg"])
def test_a_percent_encoded_password_signs_in_under_each_scheme(hosted, scheme):
    url = hosted.replace("postgresql", scheme, 1).format(quote(PASSWORD, safe=""))
    assert ask(url, "SELECT current_user") == "hosted"


@pytest.mark.parametrize(
    "parameters",
    [
        "channel_binding=prefer",
        "pgbouncer=true&connection_limit=1&pool_timeout=5&schema=public",
        "connect_timeout=15&keepalives=1&gssencmode=disable",
        "supa=base-pooler.x&",
    ],
)
def test_parameters_meant_for_other_clients_do_not_reach_the_server(postgres, parameters):
    assert ask(f"{postgres.url}&{parameters}", "SELECT 1") == 1


@pytest.mark.parametrize(
    ("parameters", "setting", "value"),
    [
        ("application_name=a%20b+c", "application_name", "a b+c"),
        ("options=-c%20work_mem%3D7MB", "work_mem", "7MB"),
        ("schema=council", "search_path", "council"),
        ("schema=My-Team,%22Our%20%22%22Team%22%22%22", "search_path", '"my-team", "Our ""Team"""'),
    ],
)
def test_server_settings_in_the_url_take_effect(postgres, parameters, setting, value):
    assert ask(f"{postgres.url}&{parameters}", f"SHOW {setting}") == value


@pytest.mark.parametrize("name", ["channel_binding", "gssencmode"])
def test_a_protection_that_the_driver_lacks_is_refused_with_what_replaces_it(name):
    with pytest.raises(ValueError, match=f"requires {name}.*sslmode=verify-full&sslrootcert=system"):
        parse_address(f"postgres://relay@127.0.0.1/relay?sslmode=require&{name}=require")


def test_a_misspelt_parameter_is_not_silently_dropped(postgres):
    with pytest.raises(CommandError, match="sslmod"):
        ask(f"{postgres.url}&sslmod=require", "SELECT 1")


def test_a_wrong_password_is_explained_and_not_shown(hosted):
    with pytest.raises(CommandError, match="password authentication failed") as caught:
        ask(hosted.format("hunter3"), "SELECT 1")
    assert "hunter" not in str(caught.value)


def test_a_refused_value_is_not_quoted(postgres):
    with pytest.raises(CommandError, match="refused a value") as caught:
        ask(postgres.url, "SELECT 'hunter2'::int")
    assert "hunter2" not in str(caught.value)


def test_a_closed_port_is_named():
    port = free_port()
    with pytest.raises(CommandError, match=f"127.0.0.1:{port}: connection refused"):
        ask(f"postgres://relay:secret@127.0.0.1:{port}/relay", "SELECT 1")


def test_a_silent_server_is_given_up_on():
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(CommandError, match="in time"):
        ask(f"postgres://127.0.0.1:{silent.getsockname()[1]}/relay?connect_timeout=1", "SELECT 1")
