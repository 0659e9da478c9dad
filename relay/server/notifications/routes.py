from relay.server.access.key_credential import key_of
from relay.server.access.machines.callers import AsAnyone, AsMachine, AsMember
from relay.server.messages.outbox.unsubscribe import end_with_key
from relay.server.notifications import http_call, sender, subscriptions
from relay.server.notifications.schemas import NewSubscription, Subscribing, Subscription
from relay.server.platform.db.sql import Db
from relay.server.platform.http.call import Call
from relay.server.platform.http.router import Router
from relay.server.platform.shapes import OK, Id, Ok
from relay.server.platform.webhook_rule import Allowed

route = Router("/relay/v1/rooms/{room_id}", "Notifications")

_OWN = "/participants/{session_id}/subscriptions"


@route("POST", _OWN, errors=[404, 409])
async def subscribe(
    call: Call, machine: AsMachine, room_id: Id, session_id: Id, body: Subscribing
) -> NewSubscription:
    """Be told at a URL of what needs you, or of the room's events. The same URL again replaces the first."""
    settings = call.worker.settings
    sender.check_is_on(settings)
    # So that only a member has the relay look a name up.
    await call.read(subscriptions.listed, call.credential, room_id, session_id)
    await http_call.check(call.lane, http_call.parse_typed(body.url), Allowed.parse(settings.webhook_allow))
    call.restart_deadline()

    async def add(db: Db) -> NewSubscription:
        added = await subscriptions.add(db, machine, room_id, session_id, body)
        if machine.key:
            await end_with_key(db, added["subscription_id"], machine.key.key_id)
        return added

    return await call.write(add)


@route("GET", _OWN)
async def list_subscriptions(
    call: Call, credential: AsMember, room_id: Id, session_id: Id
) -> list[Subscription]:
    """A participant's subscriptions, each with its last attempt, and without its URL."""
    return await call.read(subscriptions.listed, credential, room_id, session_id)


@route("POST", f"{_OWN}/{{subscription_id}}/test", errors=[404, 409])
async def test_subscription(
    call: Call, credential: AsMember, room_id: Id, session_id: Id, subscription_id: Id
) -> Subscription:
    """Send a test notice now. A failure is in the answer's `error`. Success turns it back on."""
    settings, own = call.worker.settings, (credential, room_id, session_id, subscription_id)
    sender.check_is_on(settings)
    await call.read(subscriptions.own, *own)
    outgoing = await call.write(sender.begin_test, subscription_id, settings.url or "")
    call.held = True
    attempt = await sender.send(outgoing, settings)
    call.restart_deadline()
    await call.write(sender.conclude_test, outgoing, attempt)
    return await call.read(subscriptions.own, *own)


@route("DELETE", "/subscriptions/{subscription_id}", errors=[404])
async def unsubscribe(call: Call, caller: AsAnyone, room_id: Id, subscription_id: Id) -> Ok:
    """End a subscription, and drop what waits for it. For its own machine or an admin."""
    if key := key_of(call.credential):
        await call.read(subscriptions.own, call.credential, room_id, key.session_id, subscription_id)
    await call.write(subscriptions.remove, caller, room_id, subscription_id)
    return OK
