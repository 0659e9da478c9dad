"""Ending what came of a token or an invitation.

Each ending is a transaction of its own, so no lock is held for long, and a repeat does the rest.
"""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from functools import partial
from typing import Any

from relay.server.access.invitations import operations as invitations
from relay.server.access.machines import operations as machines
from relay.server.access.machines.operations import Caller
from relay.server.access.rooms import operations as rooms
from relay.server.access.tenants import tokens
from relay.server.access.tenants.operations import Admin
from relay.server.administration import revoke_access
from relay.server.administration.schemas import GivenRight, TokenRevocation
from relay.server.messages.outbox import unsubscribe
from relay.server.notifications.subscriptions import whole
from relay.server.participants.gateways import membership
from relay.server.platform.db.sql import Db
from relay.server.platform.requester import Requester
from relay.server.work.moderation import roles
from relay.shared.errors import Code, Refusal

_MOST_PASSES = 10
_RACES = (Code.NOT_FOUND, Code.CONFLICT, Code.FORBIDDEN)

# What is to be done, and the key and id under which it is reported.
Step = tuple[Callable[[Db], Awaitable[object]], str, str]


def _bound(
    operation: Callable[..., Awaitable[object]], *arguments: object
) -> Callable[[Db], Awaitable[object]]:
    return lambda db: operation(db, *arguments)


async def _withdraw(db: Db, caller: Caller, right: GivenRight) -> None:
    if right["right"] == "moderator":
        await roles.set_moderator(db, caller, right["room_id"], right["machine_id"], False)
    elif right["right"] == "person":
        await roles.set_person(db, caller, right["room_id"], right["session_id"], False)
    elif isinstance(caller, Admin):
        await machines.permit(db, caller, right["machine_id"], False)


def _steps(caller: Caller, found: Mapping[str, Any], kinds: TokenRevocation) -> Iterator[Step]:
    """First those who could give more while the rest ends."""
    for token in found["tokens"] if kinds.tokens else ():
        yield _bound(tokens.revoke, caller, token["token_id"]), "tokens", token["token_id"]
    suspects = [each["machine_id"] for each in found["machines"]] if kinds.machines else []
    leaving = [*found["members"]] if kinds.invites else []
    for room in found["rooms"] if kinds.rooms else ():
        if room["ending"] == "suspend":
            suspects.append(room["machine_id"])
        else:
            yield _bound(rooms.transfer, caller, room["room_id"], room["heir_id"]), "rooms", room["room_id"]
        if room["ending"] == "return_and_remove":
            leaving.append(room)
    for machine_id in dict.fromkeys(suspects):
        yield _bound(revoke_access.suspend_machine, caller, machine_id, True), "machines", machine_id
    for invite in found["invites"] if kinds.invites else ():
        invite_id = invite["invite_id"]
        yield _bound(invitations.revoke, caller, invite["room_id"], invite_id), "invites", invite_id
    for right in found["rights"] if kinds.rights else ():
        yield partial(_withdraw, caller=caller, right=right), "rights", right["machine_id"]
    for member in leaving:
        machine_id = member["machine_id"]
        yield _bound(membership.remove_member, caller, member["room_id"], machine_id), "evicted", machine_id


async def _has_ended(db: Db, caller: Caller, room_id: str, subscription_id: str) -> bool:
    """One to a room's events would otherwise last until the next event found its machine demoted."""
    await rooms.lock(db, room_id)
    found = await whole(db, subscription_id)
    if found and not found["is_entitled"]:
        await unsubscribe.end(db, caller, subscription_id)
    return not (found and found["is_entitled"])


async def end(
    requester: Requester,
    caller: Caller,
    look: Callable[[Db], Awaitable[Mapping[str, Any]]],
    kinds: TokenRevocation,
) -> dict[str, list[str]]:
    """Return the ids of what ended, by kind. More may be given meanwhile, so it looks until none is left."""
    ended: dict[str, list[str]] = {}
    subscriptions: dict[str, str] = {}
    for _ in range(_MOST_PASSES):
        requester.restart_deadline()
        found = await requester.read(look)
        subscriptions |= {each["subscription_id"]: each["room_id"] for each in found["subscriptions"]}
        if not (steps := [*_steps(caller, found, kinds)]):
            break
        for step, kind, subject in steps:
            requester.restart_deadline()
            try:
                await requester.write(step)
            except Refusal as refusal:
                # It has changed since the look. The next look says what is left of it.
                if refusal.code not in _RACES:
                    raise
            else:
                ended.setdefault(kind, []).append(subject)
    else:
        raise Refusal(
            Code.CONFLICT, "Access is still being given as it is ended. Look again, and repeat this."
        )
    for subscription_id, room_id in subscriptions.items() if ended else ():
        requester.restart_deadline()
        if await requester.write(_has_ended, caller, room_id, subscription_id):
            ended.setdefault("subscriptions", []).append(subscription_id)
    return ended
