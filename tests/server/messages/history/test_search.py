import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from relay.server.messages.entries.words import SHELF_ENTRIES
from relay.server.messages.history import search as searching
from relay.server.messages.history import search_queue
from relay.server.messages.history.schemas import SearchQuery
from relay.server.messages.history.search_query import text_query
from relay.server.platform.db.pool import Database, open_connection
from relay.server.platform.db.sql import NOW, Sql
from relay.server.platform.secret_hash import digest
from relay.shared.errors import Refusal
from tests.support.api import refused
from tests.support.builders import ids, make_room
from tests.support.history import fill, wait_until_indexed
from tests.support.waiting import wait_until

TEXTS = {
    "code": "Call parse_header() in src/parser.py, with --dry-run.",
    "accents": "Le Café de Łódź: Straße, naïve, Ελλάδα.",
    "prose": "Will decided that the libraries parse every header twice.",
    "unspaced": "的" * 300 + "数据库迁移的目的 데이터베이스를",
    "shell": "A well known trap: git push -f of lib/parser.py at 1.23 gave -1.",
    "long": "src parser py " * 4000 + "tests/test_lexer.py",
    "camel": "Then getUserName asks HTTPServer for utf8Text, maßÄnderung and URLs again.",
}


def search(room, q, **query):
    return room.owner.get(f"{room.relay_path}/search", q=q, **query)


@pytest.fixture(scope="module")
def library(relay, api):
    room = make_room(api)
    author = room.session()
    make_room(api).session().publish(TEXTS["code"])
    names = {author.publish(text)["entry_id"]: name for name, text in TEXTS.items()}
    wait_until_indexed(relay.database, room)
    return room, names


@pytest.mark.parametrize(
    ("q", "found"),
    [
        ("parse_header", "code"),
        ("`parse_header()`", "code"),
        ("src/parser.py", "code"),
        ("parser.py", "shell code"),
        ("parser.py -src/parser.py", "shell"),
        ("well-known", "shell"),
        ("push -f gave -1 or", "shell"),
        ("1.23", "shell"),
        ("12.3 or 123", ""),
        ("目的 데이터베이스", "unspaced"),
        ("--dry-run", "code"),
        ("test_lexer.py", "long"),
        ("HEADER parse", "prose code"),
        ("café", "accents"),
        ("cafe\u0301", "accents"),
        ("CAFE lodz strasse naive ελλαδα", "accents"),
        ("library decide", "prose"),
        ("will", "prose"),
        ("user", "camel"),
        ("getUserName getusername userName get_user_name", "camel"),
        ('"user name" "then getUserName asks httpserver"', "camel"),
        ("http server utf8 text änderung urls", "camel"),
        ("ls or ser or getname", ""),
        ("twice twice or café or café or twice", "prose accents"),
        ("a.b " * 125, ""),
        ("\ufdfa" * 500, ""),
        ("迁移", "unspaced"),
        ("移迁", ""),
        ('"every header"', "prose"),
        ("“header every”", ""),
        ("header -twice", "code"),
        ("twice OR café", "prose accents"),
        ("header's & | ! ') :* \\ \0", ""),
    ],
)
def test_a_search_finds_what_its_words_mean_in_this_room_alone(library, q, found):
    room, names = library
    assert [names[each] for each in ids(search(room, q))] == found.split()


@pytest.mark.parametrize("q", ["", "  ", "?!"])
def test_a_search_needs_a_word(room, q):
    with refused(400, "invalid_request"):
        search(room, q)


def test_a_hit_has_its_authors_names_and_a_snippet_around_the_match(relay, room, reviewer):
    reviewer.publish("数据 ß filler " * 300 + "the Résumés were\nlost " + "filler " * 300, title="Hiring")
    room.remove(reviewer.machine)
    wait_until_indexed(relay.database, room)
    (hit,) = search(room, "resumes")["entries"]
    assert (hit["author_title"], hit["author_machine_name"]) == ("reviewer", "desktop")
    assert "the Résumés were lost" in hit["snippet"] and len(hit["snippet"]) < 210
    assert ids(search(room, "hiring")) == [hit["entry_id"]]


def test_filters_narrow_a_search_by_kind_author_and_date(room, author, reviewer, clock):
    start = clock.freeze()
    first = author.publish("deploy", kind="complain")["entry_id"]
    clock.advance(5)
    second = reviewer.publish("deploy")["entry_id"]
    clock.advance(5)
    third = author.publish("deploy")["entry_id"]
    for query, found in [
        ({"kind": "complain"}, [first]),
        ({"author": "Reviewer"}, [second]),
        ({"author": "Desktop"}, [second]),
        ({"author": "Desktop/reviewer"}, [second]),
        ({"author": "desktop/author"}, []),
        ({"author": reviewer.machine.id}, [second]),
        ({"author": author.id, "kind": "coordination"}, [third]),
        ({"since": start + 5000}, [third, second]),
        ({"until": start + 5000}, [first]),
        ({"since": start + 1, "until": start + 5001}, [second]),
        ({"since": start + 10_001}, []),
    ]:
        assert ids(search(room, "deploy", **query)) == found, query


def test_pages_go_back_through_every_shelf(relay, room, author, reviewer):
    last = fill(relay.database, author, reviewer, 8200, 1)
    newest = author.publish("One more build.")["entry_id"]
    page = search(room, "build", limit=5)
    assert ids(page) == [newest, *range(last, last - 4, -1)] and page["has_more"]
    assert ids(search(room, "build", before=last - 3)) == list(range(last - 4, last - 24, -1))
    oldest = search(room, "build", before=last - 8197)
    assert (ids(oldest), oldest["has_more"]) == ([last - 8198, last - 8199], False)


