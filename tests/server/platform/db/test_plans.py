"""A connection plans each statement once and keeps the plan, so a plan made for a small table must also
suit a large one."""

import asyncio
import gc
import json
import re

import asyncpg
import pytest

import relay.server.app  # noqa: F401
from relay.server.access.rooms.access import ACCESS
from relay.server.messages.history import search
from relay.server.platform.db.migrate import migrate
from relay.server.platform.db.pool import open_connection
from relay.server.platform.db.sql import Sql
from relay.server.work.tasks import board
from tests.released.release import release
from tests.support.builders import make_room
from tests.support.project import PROJECT
from tests.support.server import RelayProcess
from tests.support.tasks import Worker

__all__ = ["release"]

TESTS = str(PROJECT / "tests")
GROWING = {
    "entries",
    "deliveries",
    "threads",
    "council_steps",
    "copies",
    "attachments",
    "attachment_chunks",
    "entry_events",
    "tasks",
}
# For each index, the columns that pick out a few rows, however many the room has.
NARROW = {
    "entries_pkey": {"room_id", "entry_id"},
    "entries_by_thread": {"thread_id", "entry_id"},
    "entries_by_key": {"author_session_id", "room_id", "key_hash"},
    "threads_pkey": {"room_id", "thread_id"},
    "entry_events_pkey": {"room_id", "thread_id"},
    "threads_by_activity": {"room_id", "last_entry_id"},
    "council_steps_pkey": {"room_id", "council_id"},
    "council_steps_by_family": {"family_id"},
    "council_steps_by_thread": {"thread_id"},
    "copies_pkey": {"room_id", "thread_id"},
    "copies_by_source": {"source_id"},
    "attachments_pkey": {"attachment_id"},
    "attachments_by_entry": {"room_id", "entry_id"},
    "attachments_by_machine": {"machine_id"},
    "attachments_to_sweep": set(),
    "attachment_chunks_pkey": {"attachment_id"},
    "tasks_pkey": {"room_id", "task_id"},
    "tasks_by_holder": {"holder_id", "room_id"},
    "tasks_waiting": {"room_id"},
    "tasks_to_look_at": set(),
    "threads_expired": set(),
    "deliveries_pkey": {"room_id", "entry_id"},
    "deliveries_by_thread": {"session_id", "thread_id"},
    "deliveries_awaited": {"thread_id"},
    "deliveries_inbox": {"session_id", "room_id", "entry_id"},
    "deliveries_owed": {"session_id", "room_id"},
}
# Nodes that read all their input, so that a limit above them saves nothing.
EXHAUSTIVE = {"Sort", "Hash", "Aggregate", "Bitmap Heap Scan"}
# How Postgres 17 and later show `NOT IN (SELECT ...)`, whose equals sign picks out no row.
NOT_IN = re.compile(r"NOT \(ANY \([\w.]+ = \(hashed SubPlan")
LIST_STATEMENTS = """
import gc, json, relay.app, relay.db.sql
print(json.dumps([each.text for each in gc.get_objects() if type(each) is relay.db.sql.Sql]))
"""


def wide_scans(node, limited=False):
    kind = node["Node Type"]
    if node.get("Parent Relationship") in ("SubPlan", "InitPlan") or kind in EXHAUSTIVE:
        limited = False
    limited = limited or kind == "Limit"
    if node.get("Relation Name") in GROWING and kind.endswith("Scan") and kind != "Tid Scan":
        index, condition = node.get("Index Name"), node.get("Index Cond", "")
        narrow = index in NARROW and NARROW[index] <= set(re.findall(r"(\w+) (?:= |IS NULL)", condition))
        seeks_one = re.search(r"(entry|thread)_id =", NOT_IN.sub("", node.get("Filter", "")))
        stops_early = limited and condition and not seeks_one
        one_shelf = "words @@" in node.get("Recheck Cond", "")
        if not (narrow or stops_early or one_shelf):
            yield f"{kind} of {index or node['Relation Name']} {condition}"
    for child in node.get("Plans", ()):
        yield from wide_scans(child, limited)


async def wide_scans_of_every_statement(url):
    # Other tests make statements too, some of them wrong on purpose.
    texts = {each.text for each in gc.get_objects() if type(each) is Sql and not each.place.startswith(TESTS)}
    return await wide_scans_of(texts, url)


async def wide_scans_of(texts, url):
    assert len(texts) > 50
    db = await open_connection(url, cache_statements=True)
    found = []
    try:
        for text in texts:
            await db.execute(f"BEGIN; {search.PLANNING if '@@' in text else ''}; PREPARE tried AS {text}")
            arguments = ", ".join("NULL" for _ in set(re.findall(r"\$\d+", text)))
            plan = await db.fetchval(
                f"EXPLAIN (FORMAT JSON) EXECUTE tried{f'({arguments})' * bool(arguments)}"
            )
            found += [
                (scan, " ".join(text.split()).removeprefix("SELECT " + " ".join(ACCESS.split()))[:160])
                for scan in wide_scans(plan[0]["Plan"])
            ]
            await db.execute("DEALLOCATE tried; COMMIT")
            await db.reload_schema_state()
    finally:
        await db.close()
    return found


