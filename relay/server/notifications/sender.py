"""A worker's share of the notices. It leases a subscription, and holds no connection while it calls."""

import asyncio
import logging
import time
from collections import Counter
from contextlib import suppress
from functools import partial
from typing import NamedTuple
from uuid import uuid4

from relay.server.access.audit.operations import Action, record
from relay.server.access.tenants.operations import SERVER
from relay.server.messages.outbox import unsubscribe
from relay.server.messages.outbox.enqueue import NEED
from relay.server.notifications import compose, formats, http_call, schedule, subscriptions
from relay.server.notifications.formats import Notice
from relay.server.notifications.http_call import Attempt
from relay.server.platform.db.pool import Database
from relay.server.platform.db.sql import Db, Row, Sql
from relay.server.platform.jobs.runner import LANE, or_rest
from relay.server.platform.webhook_rule import Allowed
from relay.server.settings import Settings
from relay.shared.errors import Code, Refusal

log = logging.getLogger(__name__)

_AT_ONCE = 400
_AT_ONCE_FOR_A_TENANT = 100
_LOOK_SECONDS = 0.25
# Longer than a call and the two transactions around it.
_LEASE_MS = 15_000
_HAPPENINGS_A_NOTICE = 100
_BETWEEN_TESTS_MS = 1000

_THIS = "subscription_id = :subscription_id"
_LEASE = Sql(f"""
    UPDATE subscriptions SET lease = gen_random_uuid(), due_at = relay_now() + {_LEASE_MS}
    WHERE subscription_id = (
        SELECT subscription_id FROM subscriptions WHERE due_at <= relay_now() AND tenant_id <> ALL (:busy)
        ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED
    )
    RETURNING subscription_id, lease, tenant_id
""")
_HOLD = Sql(f"SELECT true FROM subscriptions WHERE {_THIS} AND lease = :lease FOR NO KEY UPDATE")
_NEXT = Sql(f"SELECT * FROM happenings WHERE {_THIS} ORDER BY position LIMIT :rows")
# A need that was left out stays out of every repeat. Its row stays too, since it may give the notice's id.
_BEGIN = Sql(f"""
    WITH left_out AS (
        UPDATE happenings SET entry_id = NULL
        WHERE {_THIS} AND position <= :through AND type = '{NEED}' AND entry_id <> ALL (:told)
    )
    UPDATE subscriptions SET through = :through WHERE {_THIS}
""")
_PUT_OFF = Sql(f"UPDATE subscriptions SET due_at = :due_at, lease = NULL WHERE {_THIS}")
# Sent or no longer needed, it leaves the next notice a whole day of tries.
_DONE = Sql(f"""
    WITH done AS (DELETE FROM happenings WHERE {_THIS} AND position <= :through RETURNING true)
    UPDATE subscriptions SET waiting = waiting - (SELECT count(*) FROM done), through = NULL, lease = :lease,
        due_at = relay_now() + :due_in, failures = 0, failing_since = NULL
    WHERE {_THIS}
""")
_SUCCEEDED = Sql(
    f"UPDATE subscriptions SET attempted_at = relay_now(), error = NULL WHERE {_THIS} AND off_at IS NULL"
)
_FAILED = Sql(f"""
    UPDATE subscriptions SET attempted_at = relay_now(), error = :error, failures = failures + 1,
        failing_since = coalesce(failing_since, relay_now())
    WHERE {_THIS} RETURNING attempted_at, failing_since, failures
""")
_TURN_OFF = Sql(f"""
    WITH dropped AS (DELETE FROM happenings WHERE {_THIS})
    UPDATE subscriptions SET off_at = coalesce(off_at, relay_now()), waiting = 0, due_at = NULL, lease = NULL,
        through = NULL
    WHERE {_THIS}
""")
_BEGIN_TEST = Sql(f"""
    UPDATE subscriptions SET attempted_at = relay_now()
    WHERE {_THIS} AND abs(relay_now() - coalesce(attempted_at, 0)) >= {_BETWEEN_TESTS_MS}
""")
_TEST_FAILED = Sql(f"UPDATE subscriptions SET error = :error WHERE {_THIS}")
_TEST_PASSED = Sql(f"""
    UPDATE subscriptions SET error = NULL, failures = 0, failing_since = NULL, off_at = NULL,
        due_at = CASE WHEN lease IS NULL AND waiting > 0 THEN relay_now() ELSE due_at END
    WHERE {_THIS}
""")


