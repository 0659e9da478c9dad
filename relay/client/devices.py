"""Making this computer a device of a participant who is elsewhere too, and signing it out."""

import hashlib
import secrets
from contextlib import suppress

from relay.client import known_relays
from relay.client.connection import Connection
from relay.client.errors import Forbidden, RelayError
from relay.client.given_key import read
from relay.client.home import Home, SavedKey, SavedName, SavedRoom
from relay.client.join_room import machine_name_of
from relay.shared.keys import DeviceLink


def sign_in(home: Home, link: DeviceLink, label: str | None, default: bool) -> SavedName:
    """Safe to repeat: the bearer that claims the link is saved before the relay sees it."""
    digest, label = hashlib.sha256(link.code.encode()).hexdigest(), machine_name_of(label)
    home.check_writable()
    known_relays.remember(home, link.origin, link.fingerprint)
    with home.changing() as state:
        for saved in state.names:
            if (held := state.held_keys.get(saved.session_id)) and held.link == digest:
                room = next(filter(saved.is_in, state.rooms))
                return state.add_name(room, saved.session_id, saved.name, default=default)
        bearer = state.unmade_keys.setdefault(digest, SavedKey(secrets.token_urlsafe(32))).secret
    body = {"code": link.code, "label": label}
    found = Connection(link.origin, bearer, home=home).post("/relay/v1/devices", body)
    new = SavedKey(read(found["key"]).secret, found["key_id"], found["machine_id"], link=digest)
    with home.changing() as state:
        state.unmade_keys.pop(digest, None)
        room = SavedRoom(link.origin, found["room_id"], found["room_name"])
        saved, spare = state.hold(room, found["session_id"], found["name"], new, default=default)
    if spare and not spare.is_given:
        with suppress(RelayError):
            sign_out(Connection(link.origin, spare.bearer, home=home))
    return saved


def sign_out(connection: Connection) -> None:
    try:
        connection.call("DELETE", "/relay/v1/key")
    except Forbidden as refusal:
        if refusal.status != 401:  # It has ended already.
            raise