def test_a_match_on_each_of_many_shelves_is_found_once_and_in_order(relay, room, author):
    published = []
    for _ in range(26):
        published.insert(0, author.publish("A rare word.")["entry_id"])
        relay.database.execute(
            "UPDATE rooms SET appended = appended + $2 WHERE room_id = $1", room.id, SHELF_ENTRIES
        )
    assert relay.database.value("SELECT count(DISTINCT shelf) FROM entries WHERE room_id = $1", room.id) == 26
    assert ids(search(room, "rare", limit=50)) == published
    for start, before in enumerate(published, 1):
        assert ids(search(room, "rare", before=before, limit=10)) == published[start : start + 10]


def test_the_shelves_lead_the_scan_of_the_index_as_a_condition_of_their_own(relay):
    statement = searching._MATCHES.text
    arguments = ", ".join("NULL" for _ in set(re.findall(r"\$\d+", statement)))

    async def explain():
        db = await open_connection(relay.database.url, cache_statements=True)
        try:
            await db.execute(f"BEGIN; {searching.PLANNING}; PREPARE tried AS {statement}")
            return "\n".join(line for (line,) in await db.fetch(f"EXPLAIN EXECUTE tried({arguments})"))
        finally:
            await db.close()

    (condition,) = re.findall(r"Index Cond: (.*@@.*)", asyncio.run(explain()))
    # A subplan makes the shelves' labels, and the words are a parameter.
    assert ["SubPlan" in each for each in condition.split(" AND ")] == [True, False], condition


def test_an_exclusion_alone_finds_the_other_entries_of_this_room(api, room, author):
    make_room(api).session().publish("elsewhere")
    plain, both, _ = (author.publish(text)["entry_id"] for text in ("deploy", "cache redis", "redis"))
    assert ids(search(room, "-redis")) == [plain]
    assert ids(search(room, "cache or -redis")) == [both, plain]


def test_long_hits_are_paged_within_an_answers_size(room, author):
    published, found, page = [author.publish("word " * 13_000) for _ in range(6)], [], {"has_more": True}
    while page["has_more"]:
        page = search(room, "word", **({"before": found[-1]} if found else {}))
        found += ids(page)
    assert found == ids(published)[::-1]


def test_redacted_text_is_never_found_or_kept(relay, room, author):
    entry = author.publish("The key is zebrafish42.", title="quokka")
    assert ids(search(room, "zebrafish42 quokka"))
    room.owner.post(f"{room.relay_path}/entries/{entry['entry_id']}/redact")
    assert not ids(search(room, "zebrafish42 or quokka or redacted")) + ids(search(room, "-other"))
    stored = relay.database.value("SELECT entries::text FROM entries WHERE room_id = $1", room.id)
    assert "zebrafish" not in stored and "quokka" not in stored


def test_a_snippet_shows_the_name_whose_part_matched(room, author):
    author.publish("oneTwo abuser " * 200 + "call getUserName now " + "filler " * 200)
    assert "call getUserName now" in search(room, "user")["entries"][0]["snippet"]


def test_a_query_that_repeats_itself_costs_what_it_would_once():
    assert text_query("a.b " * 125) == text_query("a.b or " * 70) == text_query("a.b")
    assert text_query("a." * 250) == text_query("a.a")


def test_a_search_that_the_database_cannot_finish_in_time_says_how_to_narrow_it(
    relay, room, author, monkeypatch
):
    author.publish("deploy")
    # A limit that the real statement is sure to pass can strike while it is prepared, which breaks asyncpg.
    monkeypatch.setattr(searching, "_MATCHES", Sql("SELECT pg_sleep(30)"))
    monkeypatch.setattr(searching, "_MOST_MILLISECONDS", 300)
    query = SearchQuery.model_construct(q="deploy")

    async def run():
        db = await open_connection(relay.database.url)
        try:
            with pytest.raises(Refusal, match="Add a rarer word"):
                await searching.find(db, digest(room.owner.token), room.id, query)
            assert not db.is_in_transaction()
        finally:
            await db.close()

    asyncio.run(run())


def test_a_tenants_searches_wait_for_each_other_without_a_connection(relay, room, author):
    author.publish("deploy")
    waiting = """
        SELECT count(*) FROM pg_stat_activity
        WHERE datname = current_database() AND wait_event_type = 'Lock' AND query LIKE '%to_tsquery%'
    """
    for _ in range(10):
        search(room, "deploy")
    with ThreadPoolExecutor(8) as threads:
        with relay.database.transaction() as execute:
            execute("LOCK entries")
            searches = [threads.submit(search, room, "deploy") for _ in range(8)]
            wait_until(lambda: relay.database.value(waiting))
            # A worker that does not know the caller yet queues it by its address, in a second lane.
            assert max(relay.database.value(waiting) for _ in range(5)) <= 2 * relay.workers
        assert all(ids(each.result()) for each in searches)


def test_a_search_has_given_its_connection_back_when_it_waits_for_its_snippets(
    relay, room, author, monkeypatch
):
    author.publish("deploy")
    database = Database(relay.database.url, 1)

    async def in_side_process(lane, function, *arguments):
        # The pool has one connection, so this would be refused if the search still held it.
        await database.read(NOW.value)
        return function(*arguments)

    def read(operation, *arguments):
        return database.read(lambda db: operation(db, *arguments))

    async def run():
        call = SimpleNamespace(
            lane="", credential=digest(room.owner.token), read=read, restart_deadline=lambda: None
        )
        try:
            return await search_queue.hits(call, room.id, SearchQuery.model_construct(q="deploy"))
        finally:
            await database.close()

    monkeypatch.setattr(search_queue.process_pool, "run", in_side_process)
    assert [each["snippet"] for each in asyncio.run(run())["entries"]] == ["deploy"]