class Outgoing(NamedTuple):
    subscription: Row
    notice: Notice
    through: int = 0


def check_is_on(settings: Settings) -> None:
    if settings.webhooks == "off":
        raise Refusal(
            Code.CONFLICT, "Notifications are off on this relay. Its operator has set RELAY_WEBHOOKS=off."
        )


async def send(outgoing: Outgoing, settings: Settings) -> Attempt:
    subscription = outgoing.subscription
    try:
        url, allowed = http_call.parse(subscription["url"]), Allowed.parse(settings.webhook_allow)
        url = formats.address(subscription["format"], url)
        request = formats.request(
            subscription["format"], outgoing.notice, subscription["secret"], int(time.time())
        )
        return await http_call.call(subscription["tenant_id"], url, *request, allowed)
    except Exception:
        # As a failed attempt it is shown, backs off and ends. Otherwise it would repeat with every lease.
        log.exception("A notice failed", extra={"facts": {"subscription": subscription["subscription_id"]}})
        return Attempt("The relay could not make the call. Its log says where it failed.")


class Sender:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._settings = database, settings
        self._running = Counter[str]()
        self._freed = asyncio.Event()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            while True:
                self._freed.clear()
                if self._running.total() < _AT_ONCE and (leased := await self._lease()):
                    self._running[leased["tenant_id"]] += 1
                    tasks.create_task(self._serve(leased))
                    continue
                with suppress(TimeoutError):
                    async with asyncio.timeout(_LOOK_SECONDS):
                        await self._freed.wait()

    async def _lease(self) -> Row | None:
        busy = [tenant for tenant, count in self._running.items() if count >= _AT_ONCE_FOR_A_TENANT]
        return await or_rest(self._database.read(partial(_LEASE.row, busy=busy), lane=LANE))

    async def _serve(self, leased: Row) -> None:
        """If anything here fails, the lease runs out, and the same notice is tried again."""
        try:
            await or_rest(self._deliver(leased))
        finally:
            self._running -= Counter([leased["tenant_id"]])
            self._freed.set()

    async def _deliver(self, leased: Row) -> None:
        tenant_id, origin = leased["tenant_id"], self._settings.url or ""
        write = partial(self._database.write, lane=f"{tenant_id} notices")
        outgoing = await write(partial(_prepare, leased=leased, origin=origin))
        while outgoing:
            attempt = await send(outgoing, self._settings)
            if attempt.error is None and self._may_go_on(outgoing.subscription):
                outgoing = await write(partial(_go_on, sent=outgoing, attempt=attempt, origin=origin))
            else:
                await write(partial(_conclude, outgoing=outgoing, attempt=attempt))
                break

    def _may_go_on(self, subscription: Row) -> bool:
        """A program keeps its lease from one event to the next, unless others may be waiting for a turn."""
        return (
            compose.is_for_a_program(subscription)
            and self._running.total() < _AT_ONCE
            and self._running[subscription["tenant_id"]] < _AT_ONCE_FOR_A_TENANT
        )


async def _prepare(db: Db, leased: Row, origin: str) -> Outgoing | None:
    this = {"subscription_id": leased["subscription_id"]}
    subscription = await _HOLD.value(db, **leased) and await subscriptions.whole(db, **this)
    if not subscription:
        return None
    if not subscription["is_entitled"]:
        await unsubscribe.end(db, SERVER, **this)
        return None
    if subscription["off_at"]:
        await _turn_off(db, subscription)
        return None
    now, after, through = subscription["now"], subscription["after_seconds"] * 1000, subscription["through"]
    waiting = await _NEXT.rows(
        db, **this, rows=1 if compose.is_for_a_program(subscription) else _HAPPENINGS_A_NOTICE
    )
    if not through:
        due_at = schedule.ready_at([each["created_at"] for each in waiting], after) if waiting else None
        if due_at is None or due_at > now:
            await _PUT_OFF.run(db, **this, due_at=due_at)
            return None
        through = max(each["position"] for each in waiting if each["created_at"] + after <= now)
    happenings = [each for each in waiting if each["position"] <= through]
    if (notice := await compose.compose(db, subscription, happenings, origin)) is None:
        await _DONE.run(db, **this, through=through, due_in=0, lease=None)
        return None
    told = [item["entry_id"] for item in notice.items if "entry_id" in item]
    await _BEGIN.run(db, **this, through=through, told=told)
    return Outgoing(subscription, notice, through)


