from enum import StrEnum
from typing import Protocol

from relay.server.platform.db import disk
from relay.server.platform.db.sql import Db, Sql


class Action(StrEnum):
    TENANT_CREATE = "tenant.create"
    TENANT_CHANGE = "tenant.change"
    TENANT_SUSPEND = "tenant.suspend"
    TENANT_RESUME = "tenant.resume"
    TENANT_DELETE = "tenant.delete"
    TOKEN_CREATE = "token.create"
    TOKEN_REVOKE = "token.revoke"
    MACHINE_REGISTER = "machine.register"
    MACHINE_PERMIT = "machine.permit"
    MACHINE_MOVE = "machine.move"
    MACHINE_SUSPEND = "machine.suspend"
    MACHINE_RESUME = "machine.resume"
    MACHINE_DELETE = "machine.delete"
    ROOM_CREATE = "room.create"
    ROOM_TRANSFER = "room.transfer"
    ROOM_DELETE = "room.delete"
    INVITE_CREATE = "invite.create"
    INVITE_REVOKE = "invite.revoke"
    MEMBER_JOIN = "member.join"
    MEMBER_REMOVE = "member.remove"
    MEMBER_MODERATOR = "member.moderator"
    KEY_CREATE = "key.create"
    KEY_CLAIM = "key.claim"
    KEY_REVOKE = "key.revoke"
    KEY_EXPIRE = "key.expire"
    SESSION_PERSON = "session.person"
    SESSION_DISMISS = "session.dismiss"
    ROOM_POLICY = "room.policy"
    ROOM_PAUSE = "room.pause"
    ROOM_RESUME = "room.resume"
    ENTRY_REDACT = "entry.redact"
    SUBSCRIPTION_CREATE = "subscription.create"
    SUBSCRIPTION_REMOVE = "subscription.remove"
    SUBSCRIPTION_OFF = "subscription.off"
    SUBSCRIPTION_ON = "subscription.on"
    RELAY_RESTORE = "relay.restore"


# What a member may still do on a full disk. It could repeat any other act until the disk had no room at all.
_REMOVALS = {
    Action.MACHINE_DELETE,
    Action.ROOM_DELETE,
    Action.INVITE_REVOKE,
    Action.MEMBER_REMOVE,
    Action.KEY_REVOKE,
    Action.ENTRY_REDACT,
    Action.SUBSCRIPTION_REMOVE,
    Action.SUBSCRIPTION_OFF,
}


class Actor(Protocol):
    @property
    def actor(self) -> str:
        """Who this is in the record: `machine:ID`, `token:ID`, `operator` or `server`."""


_RECORD = Sql("""
    INSERT INTO audit_events (tenant_id, actor, action, subject)
    VALUES (:tenant_id, :actor, :action, :subject)
""")
_GUEST_NAME = Sql("SELECT name FROM machines WHERE machine_id = :machine_id AND tenant_id <> :tenant_id")


def key_id_of(by: Actor) -> str | None:
    key = getattr(by, "key", None)
    return key.key_id if key else None


async def record(db: Db, by: Actor, action: Action, tenant_id: str | None, /, **subject: object) -> None:
    """Write in the transaction that makes the change. A subject has ids and settings, never a secret."""
    if action not in _REMOVALS and by.actor.startswith("machine:"):
        disk.check_room(disk.Use.ESSENTIALS)
    if key_id := key_id_of(by):
        subject["by_key_id"] = key_id
    # A host may not learn what a guest is called after it has left, so note what it is called now.
    if action in (Action.MEMBER_JOIN, Action.MEMBER_REMOVE) and (
        name := await _GUEST_NAME.value(db, machine_id=subject["machine_id"], tenant_id=tenant_id)
    ):
        subject["machine_name"] = name
    await _RECORD.run(db, tenant_id=tenant_id, actor=by.actor, action=action, subject=subject)