@pytest.mark.parametrize("upkeep", ["SELECT 1", "VACUUM ANALYZE"])
def test_no_plan_made_on_a_new_database_reads_a_whole_room(database, upkeep):
    asyncio.run(migrate(database.url))
    database.execute(upkeep)
    assert not (found := asyncio.run(wide_scans_of_every_statement(database.url))), json.dumps(
        found, indent=1
    )


def test_no_plan_made_on_a_small_database_reads_a_whole_room(scratch, database):
    """It has a database of its own, since a plan depends on every row that is there."""

    def fill(questions, tasks):
        room = make_room(relay.api, members=1)
        author, reviewer = room.session(), room.session(room.members[0])
        for _ in range(questions):
            reviewer.publish(reply_to=author.ask(reviewer)["entry_id"])
        lead, scout = Worker(room, "lead"), Worker(room, "scout")
        for at in range(tasks):
            task_id = lead.add(to="scout", files=["src/**"])
            if at % 2:
                scout.change("block", task_id, "No schema.")
                lead.add(after=[task_id])

    found = {}
    with RelayProcess(scratch, database) as relay:
        for shape, rooms in {"one room": [(20, 2)], "many rooms": [(1, 1), (0, 2)] * 5}.items():
            for each in rooms:
                fill(*each)
            database.execute("ANALYZE")
            found[shape] = asyncio.run(wide_scans_of_every_statement(database.url))
    assert not any(found.values()), json.dumps(found, indent=1)


def rows_read(node):
    own = node["Actual Rows"] + node.get("Rows Removed by Filter", 0) if "Relation Name" in node else 0
    return own * node["Actual Loops"] + sum(map(rows_read, node.get("Plans", ())))


def test_a_board_of_ten_thousand_tasks_reads_no_more_rows_than_one_of_a_hundred(scratch, database):
    with RelayProcess(scratch, database) as relay:
        lead = Worker(room := make_room(relay.api), "lead")
        lead.change("take", lead.add(files=["src/**"]))
    asked = {"room_id": f"'{room.id}'", "after": 0, "rows": 51, "holder": f"'{lead.id}'", "scope": "'all'"}
    statements = [*board._PAGES.values(), board._OF_HOLDER]

    async def read(db):
        plans = [
            await db.fetchval(
                f"EXPLAIN (ANALYZE, FORMAT JSON) EXECUTE page{at}"
                f"({', '.join(str(asked[name]) for name in each._names)})"
            )
            for at, each in enumerate(statements)
        ]
        return [rows_read(each[0]["Plan"]) for each in plans]

    async def add_done(db, first, last):
        new = f"FROM generate_series({first}, {last}) id"
        await db.execute(f"""
            INSERT INTO threads SELECT '{room.id}', 1e15 + id, 1, relay_now(), 1 {new};
            INSERT INTO tasks (
                room_id, task_id, state, requester_id, holder_id, after_ids, waits_for, entry_id, ended_at
            ) SELECT '{room.id}', 1e15 + id, 'done', '{lead.id}', '{lead.id}', '{{}}', '{{}}', 1, 1 {new}
        """)

    async def compare():
        db = await open_connection(database.url, cache_statements=True)
        try:
            for at, each in enumerate(statements):
                await db.execute(f"PREPARE page{at} AS {each.text}")
            # Planned while it is small, as a relay's connections are.
            await read(db)
            await add_done(db, 2, 100)
            few = await read(db)
            await add_done(db, 101, 10_000)
            assert await read(db) == few and all(few)
        finally:
            await db.close()

    asyncio.run(compare())


def test_no_plan_of_the_last_release_reads_a_whole_room_once_its_database_is_migrated(database, release):
    asyncio.run(migrate(database.url))
    found = asyncio.run(wide_scans_of(json.loads(release.python("-c", LIST_STATEMENTS)), database.url))
    assert not found, json.dumps(found, indent=1)


def test_no_index_has_a_test_that_the_planner_knows_to_be_true(relay):
    tested = relay.database.rows("""
        SELECT indexrelid::regclass::text AS index, attname, attnotnull
        FROM pg_index JOIN pg_attribute ON attrelid = indrelid
        WHERE pg_get_expr(indpred, indrelid) LIKE '%(' || attname || ' IS NOT NULL)%'
    """)
    assert "deliveries_by_thread" in [each["index"] for each in tested]
    assert not [each for each in tested if each["attnotnull"]]


@pytest.mark.parametrize(
    "column", ["entries SET thread_id", "entries SET author_session_id", "deliveries SET thread_id"]
)
def test_the_columns_that_those_indexes_test_still_refuse_null(relay, room, author, reviewer, column):
    author.ask(reviewer)
    with pytest.raises(asyncpg.CheckViolationError):
        relay.database.execute(f"UPDATE {column} = NULL WHERE room_id = $1", room.id)