async def _arrived(db: Db, outgoing: Outgoing, due_in: int, lease: str | None = None) -> None:
    this = {"subscription_id": outgoing.subscription["subscription_id"]}
    await _SUCCEEDED.run(db, **this)
    await _DONE.run(db, **this, through=outgoing.through, due_in=due_in, lease=lease)


async def _go_on(db: Db, sent: Outgoing, attempt: Attempt, origin: str) -> Outgoing | None:
    """A new lease would pass over the row whenever a publish has locked it, and so lag in a busy room."""
    this = {"subscription_id": sent.subscription["subscription_id"]}
    # Publishes wait for the row's lock, so it is taken last.
    subscription = await subscriptions.whole(db, **this)
    following = [each for each in await _NEXT.rows(db, **this, rows=2) if each["position"] > sent.through][:1]
    if following and subscription and subscription["is_entitled"] and not subscription["off_at"]:
        notice = await compose.compose(db, subscription, following, origin)
        if notice and await _HOLD.value(db, **sent.subscription):
            await _arrived(db, sent, _LEASE_MS, subscription["lease"])
            return Outgoing(subscription, notice, following[0]["position"])
    await _conclude(db, sent, attempt)
    return None


async def _conclude(db: Db, outgoing: Outgoing, attempt: Attempt) -> None:
    subscription = outgoing.subscription
    this = {"subscription_id": subscription["subscription_id"]}
    if not await _HOLD.value(db, **subscription):
        return
    if attempt.error is None:
        await _arrived(db, outgoing, 0 if compose.is_for_a_program(subscription) else schedule.REST)
        return
    now, since, failures = await _FAILED.one(db, **this, error=attempt.error)
    if due_at := schedule.next_try(now, since, failures, attempt.status, attempt.retry_after_seconds * 1000):
        await _PUT_OFF.run(db, **this, due_at=due_at)
    else:
        await _turn_off(db, subscription)


async def _turn_off(db: Db, subscription: Row) -> None:
    await _TURN_OFF.run(db, **subscription)
    await _audit(db, Action.SUBSCRIPTION_OFF, subscription)
    log.warning(
        "A subscription was turned off", extra={"facts": {"subscription": subscription["subscription_id"]}}
    )


async def _audit(db: Db, action: Action, subscription: Row) -> None:
    subject = {name: subscription[name] for name in ("subscription_id", "room_id", "machine_id")}
    await record(db, SERVER, action, subscription["tenant_id"], **subject)


async def begin_test(db: Db, subscription_id: str, origin: str) -> Outgoing:
    """For a caller whose subscription it is."""
    if (subscription := await subscriptions.whole(db, subscription_id)) is None:
        raise subscriptions.no_such_subscription()
    if not await _BEGIN_TEST.run(db, subscription_id=subscription_id):
        raise Refusal(Code.RATE_LIMITED, "That URL was called less than a second ago.", retry_after=1)
    item = {"kind": "test", "link": compose.link(origin, subscription["room_id"])}
    notice = compose.notice(subscription, f"msg_{uuid4().hex}", formats.TEST, subscription["now"], [item])
    return Outgoing(subscription, notice)


async def conclude_test(db: Db, outgoing: Outgoing, attempt: Attempt) -> None:
    """One that passes turns the subscription on again, and sends what waits at once."""
    subscription = outgoing.subscription
    if attempt.error:
        await _TEST_FAILED.run(db, subscription_id=subscription["subscription_id"], error=attempt.error)
    elif await _TEST_PASSED.run(db, **subscription) and subscription["off_at"]:
        await _audit(db, Action.SUBSCRIPTION_ON, subscription)
