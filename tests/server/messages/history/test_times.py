"""`since` and `until` mean an entry's time, even where the clock has stepped back."""

from tests.support.builders import ids
from tests.support.history import wait_until_indexed

STEPS = [0, 10, 10, -25, 1, 1, 30, -8, -8, 40, 1, -60, 2]


def check_every_moment(room, entries):
    for moment in sorted({each["created_at"] + extra for each in entries for extra in (0, 1)}):
        later = [each["entry_id"] for each in entries if each["created_at"] >= moment]
        earlier = [each["entry_id"] for each in entries if each["created_at"] < moment]
        assert ids(room.owner.get(f"{room.relay_path}/search", q="tick", until=moment)) == earlier[::-1]
        assert ids(room.owner.get(f"{room.relay_path}/search", q="tick", since=moment)) == later[::-1]
        assert ids(room.owner.get(f"{room.relay_path}/entries", since=moment, order="oldest")) == later


def publish_out_of_order(author, clock):
    clock.freeze()
    entries = []
    for step in STEPS:
        clock.advance(step)
        entries.append(author.publish("tick"))
    return entries


def test_a_period_has_exactly_its_entries_after_the_clock_steps_back(room, author, clock):
    check_every_moment(room, publish_out_of_order(author, clock))


def test_so_it_has_among_entries_of_an_older_release_before_and_after_their_times_are_noted(
    relay, room, author, clock
):
    entries = publish_out_of_order(author, clock)
    with relay.database.transaction() as execute:
        # The job cannot be added while this row is uncommitted.
        execute(f"INSERT INTO jobs (kind, subject) VALUES ('reindex_room', '{room.id}')")
        relay.database.execute(
            "UPDATE rooms SET indexed_through = $2, latest_entry_at = $3, clock_setback = 0"
            " WHERE room_id = $1",
            room.id,
            entries[2]["entry_id"],
            entries[2]["created_at"],
        )
        entries.append(author.publish("tick"))
        check_every_moment(room, entries)
    wait_until_indexed(relay.database, room)
    check_every_moment(room, entries)
    assert relay.database.value("SELECT clock_setback FROM rooms WHERE room_id = $1", room.id) == 60_000
