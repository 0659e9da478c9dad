"""What is unread is found without walking what is not, however long ago a name left something unread."""

import pytest

from relay.server.participants import unread
from relay.server.participants.schemas import UnreadQuery
from relay.server.platform.secret_hash import digest
from tests.support.builders import ids, make_room
from tests.support.history import repeat, wait_for_jobs
from tests.support.participants import Actor
from tests.support.work_done import work_done


def rows_read(relay, ann):
    own = digest(ann.machine.token), ann.room.id, ann.id

    def fetch(scope):
        return lambda db: unread.fetch(db, *own, UnreadQuery.model_construct(scope=scope))

    reads = [*map(fetch, ["all", "addressed", "inbox"]), lambda db: unread.by_thread(db, *own)]
    return work_done(relay.database, *reads)["rows"]


def look(ann, way):
    return {
        "status": lambda: ann.machine.get("/relay/v1/participants"),
        "read": ann.unread,
        "console": lambda: ann.machine.get(f"{ann.path}/unread-threads"),
    }[way]()


@pytest.mark.parametrize(
    ("since", "has_read", "way"),
    [("own posts", False, "status"), ("own posts", True, "read"), ("delivered pings", False, "console")],
)
def test_a_long_stretch_that_needs_no_reading_is_walked_only_once(api, relay, since, has_read, way):
    def cost(size):
        room = make_room(api)
        ann, author = Actor(room, "ann"), room.session()
        left = [author.publish(), author.publish(ping=[ann.id])]
        if since == "own posts":
            model = ann.session.publish()
        else:
            ann.session.receipt(model := author.publish(ping=[ann.id]), "delivered")
        repeat(relay.database, room, model, size)
        left.append(author.publish())
        repeat(relay.database, room, model, size)
        if has_read:
            ann.mark(author.publish())
        look(ann, way)
        wait_for_jobs(relay.database, room)
        assert ann.unread_ids() == ids(left) and ann.unread_ids(scope="addressed") == ids(left[1:2])
        assert ann.machine.get("/relay/v1/participants")[0]["unread"] == 3
        return rows_read(relay, ann)

    few, many = cost(600), cost(3000)
    assert many < few + 200 and many < 600, (few, many)


def test_a_name_that_has_read_nothing_costs_the_same_in_a_longer_room(api, relay):
    def cost(size):
        room = make_room(api)
        ann = Actor(room, "ann")
        repeat(relay.database, room, room.session().publish(ping=[ann.id]), size)
        return rows_read(relay, ann)

    assert cost(3000) < cost(600) * 1.1


def test_more_old_pings_than_a_marker_lists_all_stay_unread(relay, room, ann, author):
    first = author.publish(ping=[ann.id])
    pings = [first["entry_id"], *repeat(relay.database, room, first, 199)]
    ann.mark(*({"entry_id": each} for each in pings[1::2]))
    left = pings[::2]
    while left:
        assert ann.unread_ids(scope="addressed") == left[:50]
        assert ann.unread_ids(scope="addressed", after=left[9]) == left[10:60]
        ann.mark(*({"entry_id": each} for each in left[-20:]))
        left = left[:-20]
    assert not ann.unread_ids(scope="addressed")
