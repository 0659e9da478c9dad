from typing import Annotated, Any, Generic, Literal, NotRequired, TypeVar

from pydantic import Field

from relay.server.access.audit.operations import Action
from relay.server.access.invitations.schemas import Invite
from relay.server.access.keys.schemas import ListedKey
from relay.server.access.machines.schemas import MachineAnswer
from relay.server.access.rooms.schemas import RoomAnswer
from relay.server.access.tenants.schemas import Label, RetentionDays
from relay.server.access.tenants.tokens import TOKEN_ID_PATTERN
from relay.server.notifications.schemas import Subscription
from relay.server.platform.shapes import ID_PATTERN, Answer, Digits, Id, Input, Name, Natural, Ok, Omittable

T = TypeVar("T")

TokenId = Annotated[str, Field(pattern=f"^{TOKEN_ID_PATTERN}$")]


class PageQuery(Input):
    cursor: Omittable[
        Annotated[str, Field(pattern=r"^[0-9]{1,16}_[0-9a-f-]{0,36}$", description="A page's `next`.")]
    ] = None
    limit: Digits[Annotated[int, Field(ge=1, le=200)]] = 50


class SearchQuery(PageQuery):
    q: Omittable[
        Annotated[Name, Field(description="Words, of which each is part of a name or the start of an id.")]
    ] = None


class TenantScopedQuery(SearchQuery):
    tenant_id: Omittable[Id] = None


class ActivityQuery(Input):
    tenant_id: Omittable[Id] = None


class NamedQuery(TenantScopedQuery):
    name: Omittable[Annotated[Name, Field(description="The whole name, in any case.")]] = None


class MachinesQuery(NamedQuery):
    machine_id: Omittable[Id] = None


class RoomsQuery(NamedQuery):
    room_id: Omittable[Id] = None
    machine_id: Omittable[Annotated[Id, Field(description="Only rooms with this member.")]] = None


class InvitesQuery(TenantScopedQuery):
    room_id: Omittable[Id] = None
    invite_id: Omittable[Id] = None


class SubscriptionsQuery(TenantScopedQuery):
    room_id: Omittable[Id] = None
    subscription_id: Omittable[Id] = None


class KeysQuery(TenantScopedQuery):
    room_id: Omittable[Id] = None
    machine_id: Omittable[Id] = None
    key_id: Omittable[Id] = None


class AuditQuery(TenantScopedQuery):
    action: Omittable[Annotated[Action, Field(strict=False)]] = None
    actor: Omittable[
        Annotated[str, Field(pattern=f"^(machine:{ID_PATTERN}|token:{TOKEN_ID_PATTERN}|operator|server)$")]
    ] = None
    machine_id: Omittable[Annotated[Id, Field(description="Only events whose subject has this id.")]] = None
    room_id: Omittable[Id] = None
    token_id: Omittable[TokenId] = None
    invite_id: Omittable[Id] = None


class Search(MachinesQuery, RoomsQuery, InvitesQuery, SubscriptionsQuery, KeysQuery, AuditQuery):
    """A list, with whichever of these its `GET` takes. `members` needs `room_id`."""

    list: Literal[
        "tenants", "tokens", "machines", "rooms", "members", "invites", "keys", "subscriptions", "audit"
    ]
    limit: Annotated[int, Field(ge=1, le=200)] = 50


class RetentionQuery(Input):
    days: Digits[RetentionDays]


Since = Annotated[Natural, Field(description="Only what was made from this time on, in Unix milliseconds.")]


class MadeQuery(Input):
    since: Digits[Since] = 0


class TokenRevocation(Input):
    """Which kinds of what the token made are to end with it."""

    tokens: Annotated[bool, Field(description="Revoke them.")] = False
    machines: Annotated[bool, Field(description="Suspend them.")] = False
    invites: Annotated[bool, Field(description="Revoke them, and remove `members`.")] = False
    rooms: Annotated[bool, Field(description="Do to each what its `ending` says.")] = False
    rights: Annotated[bool, Field(description="Withdraw them.")] = False
    since: Since = 0


class LeakedLink(Input):
    link: Annotated[
        str,
        Field(
            max_length=4000,
            pattern=r"^[^\u0000]+$",
            description="Text with one link or key in it, or its token.",
        ),
    ]


class TokenCreation(Input):
    name: Label
    tenant_id: Omittable[Annotated[Id, Field(description="Left out, the token has the caller's reach.")]] = (
        None
    )


class Transfer(Input):
    machine_id: Id


class Revocation(Input):
    evict: Annotated[
        bool, Field(description="Also end the `members`, `invites` and `rights` that came of it.")
    ] = False
    take_back: Annotated[
        bool,
        Field(description="Evict, and also end an owner that came of it, with all it gave. For an admin."),
    ] = False


class RevocationPreview(Input):
    take_back: Annotated[bool, Field(description="Include what the room's owner gave.")] = False


class Page(Answer, Generic[T]):
    items: list[T]
    next: NotRequired[Annotated[str, Field(description="The `cursor` of the next page, if there is one.")]]


class Identity(Answer):
    role: Literal["operator", "tenant"]
    tenant_id: NotRequired[Id]


SealedAnswers = Annotated[Natural, Field(description="They wait in open rounds, and no export has them.")]


class TenantItem(Answer):
    tenant_id: Id
    name: str
    created_at: Natural
    suspended: bool
    machines: Natural
    rooms: Natural
    entries: Natural
    stored_bytes: Natural
    sealed_answers: NotRequired[SealedAnswers]
    max_machines: NotRequired[Natural]
    max_rooms: NotRequired[Natural]
    max_bytes: NotRequired[Natural]
    retention_days: NotRequired[Natural]


