"""Making a key or a device link. What a key makes has no more rights and no longer life than it has."""

from uuid import uuid4

from relay.server.access.audit.operations import Action, record
from relay.server.access.key_credential import IN_FORCE, Key, without_key
from relay.server.access.keys import listing
from relay.server.access.keys.schemas import KeyCreation, KeyTerms, ListedKey
from relay.server.access.machines.operations import Machine
from relay.server.access.presence import standing
from relay.server.access.presence.access import dismissed
from relay.server.access.presence.schemas import Standing
from relay.server.access.rooms import operations as rooms
from relay.server.access.rooms.access import lock_as_member
from relay.server.access.rooms.lock import LockedRoom
from relay.server.participants import dismissals, names
from relay.server.participants.schemas import Entrance
from relay.server.platform.db.sql import NOW, Db, Sql
from relay.server.platform.secret_hash import digest
from relay.shared.errors import Code, Refusal
from relay.shared.keys import PREFIX
from relay.shared.names import NAME_CHARACTERS, name_key

PER_PARTICIPANT = 100
FURTHER_NAMES = 16
# How many keys may lie between one and its machine.
DEEPEST = 8
LINK_MINUTES = 10

# So that a container that was killed does not keep a name for long.
_FURTHER_LEASE_SECONDS = 86_400
# A long name is cut to make space for its number.
_STEM_CHARACTERS = NAME_CHARACTERS - 4

_BY_HASH = Sql("SELECT key_id FROM keys WHERE key_hash = :key_hash")
_CROWDING = Sql(f"""
    WITH RECURSIVE above AS (
        SELECT CAST(:parent_key_id AS uuid) AS key_id
        UNION ALL
        SELECT (SELECT parent_key_id FROM keys WHERE key_id = above.key_id)
        FROM above WHERE key_id IS NOT NULL
    )
    SELECT (SELECT count(key_id) FROM above) AS depth, count(*) AS keys
    FROM keys key WHERE room_id = :room_id AND session_id = :session_id AND {IN_FORCE}
""")
_INSERT = Sql("""
    INSERT INTO keys (
        key_id, room_id, session_id, key_hash, code_hash, parent_key_id, label, moderator, stem, expires_at,
        ends_at
    ) VALUES (
        :key_id, :room_id, :session_id, :key_hash, :code_hash, :parent_key_id, :label, :moderator, :stem,
        :expires_at, :ends_at
    )
""")


def hash_of(secret: str) -> bytes:
    return digest(PREFIX + secret)


async def _moderator(room: LockedRoom, maker: Machine, wanted: bool | None) -> bool | None:
    parent = maker.key
    if wanted and not await rooms.moderates(room.db, maker, room):
        raise Refusal(Code.FORBIDDEN, "Only a moderator may make a key that moderates. Ask the room's owner.")
    # A person's key moderates only while they are marked as one, so it cannot give more than that.
    if wanted and parent and not parent.moderator:
        raise Refusal(Code.FORBIDDEN, "This key cannot make one that moderates. Make that on its machine.")
    return parent.moderator if parent and wanted is None else wanted


def _earliest(*times: int | None) -> int | None:
    return min((each for each in times if each is not None), default=None)


