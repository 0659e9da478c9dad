"""The three settings that a client needs. The server's take longer to import than a command may."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from relay.shared import lan_file
from relay.shared.data_folder import default_data_dir
from relay.shared.dotenv_file import dotenv_settings
from relay.shared.errors import CommandError
from relay.shared.origin import bare_origin

DEFAULT_URL = "http://127.0.0.1:8787"

_TOKEN_NAMES = ("RELAY_ADMIN_TOKEN", "ROOMS_ADMIN_TOKEN")


@dataclass(frozen=True, slots=True)
class ClientSettings:
    url: str
    admin_token: str | None = field(repr=False)
    data_dir: Path


def client_settings() -> ClientSettings:
    sources = (_named(dict(os.environ)), _named(dotenv_settings()))

    def setting(*names: str) -> str | None:
        value = next((source[name] for source in sources for name in names if name in source), "").strip()
        return re.sub(r"""^(['"])(.*)\1$""", r"\2", value).strip() or None

    try:
        url = bare_origin(setting("RELAY_URL") or DEFAULT_URL)
    except ValueError as error:
        raise CommandError(f"RELAY_URL {error}.") from None
    data_dir = _data_dir(setting("RELAY_DATA_DIR"))
    # A relay's own computer reaches it on loopback, which needs no fingerprint and outlasts a new address.
    if (lan := lan_file.read(data_dir)) and (lan.url == url or not setting("RELAY_URL")):
        url = lan.local_url
    return ClientSettings(url, setting(*_TOKEN_NAMES), data_dir)


def _named(values: dict[str, str | None]) -> dict[str, str]:
    return {name.upper(): value for name, value in values.items() if value}


def _data_dir(given: str | None) -> Path:
    if given is not None:
        try:
            return Path(given).expanduser().absolute()
        except RuntimeError:
            raise CommandError(
                "RELAY_DATA_DIR starts with ~ and an unknown user; give the full path."
            ) from None
    return default_data_dir()
