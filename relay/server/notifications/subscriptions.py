"""Adding, listing and removing a participant's subscriptions."""

from typing import Any, cast
from uuid import uuid4

from relay.server.access.audit.operations import Action, record
from relay.server.access.machines.operations import MACHINE_AND_HOME, SUSPENDED, Caller, Machine
from relay.server.access.presence import roster
from relay.server.access.presence.operations import require_own
from relay.server.access.rooms import operations as rooms
from relay.server.access.rooms.access import MODERATORS, require_member
from relay.server.messages.outbox import unsubscribe
from relay.server.notifications import formats, http_call
from relay.server.notifications.schemas import NewSubscription, Subscribing, Subscription
from relay.server.platform.db.sql import Db, Row, Sql
from relay.shared.errors import Code, Refusal

PER_PARTICIPANT = 5
PER_ROOM = 100

_DEFAULT_AFTER_SECONDS = 30

# All that anybody is shown of a subscription.
SHOWN = """
    subscription_id, subscription.room_id, subscription.machine_id, subscription.session_id, site, format,
    events, with_text, after_seconds, subscription.created_at, waiting, attempted_at, error,
    CASE WHEN off_at IS NOT NULL THEN 'off' WHEN error IS NOT NULL THEN 'failing' ELSE 'on' END AS state
"""
_OF_ROOM = Sql(
    f"SELECT {SHOWN}, url FROM subscriptions subscription WHERE room_id = :room_id ORDER BY created_at"
)
_WHOLE = Sql(f"""
    SELECT subscription.*, relay_now() AS now, room.name AS room_name, session.title AS name,
        session.title IS NOT NULL AND room.deleted_at IS NULL AND host.suspended_at IS NULL
            AND (SELECT NOT {SUSPENDED} FROM {MACHINE_AND_HOME} WHERE machine_id = subscription.machine_id)
            AND (NOT events OR subscription.machine_id IN ({MODERATORS})) AS is_entitled
    FROM subscriptions subscription JOIN rooms room USING (room_id)
    JOIN tenants host ON host.tenant_id = room.tenant_id
    LEFT JOIN sessions session ON session.room_id = room.room_id
        AND session.session_id = subscription.session_id AND session.machine_id = subscription.machine_id
    WHERE subscription_id = :subscription_id
""")
_ADD = Sql("""
    WITH marked AS (UPDATE rooms SET has_subscriptions = true WHERE room_id = :room_id)
    INSERT INTO subscriptions (
        subscription_id, room_id, tenant_id, machine_id, session_id, url, secret, site, format, events,
        with_text, after_seconds
    ) VALUES (
        :subscription_id, :room_id, :tenant_id, :machine_id, :session_id, :url, :secret, :site, :format,
        :events, :with_text, :after_seconds
    )
""")


def _shown(row: Row) -> Any:
    return {name: value for name, value in row.items() if value is not None and name != "url"}


def no_such_subscription() -> Refusal:
    return Refusal(Code.NOT_FOUND, "No such subscription. It may have ended.")


async def whole(db: Db, subscription_id: str) -> Row | None:
    """With its secrets, and whether its owner may still have it."""
    return await _WHOLE.row(db, subscription_id=subscription_id)


async def add(
    db: Db, machine: Machine, room_id: str, session_id: str, request: Subscribing
) -> NewSubscription:
    """One for the same URL and purpose is replaced, so that a retry leaves one."""
    room = await rooms.lock_for(db, machine, room_id)
    await require_own(db, room_id, machine.machine_id, {session_id})
    if not (await roster.participant(room, session_id))["standing"]:
        raise Refusal(
            Code.CONFLICT, "Only a standing participant can subscribe. Join the room by a name first."
        )
    if request.events and not await rooms.moderates(db, machine, room):
        raise Refusal(Code.FORBIDDEN, "Only a moderator may subscribe to a room's events.")
    if request.events and request.after_seconds:
        raise Refusal(Code.INVALID_REQUEST, "Events are sent at once, so they take no time to wait.")
    url, others = http_call.parse(request.url), []
    for row in await _OF_ROOM.rows(db, room_id=room_id):
        if (row["session_id"], row["url"], row["events"]) == (session_id, str(url), request.events):
            await unsubscribe.end(db, machine, row["subscription_id"])
        else:
            others.append(row["session_id"])
    if others.count(session_id) >= PER_PARTICIPANT or len(others) >= PER_ROOM:
        message = (
            f"A participant can have {PER_PARTICIPANT} subscriptions, and a room {PER_ROOM}. Remove one."
        )
        raise Refusal(Code.CAPACITY, message)
    usual_wait = 0 if request.events else _DEFAULT_AFTER_SECONDS
    terms = {
        "subscription_id": str(uuid4()),
        "room_id": room_id,
        "machine_id": machine.machine_id,
        "session_id": session_id,
        "site": http_call.site(url),
        "format": request.format or formats.default_for(url),
        "events": request.events,
        "with_text": request.with_text,
        "after_seconds": usual_wait if request.after_seconds is None else request.after_seconds,
    }
    secret = formats.new_secret()
    await _ADD.run(db, **terms, tenant_id=room.tenant_id, url=str(url), secret=secret)
    await record(db, machine, Action.SUBSCRIPTION_CREATE, room.tenant_id, **terms)
    added = await _own(db, room_id, session_id, str(terms["subscription_id"]))
    return cast(NewSubscription, {**added, **({"secret": secret} if terms["format"] == "json" else {})})


async def _of_session(db: Db, room_id: str, session_id: str) -> list[Subscription]:
    return [
        _shown(row) for row in await _OF_ROOM.rows(db, room_id=room_id) if row["session_id"] == session_id
    ]


async def _own(db: Db, room_id: str, session_id: str, subscription_id: str) -> Subscription:
    for each in await _of_session(db, room_id, session_id):
        if each["subscription_id"] == subscription_id:
            return each
    raise no_such_subscription()


async def _check_session(db: Db, credential: bytes, room_id: str, session_id: str) -> None:
    await require_own(db, room_id, await require_member(db, credential, room_id), {session_id})


async def listed(db: Db, credential: bytes, room_id: str, session_id: str) -> list[Subscription]:
    await _check_session(db, credential, room_id, session_id)
    return await _of_session(db, room_id, session_id)


async def own(db: Db, credential: bytes, room_id: str, session_id: str, subscription_id: str) -> Subscription:
    await _check_session(db, credential, room_id, session_id)
    return await _own(db, room_id, session_id, subscription_id)


async def remove(db: Db, caller: Caller, room_id: str, subscription_id: str) -> None:
    """For its own machine, or an admin."""
    await rooms.lock_for(db, caller, room_id)
    found = await whole(db, subscription_id)
    if found is None or found["room_id"] != room_id:
        raise no_such_subscription()
    if isinstance(caller, Machine) and caller.machine_id != found["machine_id"]:
        raise Refusal(Code.FORBIDDEN, "Only its own machine or an admin may remove a subscription.")
    await unsubscribe.end(db, caller, subscription_id)
