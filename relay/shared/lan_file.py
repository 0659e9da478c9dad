"""What `relay serve --lan` leaves in its data folder, for the commands on its own computer."""

import json
from pathlib import Path
from typing import NamedTuple

NAME = "lan.json"
CERTIFICATE = "lan-certificate.pem"


class Lan(NamedTuple):
    url: str
    fingerprint: str
    # The same relay, in plain HTTP on loopback.
    local_url: str


def read(data_dir: Path) -> Lan | None:
    """None unless the relay was last started with `--lan`."""
    try:
        return Lan(**json.loads((data_dir / NAME).read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def write(data_dir: Path, lan: Lan) -> None:
    (data_dir / NAME).write_text(json.dumps(lan._asdict(), indent=1))


def remove(data_dir: Path) -> None:
    if read(data_dir):
        (data_dir / NAME).unlink()
