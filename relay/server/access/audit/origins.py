"""What came of an admin token or an invitation, at any remove. Only the audit log knows."""

from collections import defaultdict
from dataclasses import dataclass, field

from relay.server.access.audit.operations import Action
from relay.server.platform.db.sql import Db, Row, Sql

_GRANTS = (
    *(Action.TOKEN_CREATE, Action.INVITE_CREATE, Action.ROOM_CREATE, Action.ROOM_TRANSFER),
    *(Action.MACHINE_REGISTER, Action.MACHINE_MOVE, Action.MACHINE_RESUME, Action.MACHINE_PERMIT),
    *(Action.MEMBER_JOIN, Action.MEMBER_REMOVE, Action.MEMBER_MODERATOR, Action.SESSION_PERSON),
)


def _events(condition: str) -> Sql:
    return Sql(f"""
        SELECT created_at, actor, action, subject FROM audit_events
        WHERE {condition} AND action IN ({", ".join(f"'{each}'" for each in _GRANTS)}) ORDER BY event_id
    """)


_ANYWHERE = _events("true")
_IN_TENANT = _events("tenant_id = :tenant_id")
_IN_ROOM = _events("tenant_id = :tenant_id AND subject ->> 'room_id' = :room_id")


@dataclass(slots=True)
class InRoom:
    """Ids of machines, but for `people`, which has sessions'."""

    everyone: set[str] = field(default_factory=set)
    # The last to own it without that coming of the source.
    rightful_owner: str | None = None
    # The rest came of the source. Those who `used` one of its invitations may have been members already.
    owner: str | None = None
    admitted: set[str] = field(default_factory=set)
    used: set[str] = field(default_factory=set)
    moderators: set[str] = field(default_factory=set)
    people: set[str] = field(default_factory=set)


@dataclass(slots=True)
class Trail:
    """It begins as the source alone, and grows as the log is followed in order. No I/O."""

    # An actor whose acts came of nothing: whoever cleans up must not be locked out by that.
    spared: str | None
    since: int = 0
    tokens: set[str] = field(default_factory=set)
    invites: set[str] = field(default_factory=set)
    machines: set[str] = field(default_factory=set)
    room_creators: set[str] = field(default_factory=set)
    rooms: defaultdict[str, InRoom] = field(default_factory=lambda: defaultdict(InRoom))

    def has_let_in(self, room: InRoom, machine_id: str) -> bool:
        return machine_id in self.machines or machine_id in room.admitted

    def _acted(self, event: Row, room: InRoom) -> bool:
        kind, _, actor_id = event["actor"].partition(":")
        if event["actor"] == self.spared or event["created_at"] < self.since:
            return False
        if kind == "token":
            return actor_id in self.tokens
        # A moderator can give nothing but a person's mark.
        as_moderator = event["action"] == Action.SESSION_PERSON and actor_id in room.moderators
        return as_moderator or actor_id == room.owner or self.has_let_in(room, actor_id)

    def follow(self, event: Row) -> None:
        subject = event["subject"]
        if event["action"] == Action.ROOM_CREATE:
            # A purged room's id may be taken again.
            self.rooms.pop(subject["room_id"], None)
        room = self.rooms[subject["room_id"]] if "room_id" in subject else InRoom()
        acted, machine_id = self._acted(event, room), subject.get("machine_id")
        match event["action"]:
            case Action.TOKEN_CREATE if acted and f"token:{subject['token_id']}" != self.spared:
                self.tokens.add(subject["token_id"])
            case Action.INVITE_CREATE if acted:
                self.invites.add(subject["invite_id"])
            case Action.MACHINE_REGISTER | Action.MACHINE_MOVE | Action.MACHINE_RESUME if acted:
                self.machines.add(machine_id)
            case Action.MACHINE_PERMIT:
                _mark(self.room_creators, machine_id, acted and subject["can_create_rooms"])
            case Action.ROOM_CREATE:
                room.everyone.add(machine_id)
                _mark(room.admitted, machine_id, acted or machine_id in self.room_creators)
                self._pass_on(room, machine_id, acted)
            case Action.ROOM_TRANSFER:
                self._pass_on(room, machine_id, acted)
            case Action.MEMBER_JOIN:
                if subject["invite_id"] in self.invites:
                    room.used.add(machine_id)
                    if machine_id not in room.everyone:
                        room.admitted.add(machine_id)
                room.everyone.add(machine_id)
            case Action.MEMBER_REMOVE:
                for held in (room.everyone, room.admitted, room.used, room.moderators):
                    held.discard(machine_id)
            case Action.MEMBER_MODERATOR:
                # A link for moderators has the machine that uses it promote itself.
                by_link = event["actor"] == f"machine:{machine_id}" and machine_id in room.used
                _mark(room.moderators, machine_id, (acted or by_link) and subject["moderator"])
            case Action.SESSION_PERSON:
                _mark(room.people, subject["session_id"], acted and subject["person"])

    def _pass_on(self, room: InRoom, machine_id: str, acted: bool) -> None:
        if self.has_let_in(room, machine_id) or (acted and machine_id != room.rightful_owner):
            room.owner = machine_id
        else:
            room.owner, room.rightful_owner = None, machine_id


def _mark(marked: set[str], each: str, wanted: bool) -> None:
    (marked.add if wanted else marked.discard)(each)


async def trace(db: Db, trail: Trail, tenant_id: str | None, room_id: str | None = None) -> Trail:
    """A tenant's token gives nothing in another tenant, nor an invitation in another room."""
    statement = _IN_ROOM if room_id else _IN_TENANT if tenant_id else _ANYWHERE
    for event in await statement.rows(db, tenant_id=tenant_id, room_id=room_id):
        trail.follow(event)
    return trail
