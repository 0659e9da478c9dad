"""How a key and a device link are written, and how each is found in pasted text."""

import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from typing import NamedTuple

from relay.shared import fingerprints
from relay.shared.origin import bare_origin
from relay.shared.pasted_links import ORIGIN, as_sent

# With its dot, no machine's credential or admin token begins so.
PREFIX = "relaykey."
# The relay reads only this much. The rest tells a client where the relay is.
SECRET = rf"{re.escape(PREFIX)}(?P<secret>[A-Za-z0-9_-]{{43}})"

_KEY = rf"{SECRET}\.(?P<address>[A-Za-z0-9_-]+){fingerprints.SUFFIX}"
_DEVICE_LINK = (
    rf"(?ai){ORIGIN}/rooms/(?P<room_id>[0-9a-f-]{{36}})/?#device=(?P<code>[\w-]{{43}}){fingerprints.SUFFIX}"
)


class KeyText(NamedTuple):
    secret: str
    origin: str
    fingerprint: str | None = None

    @property
    def text(self) -> str:
        # Without the slash, a key that was cut short could name another host or port.
        address = urlsafe_b64encode(f"{self.origin}/".encode()).decode().rstrip("=")
        return fingerprints.attach(f"{PREFIX}{self.secret}.{address}", self.fingerprint)

    def __repr__(self) -> str:
        return f"KeyText(origin={self.origin!r})"


class DeviceLink(NamedTuple):
    origin: str
    room_id: str
    code: str
    fingerprint: str | None = None

    @property
    def text(self) -> str:
        return fingerprints.attach(f"{self.origin}/rooms/{self.room_id}#device={self.code}", self.fingerprint)

    def __repr__(self) -> str:
        return f"DeviceLink(origin={self.origin!r}, room_id={self.room_id!r})"


def is_key(bearer: str) -> bool:
    return bearer.startswith(PREFIX)


def read_key(typed: str) -> KeyText | None:
    """It may be quoted, or wrapped over lines. A damaged fingerprint is a ValueError."""
    found = re.search(_KEY, "".join(as_sent(typed).split()))
    if found is None:
        return None
    try:
        address = urlsafe_b64decode(found["address"] + "==").decode()
        origin = bare_origin(address)
    except ValueError:
        return None
    if not address.endswith("/"):
        return None
    return KeyText(found["secret"], origin, fingerprints.checked(found["fingerprint"]))


def read_device_link(pasted: str) -> DeviceLink | None:
    """An address that no relay may have, or a damaged fingerprint, is a ValueError."""
    found = re.search(_DEVICE_LINK, as_sent(pasted))
    if found is None:
        return None
    origin, fingerprint = bare_origin(found["origin"]), fingerprints.checked(found["fingerprint"])
    return DeviceLink(origin, found["room_id"].lower(), found["code"], fingerprint)


def secrets_in(pasted: str) -> set[str]:
    """Of keys and device links, even those that have lost their address."""
    text = as_sent(pasted)
    return {*re.findall(SECRET, text), *re.findall(r"#device=([A-Za-z0-9_-]{43})", text)}
