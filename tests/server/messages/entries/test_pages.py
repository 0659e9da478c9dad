import json

import pytest

from tests.support.api import refused
from tests.support.builders import Session, ids, make_room, new_id
from tests.support.contract import LIMITS


@pytest.fixture(params=["entries", "threads", "inbox"])
def read(request, room, reviewer):
    """Each paged listing, as a function from a query to (ids, after, has_more)."""
    listing = {"entries": room.entries, "threads": room.threads, "inbox": reviewer.inbox}[request.param]
    key = "thread_id" if request.param == "threads" else "entry_id"

    def read(**query):
        page = listing(**query)
        return [item[key] for item in page["entries"]], page["after"], page["has_more"]

    return read


def test_pages_go_up_from_an_exclusive_cursor(read, author, reviewer):
    assert read() == ([], 0, False)
    a, b, c, d = ids([author.publish(ping=[reviewer]) for _ in range(4)])
    assert read() == read(after=0) == ([a, b, c, d], d, False)
    assert read(limit=2) == ([a, b], b, True)
    assert read(limit=2, after=b) == ([c, d], d, False)
    assert read(after=d) == ([], d, False)
    assert read(after=2**53 - 1) == ([], 2**53 - 1, False)


def test_by_default_an_inbox_page_holds_20_entries_and_the_other_lists_50(room, author, reviewer):
    requests = ids([author.ask(reviewer) for _ in range(51)])
    assert ids(room.entries()) == ids(reviewer.inbox(limit=50)) == ids(reviewer.pending()) == requests[:50]
    assert [thread["thread_id"] for thread in room.threads()["entries"]] == requests[:50]
    assert ids(reviewer.inbox()) == requests[:20]


@pytest.mark.parametrize(
    ("content", "per_page"),
    [("x" * 65_536, 3), ("🐢" * 16_384, 3), ('"' * 65_536, 1)],
    ids=["ascii", "not escaped", "escaped"],
)
def test_a_page_stops_before_256_kib_of_json(room, author, reviewer, content, per_page):
    requests = ids([author.ask(reviewer, content=content) for _ in range(per_page + 1)])
    for listing in (room.entries, reviewer.inbox):
        first = listing()
        rest = listing(after=first["after"])
        assert (ids(first), first["has_more"]) == (requests[:per_page], True)
        assert (ids(rest), rest["has_more"]) == (requests[per_page:], False)
    assert ids(reviewer.pending()) == requests[:per_page]


@pytest.mark.parametrize(("excess", "count"), [(-100, 4), (1, 3)], ids=["just under", "one byte over"])
def test_the_pages_own_fields_count_towards_its_size(room, author, excess, count):
    entries = [author.publish("x" * 65_536, title="Log") for _ in range(3)]
    page = {
        "entries": [*entries, entries[-1] | {"content": ""}],
        "after": ids(entries)[-1],
        "has_more": False,
    }
    space = LIMITS["response_bytes"] - len(json.dumps(page, separators=(",", ":")))
    author.publish("x" * (space + excess), title="Log")
    assert len(ids(room.entries())) == count


def test_threads_lists_first_entries_only(room, author, reviewer):
    first = author.publish(title="Release", kind="complain")
    reviewer.publish(thread_id=first["entry_id"])
    fields = ("thread_id", "title", "author_session_id", "created_at", "kind")
    assert room.threads() == {
        "entries": [{field: first[field] for field in fields}],
        "after": first["entry_id"],
        "has_more": False,
    }


def test_entries_can_be_read_one_thread_at_a_time(room, author):
    first, other = author.publish(), author.publish()
    second = author.publish(thread_id=first["entry_id"])
    author.publish(thread_id=other["entry_id"])
    thread = {"thread_id": first["entry_id"]}
    assert room.entries(**thread) == {
        "entries": [first, second],
        "after": second["entry_id"],
        "has_more": False,
    }
    assert room.entries(**thread, limit=1)["has_more"] is True
    assert room.entries(**thread, after=first["entry_id"])["entries"] == [second]
    assert room.entries(**thread, after=second["entry_id"])["entries"] == []


