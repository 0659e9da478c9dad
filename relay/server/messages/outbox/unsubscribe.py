"""Ending subscriptions, each with a line in the audit log."""

from collections.abc import Collection

from relay.server.access.audit.operations import Action, Actor, key_id_of
from relay.server.access.rooms.lock import LockedRoom, RoomLock
from relay.server.access.tenants.operations import SERVER
from relay.server.platform.db.sql import Db, Sql
from relay.server.platform.jobs.queue import Job, Kind


def _ending(chosen: str) -> Sql:
    return Sql(f"""
        WITH ended AS (DELETE FROM subscriptions WHERE {chosen} RETURNING *), queued AS (
            INSERT INTO jobs (kind, subject, tenant_id)
            SELECT '{Kind.DROP_HAPPENINGS}', subscription_id, tenant_id FROM ended WHERE waiting > 0
            ON CONFLICT DO NOTHING
        )
        INSERT INTO audit_events (tenant_id, actor, action, subject)
        SELECT tenant_id, :actor, '{Action.SUBSCRIPTION_REMOVE}', json_strip_nulls(json_build_object(
            'subscription_id', subscription_id, 'room_id', room_id, 'machine_id', machine_id,
            'by_key_id', CAST(:by_key_id AS uuid)
        ))
        FROM ended
    """)


_ONE = _ending("subscription_id = :subscription_id")
_OF_SESSIONS = _ending("room_id = :room_id AND session_id = ANY (:session_ids)")
_OF_MEMBER = _ending("room_id = :room_id AND machine_id = :machine_id")
_OF_KEYS = _ending("room_id = :room_id AND key_id = ANY (:key_ids)")
_TIE = Sql("UPDATE subscriptions SET key_id = :key_id WHERE subscription_id = :subscription_id")
_OF_ROOM = _ending("room_id = :room_id")
_TENANTS = """
    tenant_id = :tenant_id
    OR (SELECT tenant_id FROM machines WHERE machine_id = subscriptions.machine_id) = :tenant_id
"""
_OF_TENANT = _ending(_TENANTS)
_ROOMS_OF_TENANT = RoomLock(f"room_id = ANY (ARRAY(SELECT room_id FROM subscriptions WHERE {_TENANTS}))")
_DROP = Sql("DELETE FROM happenings WHERE subscription_id = :subscription_id")


def _by(by: Actor) -> dict[str, str | None]:
    return {"actor": by.actor, "by_key_id": key_id_of(by)}


async def end(db: Db, by: Actor, subscription_id: str) -> None:
    await _ONE.run(db, **_by(by), subscription_id=subscription_id)


async def end_of_sessions(room: LockedRoom, session_ids: Collection[str]) -> None:
    if room.has_subscriptions:
        await _OF_SESSIONS.run(room.db, **_by(SERVER), room_id=room.room_id, session_ids=[*session_ids])


async def end_of_member(room: LockedRoom, by: Actor, machine_id: str) -> None:
    if room.has_subscriptions:
        await _OF_MEMBER.run(room.db, **_by(by), room_id=room.room_id, machine_id=machine_id)


async def end_with_key(db: Db, subscription_id: str, key_id: str) -> None:
    """Have it end when that key does."""
    await _TIE.run(db, subscription_id=subscription_id, key_id=key_id)


async def end_of_keys(room: LockedRoom, by: Actor, key_ids: Collection[str]) -> None:
    if room.has_subscriptions:
        await _OF_KEYS.run(room.db, **_by(by), room_id=room.room_id, key_ids=[*key_ids])


async def end_of_room(room: LockedRoom, by: Actor) -> None:
    if room.has_subscriptions:
        await _OF_ROOM.run(room.db, **_by(by), room_id=room.room_id)


async def end_of_tenant(db: Db, by: Actor, tenant_id: str) -> None:
    """Those in its rooms, and those of its machines elsewhere."""
    # A publish locks several of a room's too, in an order of its own.
    await _ROOMS_OF_TENANT.take(db, tenant_id=tenant_id)
    await _OF_TENANT.run(db, **_by(by), tenant_id=tenant_id)


async def drop_happenings(db: Db, job: Job) -> bool:
    await _DROP.run(db, subscription_id=job.subject)
    return False
