"""docker-compose.yml as Compose itself reads it, which needs no Docker engine."""

import ipaddress
import json
import os
import subprocess

import pytest

from relay.server.settings import Settings, variable_name
from tests.deploy.shipped import PROJECT, program, shipped

PASSWORD = "p@ss/word#1"
FILLED = {
    "RELAY_DOMAIN=": "RELAY_DOMAIN=relay.example.com",
    "POSTGRES_PASSWORD=": f"POSTGRES_PASSWORD='{PASSWORD}'",
}


def configure(folder, changes):
    (folder / ".env").write_text(shipped(".env.example", changes))
    return subprocess.run(
        [program("docker-compose"), "--env-file", folder / ".env", "config", "--format", "json"],
        cwd=PROJECT,
        env={"PATH": os.environ["PATH"], "HOME": str(folder)},
        capture_output=True,
        text=True,
    )


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    done = configure(tmp_path_factory.mktemp("compose"), FILLED)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


@pytest.mark.parametrize("missing", FILLED)
def test_the_domain_and_the_password_have_no_default(tmp_path, missing):
    done = configure(tmp_path, {name: line for name, line in FILLED.items() if name != missing})
    assert done.returncode != 0
    assert f"{missing.rstrip('=')} is missing a value: set it in .env" in done.stderr


def test_the_relay_accepts_its_settings_and_has_no_default_token(config):
    environment = config["services"]["relay"]["environment"]
    fields = {variable_name(field): field for field in Settings.model_fields}
    password = environment["PGPASSWORD"]
    settings = Settings(
        **{fields[name]: value for name, value in environment.items() if name != "PGPASSWORD"}
    )
    assert settings.url == "https://relay.example.com"
    assert environment["RELAY_ADMIN_TOKEN"] == environment["RELAY_METRICS_TOKEN"] == ""
    assert password == config["services"]["postgres"]["environment"]["POSTGRES_PASSWORD"] == PASSWORD


def test_only_caddy_is_published_and_believed(config):
    services = config["services"]
    assert [name for name, service in services.items() if "ports" in service] == ["caddy"]
    caddy = services["caddy"]["networks"]["proxy"]["ipv4_address"]
    assert services["relay"]["environment"]["RELAY_TRUSTED_PROXIES"] == caddy
    (addresses,) = config["networks"]["proxy"]["ipam"]["config"]
    assert ipaddress.ip_address(caddy) in ipaddress.ip_network(addresses["subnet"])
    assert ipaddress.ip_address(caddy) not in ipaddress.ip_network(addresses["ip_range"])


def test_every_service_keeps_its_state_in_a_volume(config):
    for name, service in config["services"].items():
        assert [mount["source"] for mount in service["volumes"] if mount["type"] == "volume"] == [name]
