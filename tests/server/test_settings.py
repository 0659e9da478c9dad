import os
import pickle
import re
from pathlib import Path

import pytest
from blockether.vis.rooms import RoomsClient

from relay.server.settings import Settings, load_settings, variable_name
from relay.shared.errors import CommandError
from tests.support.project import PROJECT

TOKEN = "hunter2" * 7
DATABASE = "postgres://relay:hunter2%40@db/relay?sslmode=require"
CLEAN = f"RELAY_URL=https://relay.example.com\nRELAY_ADMIN_TOKEN={TOKEN}\nRELAY_DATABASE_URL={DATABASE}\n"


@pytest.fixture(autouse=True)
def no_settings(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.upper().startswith(("RELAY_", "ROOMS_")):
            monkeypatch.delenv(name)


def refusal():
    with pytest.raises(CommandError) as caught:
        load_settings()
    message = str(caught.value)
    assert "\n" not in message
    assert "hunter2" not in message
    return message


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "  # a note\n\n"),
        re.sub(r"(?m)^(\w+)=(.*)", r'export \1="\2"', CLEAN),
        re.sub(r"(?m)^(\w+)=(.*)", r"  \1 = ' \2 ' ", CLEAN),
        CLEAN + 'RELAY_DATA_DIR=\nRELAY_LOG_LEVEL=" "\nRELAY_DATABASE_CONNECTIONS=\n',
        CLEAN + "POSTGRES_PASSWORD=other\nLOG_LEVEL=trace\nDATA_DIR=/other\n",
        CLEAN.replace("RELAY_ADMIN", "ROOMS_ADMIN"),
        "RELAY_ADMIN_TOKEN=\n" + CLEAN.replace("RELAY_ADMIN", "ROOMS_ADMIN"),
    ],
    ids=[
        "clean",
        "bom",
        "crlf",
        "comments",
        "export",
        "spaces",
        "empty",
        "unrelated",
        "alias",
        "empty-alias",
    ],
)
def test_a_dotenv_file_reads_the_same_however_it_was_saved(text):
    Path(".env").write_bytes(text.encode())
    expected = Settings(url="https://relay.example.com", admin_token=TOKEN, database_url=DATABASE)
    assert load_settings().model_dump() == expected.model_dump()


def test_another_programs_variables_are_not_ours(monkeypatch):
    Path(".env").write_text(f"DATABASE_URL={DATABASE}\nADMIN_TOKEN={TOKEN}\n")
    monkeypatch.setenv("ADMIN_TOKEN", TOKEN)
    monkeypatch.setenv("DATABASE_URL", DATABASE)
    settings = load_settings()
    assert (settings.admin_token, settings.database_url) == (None, None)


@pytest.mark.parametrize("name", ["RELAY_ADMIN_TOKEN", "ROOMS_ADMIN_TOKEN"])
def test_the_environment_wins_over_the_file(monkeypatch, name):
    Path(".env").write_text(CLEAN)
    monkeypatch.setenv(name, f'"{"b" * 43}"')
    assert load_settings().admin_token.get_secret_value() == "b" * 43


@pytest.mark.parametrize(
    ("typed", "origin"),
    [
        (" HTTPS://Relay.Example.com/ ", "https://relay.example.com"),
        ("https://relay.example.com:443", "https://relay.example.com"),
        ("https://relay.example.com:8443/", "https://relay.example.com:8443"),
        ("https://bücher.example", "https://xn--bcher-kva.example"),
        ("http://127.0.0.1:8787", "http://127.0.0.1:8787"),
        ("http://[::1]:8787/", "http://[::1]:8787"),
    ],
)
def test_the_public_url_becomes_an_origin_that_the_real_client_accepts(monkeypatch, typed, origin):
    monkeypatch.setenv("RELAY_URL", typed)
    assert load_settings().url == origin == RoomsClient(origin, TOKEN).base_url


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("RELAY_URL", "relay.example.com", "https://"),
        ("RELAY_URL", "http://localhost:8787", "127.0.0.1"),
        ("RELAY_URL", "https://example.com/relay", "no path"),
        ("RELAY_URL", "https://user:hunter2@example.com", "password"),
        ("RELAY_URL", "https://example.com:hunter2", "port"),
        ("RELAY_URL", "https://two words", "host"),
        ("RELAY_ADMIN_TOKEN", "hunter2", "43 to 128"),
        ("ROOMS_ADMIN_TOKEN", TOKEN + "=", "43 to 128"),
        ("RELAY_DATABASE_URL", "mysql://relay:hunter2@db/relay", "postgres://"),
        ("RELAY_DATABASE_URL", "postgres://relay:hunter2/x@db/relay", "percent-encode"),
        ("RELAY_DATABASE_URL", "postgres://relay:12/hunter2@db/relay", "percent-encode"),
        ("RELAY_DATABASE_URL", "postgres://relay:12?hunter2@db/relay", "percent-encode"),
        ("RELAY_DATABASE_URL", "postgres://relay:hunter2#x@db/relay", "percent-encode"),
        ("RELAY_DATABASE_URL", "postgres://relay:[hunter2]@db/relay", "percent-encode"),
        ("RELAY_DATABASE_URL", "postgres://db:99999/relay", "PORT"),
        ("RELAY_DATABASE_URL", "postgres://db/relay?sslmode=hunter2", "verify-full"),
        ("RELAY_DATABASE_CONNECTIONS", "0", "greater"),
        ("RELAY_DATABASE_CONNECTIONS", "ten", "integer"),
        ("RELAY_LOG_LEVEL", "loud", "'warning'"),
        ("RELAY_DATA_DIR", "~no-such-user/data", "full path"),
    ],
)
def test_a_bad_setting_is_named_with_advice_and_without_its_value(monkeypatch, name, value, advice):
    monkeypatch.setenv(name, value)
    message = refusal()
    assert name in message
    assert advice in message


@pytest.mark.parametrize("line", [f'RELAY_DATABASE_URL="{DATABASE}', f"RELAY_DATABASE_URL: {DATABASE}"])
def test_a_line_that_cannot_be_read_is_not_skipped(line):
    Path(".env").write_text(line + "\n")
    assert "RELAY_DATABASE_URL" in refusal()


def test_a_file_in_another_encoding_is_refused_by_name():
    Path(".env").write_text(CLEAN, encoding="utf-16")
    assert "Save it as UTF-8" in refusal()


def test_paths_are_made_absolute_and_the_log_level_takes_any_case(monkeypatch):
    Path(".env").write_text("RELAY_DATA_DIR=my data\nRELAY_POSTGRES_BIN=~/bin\nRELAY_LOG_LEVEL=Debug\n")
    settings = load_settings()
    assert settings.data_dir == Path.cwd() / "my data"
    assert settings.postgres_bin == Path.home() / "bin"
    assert settings.log_level == "debug"


def test_settings_reach_a_worker_whole_and_show_no_secret():
    settings = Settings(admin_token=TOKEN, database_url=DATABASE)
    assert pickle.loads(pickle.dumps(settings)) == settings
    assert "hunter2" not in repr(settings)


def test_the_manual_lists_every_setting_and_no_other():
    page = (PROJECT / "docs/operate/settings.md").read_text()
    assert set(re.findall(r"(?m)^\| `(RELAY_\w+)`", page)) == set(map(variable_name, Settings.model_fields))
