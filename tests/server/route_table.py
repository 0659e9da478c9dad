"""Every route, with who may call it and a request that succeeds. A new route needs a row here.

The tests of access, of bad input and of the API description all read this table.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from tests.server.world import CALLERS, KEYS
from tests.support.builders import DAY_MS, new_id, new_secret, now_ms
from tests.support.notices import shared_receiver


@dataclass(frozen=True)
class Access:
    allowed: tuple
    # Where a refusal's status differs from the caller's usual one in `CALLERS`.
    refusals: dict = field(default_factory=dict)
    # Which of `KEYS` may, outside the protocol's own paths. All are of the owner's machine.
    keys: tuple = ()

    def status(self, kind):
        return 200 if kind in self.allowed else self.refusals.get(kind, CALLERS[kind])


MODERATING_KEYS = ("person_key", "moderator_key")
OWN_KEYS = (*MODERATING_KEYS, "agent_key", "default_key")
ROOM_KEYS = (*OWN_KEYS, "sibling_key")
ANY_KEY = (*ROOM_KEYS, "other_room_key")

PUBLIC = Access(tuple(CALLERS), keys=tuple(KEYS))
NO_ADMIN_TOKEN = {"unknown_token": 403, "deleted_machine": 403, "revoked_token": 403}
LOOKS_MISSING = {"other_admin": 404, "home_admin": 404}
OPERATOR = Access(("operator",), NO_ADMIN_TOKEN)
ADMIN = Access(("operator", "tenant_admin"), NO_ADMIN_TOKEN | LOOKS_MISSING)
ANY_ADMIN = Access((*ADMIN.allowed, *LOOKS_MISSING), NO_ADMIN_TOKEN)
ADMIN_OR_SELF = Access((*ADMIN.allowed, "member"), LOOKS_MISSING)
OWNER = Access(("owner", *ADMIN.allowed), LOOKS_MISSING, MODERATING_KEYS)
OWNER_OR_SELF = Access((*OWNER.allowed, "member"), LOOKS_MISSING, MODERATING_KEYS)
CREATOR = Access((*OWNER.allowed, "other_owner", "guest"), LOOKS_MISSING)
MODERATOR = Access((*OWNER.allowed, "moderator"), LOOKS_MISSING, MODERATING_KEYS)
# For what the owner's session wrote or convened.
AUTHOR_OR_MODERATOR = replace(MODERATOR, keys=OWN_KEYS)
# For a route that acts as the owner's session.
OWN_SESSION = CONVENER = Access(("owner",), keys=OWN_KEYS)
MEMBER = Access(("owner", "member", "moderator", "guest"), keys=ROOM_KEYS)
MEMBER_OR_ADMIN = Access((*MEMBER.allowed, *ADMIN.allowed), LOOKS_MISSING, ROOM_KEYS)
MACHINE = Access((*MEMBER.allowed, "stranger", "other_owner", "removed_member"), keys=ANY_KEY)
MACHINE_OR_NEW = Access((*MACHINE.allowed, "unknown_token", "deleted_machine", "revoked_token"))
ANY_SECRET = Access((*MACHINE_OR_NEW.allowed, "suspended_machine"))
KEY_ONLY = Access((), keys=ANY_KEY)
# To other members, what is the owner's own looks missing.
OWN_KEY = Access(
    OWNER.allowed,
    LOOKS_MISSING
    | dict.fromkeys(("member", "moderator", "guest", "agent_key", "default_key", "sibling_key"), 404),
    MODERATING_KEYS,
)


@dataclass(frozen=True)
class Route:
    """`body` and `query` take the world and the caller. A `fresh` route spoils the world when it succeeds."""

    name: str
    access: Access
    body: Callable | None = None
    query: Callable | None = None
    fresh: bool = False
    # Path parameters that are filled from an attribute of the world with another name.
    sources: dict = field(default_factory=dict)
    # In place of those of `access`.
    keys: tuple | None = None

    def status_for_key(self, kind):
        allowed = self.access.keys if self.keys is None else self.keys
        if not allowed or self.template.startswith("/v1/"):
            return 403
        return 200 if kind in allowed else self.access.refusals.get(kind, KEYS[kind])

    @property
    def method(self):
        return self.name.split()[0]

    @property
    def template(self):
        return self.name.split()[1].replace(":path}", "}")

    @property
    def names_a_session(self):
        return bool({self.body, self.query} & {presence, own_session, publication, wake, receipts, opening})

    def path_parameters(self, world):
        names = re.findall(r"\{(\w+)\}", self.template)
        return {name: getattr(world, self.sources.get(name, name)) for name in names}

    def path(self, world, **changes):
        return self.template.format(**self.path_parameters(world) | changes)

    def options(self, world, caller):
        makers = {"json": self.body, "params": self.query}
        return {name: make(world, caller) for name, make in makers.items() if make}

    def send(self, world, caller):
        return caller.request(self.method, self.path(world), **self.options(world, caller))

    def allowed_caller(self, world):
        return getattr(world, self.access.allowed[0]) if self.access.allowed else world.key()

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


def invite_token(world, caller):
    return {"invite_token": world.room.invite().token}


def arrival(world, caller):
    machine = {"machine_id": world.machine(caller).id, "machine_name": "laptop"}
    return invite_token(world, caller) | machine | {"session_id": new_id()} | unique_name(world, caller)


def device_code(world, caller):
    path = f"{world.room.relay_path}/participants/{world.session_id}/device-links"
    return {"code": world.owner.post(path, {})["code"]}


def leaked_key(world, caller):
    return {"link": world.key().token}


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


def opening(world, caller):
    terms = {"content": "Merge?", "sealed": True, "deadline_seconds": 60}
    return own_session(world, caller) | terms | {"members": [member.id for member in world.panel]}


def words(**fields):
    return lambda world, caller: {"content": "Done.", "idempotency_key": new_id()} | fields


def to_panel(world, caller):
    return {"content": "Merge?", "to": [member.title for member in world.panel]}


def declining(world, caller):
    question = world.panel[0].ask(world.session(world.owner))
    return {"entry_id": question["entry_id"], "content": "Not mine."}


def taking(world, caller):
    return {"action": "take", "task_id": world.task_id}


def replying(world, caller):
    return {"content": "Yes.", "entry_id": world.panel_entry_id}


def queueing(world, caller):
    council = world.owner.get(f"{world.room.relay_path}/councils/{world.joined_council_id}")
    return {"entry_id": council["open_round"]["entry_id"]}


def deciding_council(world, caller):
    world.owner.request("POST", f"{world.room.relay_path}/councils/{world.council_id}/cancel")
    return as_convener(decision="Merge.")(world, caller)


def moving(world, caller):
    return {"entry_id": world.joined_council_id, "move": "finish", "content": "Enough."}


def subscribing(world, caller):
    return {"url": shared_receiver().url, "format": "json", "with_text": False, "after_seconds": 30}


def skipping(world, caller):
    return {"member": world.panel[0].id}


def as_convener(**fields):
    return lambda world, caller: own_session(world, caller) | fields


def unique_name(world, caller):
    return {"name": f"team {new_id()}"}


def own_name(world, caller):
    return {"name": world.name_for(caller)}


def leaked_link(world, caller):
    return {"link": world.room.invite().answer["invite_url"]}


def heir(world, caller):
    return {"machine_id": world.member.id}


def fixed(**fields):
    return lambda world, caller: dict(fields)


ROOM = "/v1/rooms/{room_id}"
RELAY_ROOM = "/relay/v1/rooms/{room_id}"
TENANT = "/relay/v1/admin/tenants/{tenant_id}"
SPARE = {"tenant_id": "spare_tenant_id"}
ROUND = f"{RELAY_ROOM}/rounds/{{round_id}}"
COUNCIL = f"{RELAY_ROOM}/councils/{{council_id}}"
CONTESTED = {"round_id": "contested_round_id"}
OWN = f"{RELAY_ROOM}/participants/{{session_id}}"
OWNERS = {"session_id": "owner_session_id"}
UNUSED = {"session_id": "unused_id"}
WITH_FILE = {"entry_id": "entry_with_file_id"}
ROUTES = [
    Route("GET /healthz", PUBLIC),
    Route("GET /readyz", PUBLIC),
    Route("GET /", PUBLIC),
    Route("GET /admin", PUBLIC),
    Route("GET /reference", PUBLIC),
    Route("GET /openapi.json", PUBLIC),
    Route("GET /rooms/join", PUBLIC),
    Route("GET /rooms/join{rest:path}", PUBLIC, sources={"rest": "room_id"}),
    Route("GET /rooms/{room}", PUBLIC, sources={"room": "room_id"}),
    Route("GET /static/{file:path}", PUBLIC),
    Route("POST /v1/rooms/machines", ANY_ADMIN, registration),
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
    Route("GET /metrics", OPERATOR),
    Route("GET /relay/v1/admin/self", ANY_ADMIN),
    Route("GET /relay/v1/admin/tenants", ANY_ADMIN),
    Route("POST /relay/v1/admin/tenants", OPERATOR, unique_name),
    Route(f"GET {TENANT}", ADMIN),
    Route(f"GET {TENANT}/export", ADMIN),
    Route(f"GET {TENANT}/retention", ADMIN, query=fixed(days=7)),
    Route(f"PATCH {TENANT}", OPERATOR, unique_name, sources=SPARE),
    Route(f"POST {TENANT}/suspend", OPERATOR, sources=SPARE),
    Route(f"POST {TENANT}/resume", OPERATOR, sources=SPARE),
    Route(f"DELETE {TENANT}", OPERATOR, fresh=True, sources=SPARE),
    Route("GET /relay/v1/admin/tokens", ANY_ADMIN),
    Route("POST /relay/v1/admin/tokens", ANY_ADMIN, fixed(name="deploy")),
    Route("DELETE /relay/v1/admin/tokens/{token_id}", ADMIN),
    Route("GET /relay/v1/admin/tokens/{token_id}/made", ADMIN),
    Route("POST /relay/v1/admin/tokens/{token_id}/revoke", ADMIN, fixed(tokens=True, since=0)),
    Route("POST /relay/v1/admin/invites/find", ADMIN, leaked_link),
    Route("POST /relay/v1/admin/search", ANY_ADMIN, fixed(list="rooms", q="review")),
    Route("GET /relay/v1/admin/activity", ANY_ADMIN),
    Route("GET /relay/v1/admin/audit", ANY_ADMIN),
    Route("GET /relay/v1/admin/machines", ANY_ADMIN),
    Route("POST /relay/v1/admin/machines/{machine_id}/suspend", ADMIN, fresh=True),
    Route("POST /relay/v1/admin/machines/{machine_id}/resume", ADMIN),
    Route("GET /relay/v1/admin/rooms", ANY_ADMIN),
    Route("GET /relay/v1/admin/rooms/{room_id}/members", ADMIN),
    Route("GET /relay/v1/admin/rooms/{room_id}/entries/{entry_id}", ADMIN),
    Route("GET /relay/v1/admin/invites", ANY_ADMIN),
    Route(f"GET {RELAY_ROOM}/invites", OWNER),
    Route(f"POST {RELAY_ROOM}/invites/{{invite_id}}/preview", OWNER, fixed(take_back=False)),
    Route(f"POST {RELAY_ROOM}/invites/{{invite_id}}/revoke", OWNER, fixed(evict=True)),
    Route(f"POST {RELAY_ROOM}/transfer", OWNER, heir, fresh=True, keys=()),
    Route(f"POST {RELAY_ROOM}/entries/{{entry_id}}/redact", AUTHOR_OR_MODERATOR, fresh=True),
    Route(
        f"GET {RELAY_ROOM}/entries/{{entry_id}}/sources",
        MEMBER_OR_ADMIN,
    ),
    Route(f"GET {RELAY_ROOM}/events", MEMBER),
    Route(f"GET {RELAY_ROOM}/entries", MEMBER),
    Route(f"GET {RELAY_ROOM}/entries/{{entry_id}}", MEMBER),
    Route(f"GET {RELAY_ROOM}/rendered", MEMBER),
    Route(f"GET {RELAY_ROOM}/opening", MEMBER),
    Route(f"GET {RELAY_ROOM}/threads", MEMBER),
    Route(f"GET {RELAY_ROOM}/search", MEMBER, query=fixed(q="green")),
    Route(f"GET {RELAY_ROOM}/who", MEMBER, query=fixed(q="green")),
    Route("GET /relay/v1/search", MACHINE, query=fixed(q="green")),
    Route(f"GET {RELAY_ROOM}/pins", MEMBER),
    Route(f"GET {RELAY_ROOM}/export", MEMBER),
    Route(f"GET {RELAY_ROOM}/sessions", MEMBER),
    Route(f"PUT {RELAY_ROOM}/standing/{{session_id}}", MEMBER, own_name, sources=UNUSED, keys=OWN_KEYS),
    Route(f"DELETE {RELAY_ROOM}/standing/{{session_id}}", MEMBER, sources=UNUSED, keys=OWN_KEYS),
    Route(f"GET {RELAY_ROOM}", MEMBER_OR_ADMIN),
    Route(f"POST {RELAY_ROOM}/invites", OWNER, invitation),
    Route(f"PUT {RELAY_ROOM}/moderators/{{machine_id}}", OWNER, fresh=True),
    Route(f"DELETE {RELAY_ROOM}/moderators/{{machine_id}}", OWNER),
    Route(f"PUT {RELAY_ROOM}/people/{{session_id}}", MODERATOR),
    Route(f"DELETE {RELAY_ROOM}/people/{{session_id}}", MODERATOR),
    Route(f"PUT {RELAY_ROOM}/policy", MODERATOR, fixed(mode="open")),
    Route(f"POST {RELAY_ROOM}/pause", MODERATOR, fresh=True),
    Route(f"POST {RELAY_ROOM}/resume", MODERATOR),
    Route(f"POST {RELAY_ROOM}/rounds", MEMBER, opening, keys=OWN_KEYS),
    Route(f"GET {RELAY_ROOM}/rounds", MEMBER),
    Route(f"GET {RELAY_ROOM}/decisions", MEMBER),
    Route(f"GET {ROUND}", MEMBER),
    Route(f"GET {ROUND}/brief", MEMBER),
    Route("GET /relay/v1/participants", MACHINE),
    Route(f"POST {RELAY_ROOM}/participants", MEMBER, own_name, keys=OWN_KEYS),
    Route(f"POST {OWN}/post", OWN_SESSION, words(title="Build", require_read=False), sources=OWNERS),
    Route(f"POST {OWN}/ask", OWN_SESSION, to_panel, sources=OWNERS),
    Route(f"POST {OWN}/reply", OWN_SESSION, replying, sources=OWNERS),
    Route(f"POST {OWN}/preview", OWN_SESSION, fixed(reply_required=False), sources=OWNERS),
    Route(f"POST {OWN}/decline", OWN_SESSION, declining, sources=OWNERS),
    Route(f"POST {OWN}/leave", MEMBER, fixed(reason="Done."), sources=UNUSED, keys=OWN_KEYS),
    Route(f"POST {OWN}/check-in", OWN_SESSION, fixed(attention="working", shown=[1]), sources=OWNERS),
    Route(f"POST {OWN}/tasks", OWN_SESSION, fixed(content="Write the cart."), sources=OWNERS),
    Route(f"POST {OWN}/tasks/change", OWN_SESSION, taking, sources=OWNERS),
    Route(f"GET {RELAY_ROOM}/tasks", MEMBER),
    Route(f"GET {RELAY_ROOM}/task-columns", MEMBER),
    Route(f"GET {RELAY_ROOM}/tasks/{{task_id}}", MEMBER),
    Route(f"POST {OWN}/rounds", OWN_SESSION, to_panel, sources=OWNERS),
    Route(f"GET {OWN}/unread", OWN_SESSION, sources=OWNERS),
    Route(
        f"POST {OWN}/changed-files",
        OWN_SESSION,
        fixed(checkout="a" * 32, files=[{"file": "b" * 24, "version": "c" * 8}], settled=["d" * 24]),
        sources=OWNERS,
    ),
    Route(f"GET {OWN}/overlaps", OWN_SESSION, query=fixed(checkout="a" * 32), sources=OWNERS),
    Route(f"GET {RELAY_ROOM}/overlaps", MEMBER),
    Route(f"GET {OWN}/news", OWN_SESSION, sources=OWNERS),
    Route(f"GET {OWN}/unread-threads", OWN_SESSION, sources=OWNERS),
    Route(f"POST {OWN}/read", OWN_SESSION, fixed(entry_ids=[1], through=1), sources=OWNERS),
    Route(f"GET {OWN}/status", OWN_SESSION, sources=OWNERS),
    Route(f"GET {RELAY_ROOM}/transcript", MEMBER),
    Route(f"GET {OWN}/sent", OWN_SESSION, sources=OWNERS),
    Route(f"GET {RELAY_ROOM}/entries/{{entry_id}}/recipients", MEMBER),
    Route(f"PATCH {RELAY_ROOM}/policy", MODERATOR, fixed(mode="open")),
    Route(f"POST {RELAY_ROOM}/people", MODERATOR, lambda world, caller: {"name": world.panel[0].title}),
    Route(
        f"POST {RELAY_ROOM}/moderators", OWNER, lambda world, caller: {"name": world.member.id}, fresh=True
    ),
    Route(
        f"POST {RELAY_ROOM}/dismissals",
        MODERATOR,
        lambda world, caller: {"name": world.panel[0].title},
        fresh=True,
    ),
    Route(f"POST {ROUND}/skips", AUTHOR_OR_MODERATOR, fixed(name="first")),
    Route(f"POST {ROUND}/skip", AUTHOR_OR_MODERATOR, skipping),
    Route(f"POST {ROUND}/cancel", AUTHOR_OR_MODERATOR, fresh=True),
    Route(f"POST {ROUND}/revisit", CONVENER, as_convener(reason="New facts."), fresh=True),
    Route(f"POST {ROUND}/decision", CONVENER, as_convener(decision="Merge.")),
    Route(
        f"POST {RELAY_ROOM}/threads/{{entry_id}}/decision",
        Access(("owner", "moderator"), keys=OWN_KEYS),
        as_convener(decision="Merge."),
    ),
    Route(f"PUT {OWN}/pins/{{entry_id}}", OWN_SESSION, sources=OWNERS),
    Route(f"DELETE {OWN}/pins/{{entry_id}}", OWN_SESSION, sources=OWNERS),
    Route(f"POST {ROUND}/approve", MODERATOR, fresh=True, sources=CONTESTED),
    Route(f"POST {ROUND}/refuse", MODERATOR, fresh=True, sources=CONTESTED),
    Route(f"POST {OWN}/councils", OWN_SESSION, to_panel, sources=OWNERS),
    Route(f"POST {OWN}/councils/preview", OWN_SESSION, fixed(agenda="debate"), sources=OWNERS),
    Route(f"POST {OWN}/queued", OWN_SESSION, queueing, fresh=True, sources=OWNERS),
    Route(f"POST {OWN}/move", OWN_SESSION, moving, fresh=True, sources=OWNERS),
    Route(
        f"POST {OWN}/councils/{{council_id}}/ruling",
        OWN_SESSION,
        fixed(approved=True),
        fresh=True,
        sources=OWNERS | {"council_id": "gated_council_id"},
        keys=MODERATING_KEYS,
    ),
    Route(f"GET {RELAY_ROOM}/attachment-limits", MEMBER),
    Route(f"POST {RELAY_ROOM}/attachments", MEMBER, query=fixed(name="empty.txt")),
    Route(
        f"DELETE {RELAY_ROOM}/attachments/{{attachment_id}}", MEMBER, sources={"attachment_id": "unused_id"}
    ),
    Route(f"GET {RELAY_ROOM}/entries/{{entry_id}}/attachments", MEMBER, sources=WITH_FILE),
    Route(f"GET {RELAY_ROOM}/entries/{{entry_id}}/attachments/{{number}}", MEMBER, sources=WITH_FILE),
    Route(f"GET {RELAY_ROOM}/entries/{{entry_id}}/attachments/{{number}}/text", MEMBER, sources=WITH_FILE),
    Route(
        f"GET {RELAY_ROOM}/entries/{{entry_id}}/attachments/{{number}}/highlighted", MEMBER, sources=WITH_FILE
    ),
    Route(f"GET {RELAY_ROOM}/councils", MEMBER),
    Route(f"GET {COUNCIL}", MEMBER),
    Route(f"GET {COUNCIL}/findings", MEMBER, sources={"council_id": "review_id"}),
    Route(f"GET {COUNCIL}/change", MEMBER, sources={"council_id": "review_id"}),
    Route(f"GET {COUNCIL}/brief", MEMBER),
    Route(f"GET {COUNCIL}/brief/rendered", MEMBER),
    Route(f"POST {COUNCIL}/skips", AUTHOR_OR_MODERATOR, fixed(name="first")),
    Route(f"POST {COUNCIL}/decision", CONVENER, deciding_council, fresh=True),
    Route(f"POST {COUNCIL}/cancel", AUTHOR_OR_MODERATOR, fresh=True),
    Route("POST /relay/v1/invitation", ANY_SECRET, invite_token),
    Route("POST /relay/v1/join", MACHINE_OR_NEW, arrival, fresh=True),
    Route(f"GET {RELAY_ROOM}/members", MEMBER),
    Route(f"DELETE {RELAY_ROOM}/members/{{machine_id}}", OWNER_OR_SELF, fresh=True),
    Route(f"POST {RELAY_ROOM}/keys", MEMBER, own_name, keys=OWN_KEYS),
    Route(f"GET {RELAY_ROOM}/keys", MEMBER),
    Route(f"DELETE {RELAY_ROOM}/keys/{{key_id}}", OWN_KEY, fresh=True),
    Route(f"POST {RELAY_ROOM}/qr-code", MEMBER, fixed(link="https://relay.example/rooms/r#device=c")),
    Route("GET /relay/v1/key", KEY_ONLY),
    Route("DELETE /relay/v1/key", KEY_ONLY, fresh=True),
    Route(f"POST {OWN}/device-links", OWN_SESSION, fixed(label="Phone", expires_in_seconds=3600)),
    Route("POST /relay/v1/devices", ANY_SECRET, device_code),
    Route("GET /relay/v1/admin/keys", ANY_ADMIN),
    Route("POST /relay/v1/admin/keys/find", ADMIN, leaked_key),
    Route("GET /relay/v1/needs", MACHINE),
    Route(f"GET {RELAY_ROOM}/catch-up", MEMBER, query=fixed(since=0)),
    Route(f"POST {OWN}/subscriptions", OWN_SESSION, subscribing),
    Route(f"GET {OWN}/subscriptions", OWN_SESSION),
    Route(f"POST {OWN}/subscriptions/{{subscription_id}}/test", OWN_SESSION, fresh=True),
    Route(
        f"DELETE {RELAY_ROOM}/subscriptions/{{subscription_id}}",
        replace(OWNER, refusals=LOOKS_MISSING | {"sibling_key": 404}, keys=OWN_KEYS),
        fresh=True,
    ),
    Route("GET /relay/v1/admin/subscriptions", ANY_ADMIN),
]