def test_a_thread_is_read_by_its_first_entry_only(room, author):
    second = author.publish(thread_id=author.publish()["entry_id"])
    with refused(400, "invalid_thread"):
        room.entries(thread_id=second["entry_id"])
    with refused(400, "invalid_request"):
        room.threads(thread_id=second["thread_id"])


def test_another_rooms_entries_look_missing(api, room):
    elsewhere = make_room(api, owner=room.owner).session().publish()
    assert room.entries()["entries"] == room.threads()["entries"] == []
    for entry_id in (elsewhere["entry_id"], 2**53 - 1):
        with refused(404, "not_found"):
            room.entry(entry_id)
        with refused(404, "not_found"):
            room.entries(thread_id=entry_id)


def test_a_listing_takes_only_the_rooms_id_as_group_id(room):
    for listing in (room.entries, room.threads):
        assert listing(group_id=room.id) == listing()
        with refused(403, "forbidden"):
            listing(group_id=new_id())


def test_a_new_member_reads_the_whole_log_without_presence(room, author):
    entry = author.publish()
    assert room.admit().get(f"{room.path}/entries")["entries"] == [entry]


def test_the_inbox_holds_open_deliveries_and_pending_those_that_require_a_reply(author, reviewer):
    note = author.publish(ping=[reviewer])
    pending, delivered, unavailable, interrupted, replied = (author.ask(reviewer) for _ in range(5))
    reviewer.receipt(delivered, "delivered")
    reviewer.receipt(unavailable, "unavailable")
    reviewer.receipt(interrupted, "interrupted")
    reviewer.publish(reply_to=replied["entry_id"])
    assert ids(reviewer.inbox()) == ids([note, pending, delivered])
    assert ids(reviewer.pending()) == ids([pending, delivered])


def test_reading_consumes_nothing(room, author, reviewer):
    request = author.ask(reviewer)
    for _ in range(2):
        assert reviewer.inbox()["entries"] == reviewer.pending() == room.entries()["entries"] == [request]
    assert room.states(request) == {reviewer.id: "pending"}


def test_every_view_of_a_request_shows_the_current_reply_states(room, author, reviewer):
    silent = room.session()
    request = author.ask(reviewer, silent)
    reviewer.publish(reply_to=request["entry_id"])
    current = room.entry(request["entry_id"])
    assert current != request
    assert room.entries()["entries"][0] == silent.inbox()["entries"][0] == silent.pending()[0] == current


def test_an_inbox_holds_only_its_own_rooms_entries(api, room, author, reviewer):
    other = make_room(api)
    elsewhere = other.session(other.admit(reviewer.machine), id=reviewer.id)
    author.ask(reviewer)
    assert ids(elsewhere.inbox()) == elsewhere.pending() == []


def test_inbox_pending_and_receipts_need_the_callers_own_live_session(room, author, reviewer, clock):
    lapsed, dropped = Session(room, room.admit()), room.session()
    room.present(lapsed.machine, [lapsed], lease_seconds=15)
    request = author.ask(reviewer, lapsed, dropped)
    dropped.drop()
    clock.advance(16)
    for session in (Session(room, room.owner), Session(room, room.owner, reviewer.id), lapsed, dropped):
        with refused(403, "forbidden"):
            session.inbox()
        with refused(403, "forbidden"):
            session.pending()
        with refused(403, "forbidden"):
            session.receipt(request, "delivered")
    assert "delivered" not in room.states(request).values()


@pytest.mark.parametrize("state", ["idle", "held"])
def test_a_session_that_cannot_publish_still_reads_and_acknowledges(room, author, reviewer, state):
    request = author.ask(reviewer)
    reviewer.show(state=state)
    assert reviewer.inbox()["entries"] == reviewer.pending() == [request]
    reviewer.receipt(request, "delivered")
    assert room.states(request) == {reviewer.id: "delivered"}
