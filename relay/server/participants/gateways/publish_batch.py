"""The protocol's publishes and wakes, of which those that wait together share a transaction.

They go in waves. A wave holds posts that cannot affect each other, and so has one statement for all their
facts, and writes their entries together. The next wave sees what it wrote.
"""

import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping, Sequence
from contextlib import aclosing
from typing import NamedTuple, TypeVar

from relay.server.access.rooms.access import lock_as_member, lock_free_to_store
from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.entries import guarded_post, validate
from relay.server.messages.entries.schemas import Entry, Event, Publication
from relay.server.messages.entries.store import Draft, append_all, check_storage
from relay.server.participants import publish
from relay.server.participants.publish import Plan
from relay.server.platform.db.batches import Sent
from relay.server.platform.db.sql import Db
from relay.shared.errors import Refusal

# Past this, what is stored is committed and the rest come again, so that other tenants get their turns.
_SHARED_SECONDS = 0.1
# What costs about as much again as a short post.
_CHARACTERS_A_WEIGHT = 2048
_CROWD_WEIGHT = 8

# None is for a post that was not reached.
Outcome = Entry | Refusal | None
# The room of each post that may go on, by the post's index.
Rooms = Mapping[int, LockedRoom]
T = TypeVar("T")


class Posted(NamedTuple):
    credential: bytes
    room_id: str
    session_id: str
    event: Event
    # The last entry that its author has read, if it is guarded.
    after: int | None = None

    @property
    def weight(self) -> int:
        ping = self.event.ping or () if isinstance(self.event, Publication) else ()
        crowd = ping == "all" or len(ping) > validate.FEW_TARGETS
        return 1 + len(self.event.content) // _CHARACTERS_A_WEIGHT + crowd * _CROWD_WEIGHT

    @property
    def reads_the_log(self) -> bool:
        replies = isinstance(self.event, Publication) and self.event.reply_to
        return bool(self.event.thread_id or replies or self.after is not None)


async def across_tenants(db: Db, posts: Sequence[Posted]) -> list[Outcome | Sent]:
    """One wave, of posts that only append. So it is brief, and may lock a room that tenants share."""
    rooms = await _lock_free(db, posts, briefly=True)
    wave = _independent({index: posts[index] for index in rooms}, rooms, set())
    checked = await _check(posts, rooms, wave, _plan_if_plain)
    outcomes: dict[int, Outcome | Sent] = dict.fromkeys(rooms, Sent.BACK)
    plain: dict[int, Draft] = {}
    for index in _independent({index: posts[index] for index in wave}, rooms, _limited(checked)):
        if isinstance(each := checked[index], Plan):
            plain[index] = each.draft
        else:
            outcomes[index] = each
    outcomes.update(await _append(plain))
    return [outcomes.get(index) for index in range(len(posts))]


async def in_free_rooms(db: Db, posts: Sequence[Posted]) -> list[Outcome]:
    """Waits for no lock, so that no room delays another."""
    return await _publish(posts, await _lock_free(db, posts, briefly=False))


async def _lock_free(db: Db, posts: Sequence[Posted], *, briefly: bool) -> dict[int, LockedRoom]:
    callers = [(post.credential, post.room_id) for post in posts]
    rooms = await lock_free_to_store(db, callers, briefly=briefly)
    return {index: room for index, room in enumerate(rooms) if room}


async def in_one_room(db: Db, posts: Sequence[Posted]) -> list[Outcome]:
    """Waits for the room's lock, if one of them is a member."""
    refused: list[Outcome] = []
    for first, post in enumerate(posts):
        try:
            room = await lock_as_member(db, post.credential, post.room_id, to_store=True)
        except Refusal as refusal:
            refused.append(refusal)
        else:
            return refused + await _publish(posts[first:], dict.fromkeys(range(len(posts) - first), room))
    return refused


