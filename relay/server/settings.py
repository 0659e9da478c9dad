"""Every RELAY_* setting, read from the environment and then from `.env`."""

import ipaddress
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal

from pydantic import (
    AliasChoices,
    Field,
    PrivateAttr,
    SecretStr,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from relay.server.platform.db.address import parse_address
from relay.server.platform.webhook_rule import Allowed
from relay.shared.data_folder import default_data_dir
from relay.shared.dotenv_file import ENV_ENCODING, ENV_FILE, dotenv_settings
from relay.shared.errors import CommandError
from relay.shared.origin import bare_origin
from relay.shared.sizes import parse_bytes

_PREFIX = "RELAY_"
_OF_COMMANDS = ("home",)


def _unwrapped(value: str) -> str:
    """Drop stray spaces, and the quotes that `docker run --env-file` passes on."""
    value = value.strip()
    quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "'\""
    return value[1:-1].strip() if quoted else value


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=_PREFIX,
        env_file_encoding=ENV_ENCODING,
        env_ignore_empty=True,
        # Another program's DATABASE_URL in a shared .env must not become ours.
        dotenv_filtering="only_existing",
        extra="ignore",
        frozen=True,
        hide_input_in_errors=True,
        validate_by_name=True,
    )

    url: str | None = None
    admin_token: SecretStr | None = Field(
        default=None, validation_alias=AliasChoices("RELAY_ADMIN_TOKEN", "ROOMS_ADMIN_TOKEN")
    )
    database_url: SecretStr | None = None
    listen_database_url: SecretStr | None = None
    data_dir: Path = Field(default_factory=default_data_dir)
    postgres_bin: Path | None = None
    database_connections: int = Field(default=10, ge=1, le=1000)
    rate_limit: int = Field(default=500, ge=0)
    max_attachment_bytes: int = Field(default=25 * 2**20, ge=1, le=2**30)
    upload_allowance_bytes: int = Field(default=2 * 2**30, ge=0)
    trusted_proxies: str | None = None
    metrics_token: SecretStr | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    webhooks: Literal["on", "off"] = "on"
    webhook_allow: str | None = None
    _fingerprint: str | None = PrivateAttr(default=None)

    @property
    def fingerprint(self) -> str | None:
        """Of the relay's own certificate, under `serve --lan`. No variable sets it."""
        return self._fingerprint

    def with_fingerprint(self, fingerprint: str | None) -> "Settings":
        copy = self.model_copy()
        copy._fingerprint = fingerprint
        return copy

    @model_validator(mode="before")
    @classmethod
    def _blank_is_unset(cls, values: dict[str, Any]) -> dict[str, Any]:
        tidy = {key: _unwrapped(value) if isinstance(value, str) else value for key, value in values.items()}
        return {key: value for key, value in tidy.items() if value != ""}

    @field_validator("url")
    @classmethod
    def _origin(cls, url: str | None) -> str | None:
        return None if url is None else bare_origin(url)

    @field_validator("admin_token", "metrics_token")
    @classmethod
    def _bearer_secret(cls, token: SecretStr | None, info: ValidationInfo) -> SecretStr | None:
        alias = "(or ROOMS_ADMIN_TOKEN) " if info.field_name == "admin_token" else ""
        if token is not None and not re.fullmatch(r"[A-Za-z0-9_-]{43,128}", token.get_secret_value()):
            raise ValueError(f"{alias}must be 43 to 128 of A-Za-z0-9_-; try `openssl rand -hex 32`")
        return token

    @field_validator("database_url", "listen_database_url")
    @classmethod
    def _postgres_url(cls, url: SecretStr | None) -> SecretStr | None:
        if url is not None:
            parse_address(url.get_secret_value())
        return url

    @field_validator("trusted_proxies")
    @classmethod
    def _networks(cls, proxies: str | None) -> str | None:
        try:
            networks = [
                ipaddress.ip_network(each, strict=False) for each in re.findall(r"[^,\s]+", proxies or "")
            ]
        except ValueError:
            raise ValueError(
                "must be addresses or networks with commas between, as 127.0.0.1,10.0.0.0/8"
            ) from None
        return ",".join(map(str, networks)) or None

    @field_validator("webhook_allow")
    @classmethod
    def _hosts_or_networks(cls, listed: str | None) -> str | None:
        Allowed.parse(listed)
        return listed

    @field_validator("data_dir", "postgres_bin")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        try:
            return None if path is None else path.expanduser().absolute()
        except RuntimeError:
            raise ValueError("starts with ~ and an unknown user; give the full path") from None

    @field_validator("max_attachment_bytes", "upload_allowance_bytes", mode="before")
    @classmethod
    def _size(cls, size: object) -> object:
        try:
            return parse_bytes(size) if isinstance(size, str) else size
        except ValueError:
            raise ValueError("must be whole bytes, or a size such as 10MB or 1GiB") from None

    @field_validator("log_level", "webhooks", mode="before")
    @classmethod
    def _any_case(cls, word: object) -> object:
        return word.lower() if isinstance(word, str) else word


def variable_name(field: str) -> str:
    """The environment variable behind a field of Settings, or behind one of its aliases."""
    return (_PREFIX + field if field in Settings.model_fields else field).upper()


def load_settings() -> Settings:
    dotenv_settings()  # For its refusals: pydantic would skip what it cannot read.
    try:
        return Settings(_env_file=ENV_FILE)
    except ValidationError as error:
        problems = (
            f"{variable_name(str(problem['loc'][0]))} {re.sub('^(Value error,|Input) ', '', problem['msg'])}."
            for problem in error.errors()
        )
        raise CommandError(" ".join(problems)) from None


def misspelt_names() -> Iterator[tuple[str, str]]:
    """Each variable that is no setting but looks like one, with the one that it looks like."""
    names = set(os.environ)
    with suppress(CommandError):  # Loading the settings reports it.
        names.update(dotenv_settings())
    known = [name.upper() for name in (*Settings.model_fields, *_OF_COMMANDS)]
    for name in sorted(names):
        rest = name.upper().removeprefix(_PREFIX)
        if name.upper().startswith(_PREFIX) and rest not in known:
            spelt_out = rest.replace("DB_", "DATABASE_")
            yield from ((name, _PREFIX + meant) for meant in get_close_matches(spelt_out, known, n=1))
