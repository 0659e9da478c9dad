"""The room's lock, which protects its members, invitations, sessions, deliveries, rounds and log order."""

from dataclasses import InitVar, dataclass

from relay.db.sql import Db, Sql

_HELD = object()


@dataclass(frozen=True, slots=True)
class LockedRoom:
    """A room whose lock the transaction on `db` holds until it ends. Only `RoomLock` makes one."""

    proof: InitVar[object]
    db: Db
    room_id: str
    tenant_id: str
    owner_machine_id: str
    deleted: bool
    # Whether it ever had one. A room that has not runs no statement for them.
    has_subscriptions: bool

    def __post_init__(self, proof: object) -> None:
        if proof is not _HELD:
            raise TypeError("A LockedRoom comes from taking the lock, as lock_as_member and rooms.lock do.")


class RoomLock:
    """The statement that locks the rooms that meet a condition, in the order of their ids."""

    def __init__(self, condition: str) -> None:
        # After a wait, Postgres gives the locked row as it now is, but any other row as it was before.
        self._statement = Sql(f"""
            SELECT room_id, tenant_id, owner_machine_id, deleted_at IS NOT NULL, has_subscriptions FROM rooms
            WHERE {condition} ORDER BY room_id FOR NO KEY UPDATE
        """)

    async def take(self, db: Db, /, **values: object) -> list[LockedRoom]:
        return [LockedRoom(_HELD, db, *row) for row in await self._statement.rows(db, **values)]