async def _publish(posts: Sequence[Posted], rooms: Rooms) -> list[Outcome]:
    outcomes: dict[int, Entry | Refusal] = {}
    until = time.monotonic() + _SHARED_SECONDS
    async with aclosing(_steps(posts, rooms)) as steps:
        async for settled in steps:
            outcomes |= settled
            if outcomes and time.monotonic() > until:
                break
    return [outcomes.get(index) for index in range(len(posts))]


async def _steps(
    posts: Sequence[Posted], rooms: Rooms
) -> AsyncGenerator[Mapping[int, Entry | Refusal], None]:
    """The transaction may be committed after any step."""
    waiting, limited = {index: posts[index] for index in rooms}, set[str]()
    while waiting:
        checked = await _check(posts, rooms, _independent(waiting, rooms, limited), _plan)
        limited |= _limited(checked)
        checked = {index: checked[index] for index in _independent(waiting, rooms, limited)}
        yield {index: each for index, each in checked.items() if not isinstance(each, Plan)}
        # A refusal from here on may follow a write. It ends the transaction, and each post then goes alone.
        plans = {index: each for index, each in checked.items() if isinstance(each, Plan)}
        plain: dict[int, Draft] = {}
        for order, (index, plan) in enumerate(plans.items()):
            # The first goes by itself, so that a slow database shows before it is given many.
            if order and plan.only_appends:
                plain[index] = plan.draft
            else:
                await validate.renew_author(plan.draft)
                yield {index: await publish.carry_out(plan)}
        yield await _append(plain)
        waiting = {index: post for index, post in waiting.items() if index not in checked}


def _independent(waiting: Mapping[int, Posted], rooms: Rooms, limited: set[str]) -> list[int]:
    """Of each room, its first post, or its first few if they only begin threads, under different keys.

    Of each `limited` tenant, only the first.
    """
    wave, entered, tenants, shut, keys = [], set(), set(), set(), set()
    for index, post in waiting.items():
        key, tenant_id = (post.session_id, post.event.idempotency_key or index), rooms[index].tenant_id
        if post.room_id in entered and (post.reads_the_log or key in keys):
            shut.add(post.room_id)
        if tenant_id in tenants and tenant_id in limited:
            continue
        if post.room_id not in shut:
            wave.append(index)
            entered.add(post.room_id)
            tenants.add(tenant_id)
            keys.add(key)
        if post.reads_the_log:
            shut.add(post.room_id)
    return wave


def _limited(checked: Mapping[int, object]) -> set[str]:
    """The tenants in which one entry changes what the next may do."""
    drafts = (each.draft for each in checked.values() if isinstance(each, Plan))
    return {draft.room.tenant_id for draft in drafts if draft.limits.are_set}


async def _check(
    posts: Sequence[Posted], rooms: Rooms, wave: Sequence[int], plan: Callable[[Draft, Posted], Awaitable[T]]
) -> dict[int, T | Entry | Refusal]:
    """Writes nothing."""
    proposals = [
        validate.Proposal(rooms[index], posts[index].credential, posts[index].session_id, posts[index].event)
        for index in wave
    ]
    checked: dict[int, T | Entry | Refusal] = {}
    for index, proposal, facts in zip(wave, proposals, await validate.facts_of(proposals), strict=True):
        try:
            draft = await validate.check(proposal, facts)
            checked[index] = await plan(draft, posts[index]) if isinstance(draft, Draft) else draft
        except Refusal as refusal:
            checked[index] = refusal
    return checked


async def _plan(draft: Draft, post: Posted) -> Plan:
    if post.after is not None:
        await guarded_post.check_read(draft.room, draft.placement.thread_id, post.session_id, post.after)
    plan = await publish.plan(draft)
    if plan.only_appends:
        check_storage(plan.draft, len(plan.draft.post.content.encode()))
    return plan


async def _plan_if_plain(draft: Draft, post: Posted) -> Plan | Sent:
    return await _plan(draft, post) if publish.is_plain(draft) else Sent.BACK


async def _append(drafts: Mapping[int, Draft]) -> dict[int, Entry]:
    if not drafts:
        return {}
    for draft in drafts.values():
        await validate.renew_author(draft)
    return dict(zip(drafts, await append_all(list(drafts.values())), strict=True))