class TenantCreated(TenantItem):
    token_id: TokenId
    token: Annotated[str, Field(description="Shown only this once.")]


class TokenItem(Answer):
    """An operator token has no tenant."""

    token_id: TokenId
    name: str
    created_at: Natural
    tenant_id: NotRequired[Id]
    tenant_name: NotRequired[str]
    revoked_at: NotRequired[Natural]


class TokenCreated(TokenItem):
    token: Annotated[str, Field(description="Shown only this once.")]


Participants = Annotated[list[str], Field(description="The names of up to eight of its sessions.")]


class MachineItem(MachineAnswer):
    tenant_id: Id
    tenant_name: str
    last_seen_at: Annotated[
        Natural, Field(description="Its latest presence, or act of a participant, to the minute.")
    ]
    suspended: bool
    rooms: Natural
    room_names: list[str]
    participants: Participants
    owned_rooms: Natural
    live_sessions: Natural


class RoomItem(RoomAnswer):
    tenant_id: Id
    tenant_name: str
    owner_name: str
    members: Natural
    live_sessions: Natural
    entries: Natural
    stored_bytes: Natural
    sealed_answers: NotRequired[SealedAnswers]
    last_entry_at: NotRequired[Natural]


class SubscriptionItem(Subscription):
    room_name: str
    machine_name: str
    name: NotRequired[str]


class KeyItem(ListedKey):
    tenant_id: Id


class MemberItem(Answer):
    machine_id: Id
    name: str
    role: Literal["owner", "member"]
    moderator: bool
    suspended: Annotated[bool, Field(description="Never said of a guest.")]
    participants: Participants
    guest: Annotated[bool, Field(description="The machine belongs to another tenant.")]
    created_at: Annotated[Natural, Field(description="When it joined.")]
    invite_id: NotRequired[Id]


class Use(Answer):
    machine_id: Id
    name: str
    joined_at: Natural
    still_member: bool
    removable: Annotated[bool, Field(description="`evict` would remove it. The room's owner stays.")]


class InviteItem(Invite):
    room_name: str
    created_at: Natural
    state: Literal["open", "used", "expired", "revoked", "suspended"]
    moderator: bool
    used_by: list[Use]


class Place(Answer):
    room_id: Id
    room_name: str
    machine_id: Id
    name: str


class GivenMember(Place):
    moderator: bool


class GivenRoom(Place):
    """A room and its owner. It can return to the owner before, if that is still a member that may own it."""

    ending: Annotated[
        Literal["return", "return_and_remove", "suspend"],
        Field(description="The heir has it back, and the owner stays or goes. Or the owner is suspended."),
    ]
    heir_id: NotRequired[Id]
    heir_name: NotRequired[str]


class GivenRight(Answer):
    right: Literal["moderator", "person", "create_rooms"]
    machine_id: Id
    name: str
    room_id: NotRequired[Id]
    room_name: NotRequired[str]
    session_id: NotRequired[Id]
    title: NotRequired[Annotated[str, Field(description="Of the session that is marked as a person.")]]


class GivenAccess(Answer):
    """What came of a token or an invitation, at any remove, and still gives access."""

    invites: list[InviteItem]
    members: list[GivenMember]
    rooms: list[GivenRoom]
    rights: list[GivenRight]
    subscriptions: Annotated[
        list[SubscriptionItem], Field(description="Each ends with what lets its machine have it.")
    ]
    keys: Annotated[list[KeyItem], Field(description="Each ends with its machine's access to the room.")]


class Ended(Answer):
    evicted: Annotated[list[Id], Field(description="A machine for each membership that was removed.")]
    rooms: NotRequired[Annotated[list[Id], Field(description="Those that returned to their heirs.")]]
    rights: NotRequired[Annotated[list[Id], Field(description="A machine for each that was withdrawn.")]]
    subscriptions: NotRequired[list[Id]]


class Revoked(Ended):
    machines: NotRequired[Annotated[list[Id], Field(description="An owner that was suspended.")]]
    invites: NotRequired[Annotated[list[Id], Field(description="Those that came of this one.")]]


class Made(GivenAccess):
    """What came of a token. The caller's own token is left out, with all that came of it."""

    tokens: list[TokenItem]
    machines: list[MachineItem]
    last: Annotated[bool, Field(description="Revoking it leaves its tenant, or the operator, with no token.")]
    last_with_tokens: Annotated[bool, Field(description="So does revoking it together with `tokens`.")]


class EndedAccess(Ok, Ended):
    tokens: list[TokenId]
    machines: list[Id]
    invites: list[Id]


class Expiring(Answer):
    threads: Natural
    entries: Natural
    rooms: Annotated[Natural, Field(description="How many rooms those are in.")]


Holder = Annotated[str, Field(description="Whose token it is: a tenant's name, or `the operator`.")]


class AuditItem(Answer):
    event_id: Natural
    created_at: Natural
    actor: Annotated[str, Field(description="`machine:ID`, `token:ID`, `operator` or `server`.")]
    actor_name: NotRequired[str]
    actor_holder: NotRequired[Holder]
    action: Action
    tenant_id: NotRequired[Id]
    tenant_name: NotRequired[str]
    subject: dict[str, Any]
    machine_name: NotRequired[Annotated[str, Field(description="Of the subject's `machine_id`, and so on.")]]
    room_name: NotRequired[str]
    former_owner_name: NotRequired[str]
    token_name: NotRequired[str]
    token_holder: NotRequired[Holder]
    session_name: NotRequired[str]
