"""Exchanging a device link's code for a key.

The key is derived from a secret that the device sends. So only that device can ask again, and nothing that
the relay stores gives the key.
"""

import hmac
from base64 import urlsafe_b64encode

from relay.server.access.audit.operations import Action, record
from relay.server.access.keys import listing
from relay.server.access.keys.schemas import DeviceArrival, ListedKey
from relay.server.access.machines.operations import MACHINE_AND_HOME, SUSPENDED, ByMachine
from relay.server.access.rooms import operations as rooms
from relay.server.participants.keys.create import LINK_MINUTES, hash_of
from relay.server.platform.db.sql import Db, Row, Sql
from relay.server.platform.secret_hash import digest
from relay.shared.errors import Code, FailedAttempt

_BY_CODE = Sql(f"""
    SELECT key_id, key_hash, key.room_id, session.machine_id
    FROM {listing.SOURCE} AND code_hash = :code_hash
        AND (SELECT NOT {SUSPENDED} FROM {MACHINE_AND_HOME} WHERE machine_id = session.machine_id)
        AND (SELECT suspended_at IS NULL FROM tenants WHERE tenant_id = room.tenant_id)
""")
_CLAIM = Sql("""
    UPDATE keys SET key_hash = :key_hash, ends_at = expires_at, label = coalesce(label, :label)
    WHERE key_id = :key_id
""")


def _derived(devices_own: str, key_id: str) -> str:
    return urlsafe_b64encode(hmac.digest(devices_own.encode(), key_id.encode(), "sha256")).decode()[:43]


async def find(db: Db, devices_own: str, code: str) -> Row:
    """The link that this device has opened, or else one that none has."""
    rows = await _BY_CODE.rows(db, code_hash=digest(code))
    opened = [row for row in rows if row["key_hash"] == hash_of(_derived(devices_own, row["key_id"]))]
    if usable := opened or [row for row in rows if row["key_hash"] is None]:
        return usable[0]
    rule = f"This link is used or has expired: it works on one device, within {LINK_MINUTES} minutes."
    raise FailedAttempt(Code.INVITE_UNAVAILABLE, f"{rule} Get a new one from `relay device` or Add a device.")


async def claim(db: Db, devices_own: str, arrival: DeviceArrival) -> tuple[ListedKey, str]:
    """Give the key and its secret."""
    room = None
    while True:
        link = await find(db, devices_own, arrival.code)
        if room and room.room_id == link["room_id"]:
            break
        room = await rooms.lock(db, link["room_id"])
    secret = _derived(devices_own, link["key_id"])
    if link["key_hash"] is None:
        await _CLAIM.run(db, key_id=link["key_id"], key_hash=hash_of(secret), label=arrival.label)
        subject = {name: link[name] for name in ("key_id", "room_id", "machine_id")}
        await record(db, ByMachine(link["machine_id"]), Action.KEY_CLAIM, room.tenant_id, **subject)
    return await listing.get(db, link["key_id"]), secret
