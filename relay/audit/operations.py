from enum import StrEnum
from typing import Protocol

from relay.db.sql import Db, Sql


class Action(StrEnum):
    TOKEN_CREATE = "token.create"
    MACHINE_REGISTER = "machine.register"
    MACHINE_PERMIT = "machine.permit"
    MACHINE_MOVE = "machine.move"
    MACHINE_DELETE = "machine.delete"
    ROOM_CREATE = "room.create"
    ROOM_DELETE = "room.delete"
    INVITE_CREATE = "invite.create"
    INVITE_REVOKE = "invite.revoke"
    MEMBER_JOIN = "member.join"
    MEMBER_REMOVE = "member.remove"


class Actor(Protocol):
    @property
    def actor(self) -> str:
        """Who this is in the record: `machine:ID`, `token:ID`, `operator` or `server`."""


_RECORD = Sql("""
    INSERT INTO audit_events (tenant_id, actor, action, subject)
    VALUES (:tenant_id, :actor, :action, :subject)
""")


async def record(db: Db, by: Actor, action: Action, tenant_id: str | None, /, **subject: object) -> None:
    """Write in the transaction that makes the change. A subject has ids and settings, never a secret."""
    await _RECORD.run(db, tenant_id=tenant_id, actor=by.actor, action=action, subject=subject)
