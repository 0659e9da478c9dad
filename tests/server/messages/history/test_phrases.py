"""A phrase is found by its pairs of words, once a job has made them, and with the same results."""

import random

import pytest

from relay.server.messages.entries.words import SHELF_ENTRIES
from relay.server.messages.history import search as searching
from relay.server.messages.history.schemas import SearchQuery
from relay.server.platform.secret_hash import digest
from tests.support.builders import ids, make_room
from tests.support.history import fill, wait_for_jobs, wait_until_indexed
from tests.support.work_done import work_done

WORDS = ["of", "the", "building", "internationalisation", "internationalise", "café", "7"]


def search(room, q):
    return ids(room.owner.get(f"{room.relay_path}/search", q=q, limit=50))


def next_shelf(relay, room):
    relay.database.execute(
        "UPDATE rooms SET appended = appended + $2 WHERE room_id = $1", room.id, SHELF_ENTRIES
    )


def pair(relay, room, author):
    next_shelf(relay, room)
    last = author.publish("Unrelated.")["entry_id"]
    search(room, '"any phrase"')
    wait_for_jobs(relay.database, room)
    unpaired = "SELECT min(entry_id) FROM entries JOIN rooms USING (room_id) WHERE entry_id > paired_through"
    assert relay.database.value(f"{unpaired} AND room_id = $1", room.id) == last


def test_an_absent_phrase_of_common_words_reads_no_more_in_a_longer_room(api, relay):
    def cost(size):
        room = make_room(api, members=1)
        author = room.session()
        fill(relay.database, author, room.session(room.members[0]), size, 1)
        author.show()
        pair(relay, room, author)
        query = SearchQuery.model_construct(q='"w1 build"')
        assert len(search(room, "w1 build")) == 50 and not search(room, query.q)
        work = work_done(
            relay.database, lambda db: searching.find(db, digest(room.owner.token), room.id, query)
        )
        return work["rows"]

    few, many = cost(300), cost(1500)
    assert many < few + 50, (few, many)


@pytest.mark.parametrize("seed", range(2))
def test_pairs_change_no_result(relay, room, author, seed):
    chance = random.Random(seed)

    def text(least, most):
        return " ".join(chance.choices(WORDS, k=chance.randint(least, most)))

    for _ in range(30):
        author.publish(text(1, 12))
    author.publish(" ".join(f"x{at % 900}" for at in range(9000)) + " of the end")
    wait_until_indexed(relay.database, room)
    forms = ['"{}"', '"{}" or "{}"', 'of -"{}"', '"{}" -"{}"', '"{}" the']
    queries = [form.format(text(2, 3), text(2, 3)) for form in forms * 4] + ['"x899 of the end"', "of-the"]
    before = [search(room, q) for q in queries]
    assert sum(map(bool, before)) > 10
    pair(relay, room, author)
    assert [search(room, q) for q in queries] == before


def test_a_phrase_is_found_on_shelves_with_pairs_and_without(relay, room, author):
    def publish(shelves):
        for _ in range(shelves):
            published.insert(0, author.publish("Out of the blue.")["entry_id"])
            next_shelf(relay, room)

    published = []
    publish(5)
    pair(relay, room, author)
    for _ in range(3):
        publish(2)
        assert search(room, '"of the blue"') == published


def test_an_entry_keeps_its_pairs_when_indexed_again_and_loses_them_when_redacted(relay, room, author):
    kept, secret = author.publish("We added it."), author.publish("zebrafish quokka")
    pair(relay, room, author)
    room.owner.post(f"{room.relay_path}/entries/{secret['entry_id']}/redact")
    stale = "UPDATE entries SET words = ts_delete(words, 'we') WHERE room_id = $1"
    relay.database.execute(stale, room.id)
    relay.database.execute("UPDATE rooms SET stemmed_by = 14 WHERE room_id = $1", room.id)
    wait_until_indexed(relay.database, room)
    assert search(room, '"we added it"') == ids([kept])
    assert "zebrafish" not in str(relay.database.rows("SELECT * FROM entries WHERE room_id = $1", room.id))
