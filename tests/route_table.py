"""Every route, with who may call it and a request that succeeds. A new route needs a row here.

The tests of access, of bad input and of the API description all read this table.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from tests.support.builders import DAY_MS, new_id, new_secret, now_ms
from tests.world import CALLERS


@dataclass(frozen=True)
class Access:
    allowed: tuple
    # Where a refusal's status differs from the caller's usual one in `CALLERS`.
    refusals: dict = field(default_factory=dict)

    def status(self, kind):
        return 200 if kind in self.allowed else self.refusals.get(kind, CALLERS[kind])


PUBLIC = Access(tuple(CALLERS))
ADMIN = Access(("operator",), {"unknown_token": 403, "deleted_machine": 403})
ADMIN_OR_SELF = Access((*ADMIN.allowed, "member"))
OWNER = Access(("owner", *ADMIN.allowed))
OWNER_OR_SELF = Access((*OWNER.allowed, "member"))
CREATOR = Access((*OWNER.allowed, "other_owner"))
MEMBER = Access(("owner", "member", "other_member"))
MACHINE = Access((*MEMBER.allowed, "stranger", "other_owner", "removed_member"))
MACHINE_OR_NEW = Access((*MACHINE.allowed, "unknown_token", "deleted_machine"))


@dataclass(frozen=True)
class Route:
    """`body` and `query` take the world and the caller. A `fresh` route spoils the world when it succeeds."""

    name: str
    access: Access
    body: Callable | None = None
    query: Callable | None = None
    fresh: bool = False

    @property
    def method(self):
        return self.name.split()[0]

    @property
    def template(self):
        return self.name.split()[1]

    def path_parameters(self, world):
        return {name: getattr(world, name) for name in re.findall(r"\{(\w+)\}", self.template)}

    def path(self, world, **changes):
        return self.template.format(**self.path_parameters(world) | changes)

    def options(self, world, caller):
        makers = {"json": self.body, "params": self.query}
        return {name: make(world, caller) for name, make in makers.items() if make}

    def send(self, world, caller):
        return caller.request(self.method, self.path(world), **self.options(world, caller))

    def allowed_caller(self, world):
        return getattr(world, self.access.allowed[0])

    def __str__(self):
        return self.name


def registration(world, caller):
    return {"machine_id": new_id(), "name": "laptop", "credential": new_secret(), "can_create_rooms": False}


def creation(world, caller):
    return {"room_id": new_id(), "name": "review", "owner_machine_id": world.machine(caller).id}


def invitation(world, caller):
    return {"invite_id": new_id(), "token": new_secret(), "expires_at": now_ms() + DAY_MS, "max_uses": 1}


def joining(world, caller):
    token, machine = world.room.invite().token, world.machine(caller)
    return {"request_id": new_id(), "invite_token": token, "machine_id": machine.id, "machine_name": "laptop"}


def presence(world, caller):
    return {"sessions": [world.session(caller).presence()], "lease_seconds": 60}


def own_session(world, caller):
    return {"session_id": world.session(caller).id}


def event():
    return {"content": "Done.", "kind": "informational", "title": "Build", "idempotency_key": new_id()}


def publication(world, caller):
    return own_session(world, caller) | {"publication": event() | {"ping": "all", "reply_required": False}}


def wake(world, caller):
    return own_session(world, caller) | {"event": event()}


def receipts(world, caller):
    entry_id = world.session(caller).wake()["entry_id"]
    return {"receipts": [own_session(world, caller) | {"entry_id": entry_id, "state": "delivered"}]}


def fixed(**fields):
    return lambda world, caller: dict(fields)


ROOM = "/v1/rooms/{room_id}"
ROUTES = [
    Route("GET /healthz", PUBLIC),
    Route("GET /readyz", PUBLIC),
    Route("GET /rooms/join", PUBLIC),
    Route("POST /v1/rooms/machines", ADMIN, registration),
    Route("PATCH /v1/rooms/machines/{machine_id}", ADMIN, fixed(can_create_rooms=False)),
    Route("DELETE /v1/rooms/machines/{machine_id}", ADMIN_OR_SELF, fresh=True),
    Route("GET /v1/rooms/machine", MACHINE),
    Route("PATCH /v1/rooms/machine", MACHINE, fixed(name="workstation")),
    Route("POST /v1/rooms", CREATOR, creation),
    Route("GET /v1/rooms", MACHINE),
    Route("POST /v1/rooms/join", MACHINE_OR_NEW, joining, fresh=True),
    Route(f"DELETE {ROOM}", OWNER, fresh=True),
    Route(f"POST {ROOM}/invites", OWNER, invitation),
    Route(f"DELETE {ROOM}/invites/{{invite_id}}", OWNER),
    Route(f"GET {ROOM}/members", MEMBER),
    Route(f"DELETE {ROOM}/members/{{machine_id}}", OWNER_OR_SELF, fresh=True),
    Route(f"POST {ROOM}/presence", MEMBER, presence),
    Route(f"GET {ROOM}/sessions", MEMBER),
    Route(f"POST {ROOM}/entries", MEMBER, publication),
    Route(f"GET {ROOM}/entries", MEMBER),
    Route(f"GET {ROOM}/entries/{{entry_id}}", MEMBER),
    Route(f"GET {ROOM}/threads", MEMBER),
    Route(f"GET {ROOM}/pending", MEMBER, query=own_session),
    Route(f"POST {ROOM}/receipts", MEMBER, receipts),
    Route(f"GET {ROOM}/inbox", MEMBER, query=own_session),
    Route(f"POST {ROOM}/wake", MEMBER, wake),
]