async def _insert(
    room: LockedRoom,
    maker: Machine,
    session_id: str,
    terms: KeyTerms,
    *,
    key_hash: bytes | None = None,
    code_hash: bytes | None = None,
) -> ListedKey:
    db, parent, now = room.db, maker.key, await NOW.value(room.db)
    lasts = terms.expires_in_seconds
    expires_at = _earliest(lasts and now + lasts * 1000, parent.expires_at if parent else None)
    key_id = str(uuid4())
    made = {
        "key_id": key_id,
        "room_id": room.room_id,
        "session_id": session_id,
        "parent_key_id": parent and parent.key_id,
        "moderator": await _moderator(room, maker, terms.moderator),
        "expires_at": expires_at,
    }
    crowding = await _CROWDING.one(db, **made)
    if crowding["keys"] >= PER_PARTICIPANT:
        message = f"A participant can have {PER_PARTICIPANT} keys and device links. Revoke one first."
        raise Refusal(Code.CAPACITY, message)
    if crowding["depth"] >= DEEPEST:
        message = f"A chain of keys that made each other can be {DEEPEST} long. Use an earlier one."
        raise Refusal(Code.CAPACITY, message)
    await _INSERT.run(
        db,
        **made,
        key_hash=key_hash,
        code_hash=code_hash,
        label=terms.label,
        stem=parent and (parent.stem if session_id == parent.session_id else parent.stem or parent.name),
        ends_at=_earliest(expires_at, now + LINK_MINUTES * 60_000 if code_hash else None),
    )
    subject = {name: value for name, value in made.items() if value is not None and name != "parent_key_id"}
    subject |= {"machine_id": maker.machine_id, "device": bool(code_hash)}
    await record(db, maker, Action.KEY_CREATE, room.tenant_id, **subject)
    return await listing.get(db, key_id)


async def _further_name(room: LockedRoom, credential: bytes, key: Key, name: str) -> str:
    """Always a new participant, so that a key never comes by another's questions or mark."""
    machines_own, stem = without_key(credential), key.stem or key.name
    beginning = name_key(f"{stem}-"[:_STEM_CHARACTERS])
    if not name_key(name).startswith(beginning):
        message = f"This key may make keys only for itself, and for new names such as {stem}-2."
        raise Refusal(Code.FORBIDDEN, message)
    for had in (await dismissals.of_machine(room.db, machines_own, room.room_id)).values():
        if name_key(had) == name_key(name):
            raise dismissed(had)
    live = [each for each in await names.of_machine(room.db, machines_own, room.room_id) if each.live]
    if sum(name_key(each.name).startswith(beginning) for each in live) >= FURTHER_NAMES:
        raise Refusal(Code.CAPACITY, f"A key can open {FURTHER_NAMES} further names. Let one leave first.")
    session_id, request = str(uuid4()), Standing(name=name, lease_seconds=_FURTHER_LEASE_SECONDS)
    await names.keep(room.db, machines_own, room.room_id, session_id, request)
    if await listing.find(room.db, key.key_id) is None:
        raise Refusal(Code.CONFLICT, "That would take the place of a name that this key came from.")
    return session_id


async def _participant(room: LockedRoom, credential: bytes, key: Key | None, name: str | None) -> str:
    if key is None:
        if name is None:
            raise Refusal(Code.INVALID_REQUEST, "Give the name that the key is to act as.")
        return (await names.enter(room.db, credential, room.room_id, Entrance(name=name)))["session_id"]
    if name is None or name_key(name) == name_key(key.name):
        return key.session_id
    return await _further_name(room, credential, key, name)


async def create_key(db: Db, maker: Machine, room_id: str, request: KeyCreation, secret: str) -> ListedKey:
    room = await lock_as_member(db, maker.credential, room_id)
    if key_id := await _BY_HASH.value(db, key_hash=hash_of(secret)):
        name = name_key(request.name or (maker.key.name if maker.key else ""))
        for each in await listing.in_reach(db, maker.credential, room_id):
            if (each["key_id"], name_key(each["name"])) == (key_id, name):
                return each
        raise Refusal(Code.CONFLICT, "This secret was used for another key. Make a new one.")
    session_id = await _participant(room, maker.credential, maker.key, request.name)
    return await _insert(room, maker, session_id, request, key_hash=hash_of(secret))


async def create_link(
    db: Db, maker: Machine, room_id: str, session_id: str, terms: KeyTerms, code: str
) -> ListedKey:
    room = await lock_as_member(db, maker.credential, room_id)
    if all(each.session_id != session_id for each in await names.of_machine(db, maker.credential, room_id)):
        message = "That is none of this machine's names in this room. Join the room by a name first."
        raise Refusal(Code.FORBIDDEN, message)
    await standing.renew(room, session_id)
    return await _insert(room, maker, session_id, terms, code_hash=digest(code))
