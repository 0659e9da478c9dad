import asyncio
from contextlib import contextmanager

import pytest

from relay.server.administration.retention import apply_retention, count_older
from relay.server.platform.db.pool import open_connection
from relay.server.platform.jobs.queue import Job
from tests.support.api import refused
from tests.support.builders import Session, ids
from tests.support.jobs import after_jobs
from tests.support.rounds import Round
from tests.support.tenants import Tenant, listed

DAY = 86_400


@pytest.fixture(scope="module")
def tenant(api):
    return Tenant(api, retention_days=2)


@contextmanager
def by_hand(relay, room):
    """Keeps the room's job from the workers, and yields a function that does one piece of it."""
    job = Job("apply_retention", room.id, None, 0, "")
    own = "kind = 'apply_retention' AND subject = $1"
    relay.database.execute(
        "INSERT INTO jobs (kind, subject, due_at) VALUES ('apply_retention', $1, now() + '1 min')", room.id
    )
    with asyncio.Runner() as runner:
        db, holder = (runner.run(open_connection(relay.database.url)) for _ in range(2))

        async def batch():
            async with db.transaction():
                return await apply_retention(db, job)

        try:
            runner.run(holder.execute("BEGIN"))
            assert runner.run(holder.fetch(f"SELECT true FROM jobs WHERE {own} FOR UPDATE", room.id))
            yield lambda: runner.run(batch())
        finally:
            runner.run(db.close())
            runner.run(holder.close())


def usage(tenant, room):
    (item,) = listed(tenant, "rooms", room_id=room.id)
    return item["entries"], item["stored_bytes"]


def test_the_relay_removes_whole_threads_by_their_newest_entry_where_retention_is_on(
    relay, tenant, author, clock
):
    room = tenant.room(members=1)
    asker, reviewer = room.session(), room.session(room.members[0])
    revived, stale, elsewhere = asker.publish("é"), asker.ask(reviewer), author.publish()
    reviewer.publish(reply_to=stale["entry_id"])
    asker.ask(reviewer)
    clock.advance(DAY)
    latest = asker.show().publish("abc", thread_id=revived["entry_id"])
    clock.advance(DAY + 1)
    after_jobs(relay, lambda: room.entries()["entries"] == [revived, latest])
    assert usage(tenant, room) == (2, 5)
    assert reviewer.show().pending() == []
    assert author.room.entries()["entries"] == [elsewhere]
    tenant.delete(room.path)


def test_a_thread_stays_for_exactly_the_retention(relay, tenant, clock):
    clock.freeze()
    room = tenant.room()
    with by_hand(relay, room) as batch:
        entry = room.session().publish()
        clock.advance(2 * DAY)
        assert not batch()
        assert room.entries()["entries"] == [entry]
        clock.advance(0.001)
        assert batch()
        assert (room.entries()["entries"], usage(tenant, room)) == ([], (0, 0))


def test_a_long_thread_goes_in_batches_and_cannot_be_continued_once_it_has_begun_to(relay, tenant, clock):
    room = tenant.room(members=1)
    for machine in (room.owner, *room.members):
        room.present(machine, [Session(room, machine) for _ in range(128)])
    author = room.shown_by(room.owner)[0]
    first = author.publish("é", ping="all")["entry_id"]
    for _ in range(21):
        author.publish("é", ping="all", thread_id=first)
    with by_hand(relay, room) as batch:
        clock.advance(3 * DAY)
        kept = author.show().publish("abc")
        assert batch()
        assert usage(tenant, room) == (4, 9)
        with refused(400, "invalid_thread"):
            author.publish(thread_id=first)
        tenant.change(retention_days=None)
        assert [batch(), batch()] == [True, False]
        tenant.change(retention_days=2)
    assert (ids(room.entries()), usage(tenant, room)) == (ids([kept]), (1, 3))
    for table, left in (("deliveries", 0), ("threads", 1)):
        assert relay.database.value(f"SELECT count(*) FROM {table} WHERE room_id = $1", room.id) == left
    tenant.delete(room.path)


def test_the_preview_counts_what_a_retention_then_deletes(relay, api, clock):
    tenant = Tenant(api)
    room, _ = tenant.room(), tenant.room("empty")
    author = room.standing("author")
    Round(author, room.standing("a"), room.standing("b"), deadline_seconds=7 * DAY)
    for _ in range(3):
        author.publish(thread_id=author.publish()["entry_id"])
    clock.advance(2 * DAY + 1)
    author.publish()
    assert tenant.get(f"{tenant.path}/retention", days=3) == {"threads": 0, "entries": 0, "rooms": 0}
    assert tenant.get(f"{tenant.path}/retention", days=2) == {"threads": 3, "entries": 6, "rooms": 1}

    async def in_small_batches():
        db = await open_connection(relay.database.url)
        try:
            return await count_older(db, tenant.id, 2, batch=2)
        finally:
            await db.close()

    assert asyncio.run(in_small_batches()) == (3, 6, 1)
    before = tenant.usage()["entries"]
    tenant.change(retention_days=2)
    after_jobs(relay, lambda: tenant.usage()["entries"] == before - 6)
    api.admin.delete(tenant.path)
