"""The room's lock, which protects its members, invitations, sessions, deliveries, rounds and log order."""

from collections.abc import Mapping, Sequence
from dataclasses import InitVar, dataclass

from relay.server.platform.db.sql import Db, Lookup, Sql

_HELD = object()
_ROOM = "SELECT room_id, tenant_id, owner_machine_id, deleted_at IS NOT NULL, has_subscriptions FROM rooms"


@dataclass(frozen=True, slots=True)
class LockedRoom:
    """A room whose lock the transaction on `db` holds until it ends. Only this module makes one."""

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
        self._statement = Sql(f"{_ROOM} WHERE {condition} ORDER BY room_id FOR NO KEY UPDATE")

    async def take(self, db: Db, /, **values: object) -> list[LockedRoom]:
        return [LockedRoom(_HELD, db, *row) for row in await self._statement.rows(db, **values)]


class FreeRoomsLock:
    """Locks a room for each set of values, in one statement. It never waits, so needs no order."""

    def __init__(self, condition: str, **types: str) -> None:
        self._lookup = Lookup(f"{_ROOM} WHERE {condition} FOR NO KEY UPDATE SKIP LOCKED", **types)

    async def take(self, db: Db, asked: Sequence[Mapping[str, object]]) -> list[LockedRoom | None]:
        return [
            LockedRoom(_HELD, db, *row[:5]) if row else None for row in await self._lookup.rows(db, asked)
        ]
