"""A long log, written straight to the database because the API would take too long."""

from relay.server.access.rooms.tables import STEMMER
from relay.server.messages.entries import phrase_index
from relay.server.messages.entries.words import label
from tests.support.waiting import wait_until

# Threads have five entries. Words follow a long-tailed distribution, as they do in real text.
# Making them is much of the work, so past this many the texts repeat.
_TEXTS = 49_999
# To index every pair of a million entries takes minutes, so only phrases of the commonest words are found.
_WITH_COMMON_PAIRS = f"""plain || array_to_tsvector(ARRAY(
    SELECT pair FROM unnest(tsvector_to_array({phrase_index.paired("plain")})) pair
    WHERE pair ~ '^(build|w[1-9]) (build|w[1-9])$'
))"""
_ENTRIES = f"""
    WITH text AS MATERIALIZED (
        SELECT number, content, CASE WHEN $9 THEN {_WITH_COMMON_PAIRS} ELSE plain END AS words
        FROM generate_series(0, least($3::bigint, {_TEXTS}) - 1) number, LATERAL (
            SELECT 'build ' || string_agg('w' || floor(exp(random() * 11)), ' ') AS content
            FROM generate_series(number, number + 19)
        ) made, to_tsvector('relay_words', content) plain
    )
    INSERT INTO entries (
        room_id, entry_id, thread_id, created_at, author_session_id, author_machine_id, reply_required,
        author_title, kind, title, content, ping, shelf, words
    )
    SELECT $1, $2 + n, $2 + n - n % 5, relay_now() - ($3 - n) * 1000, $4, $5, false, 'author', 'coordination',
        CASE WHEN n % 5 = 0 THEN 'Thread ' || n END, content,
        CASE WHEN n % $6 = 0 THEN ARRAY[$7::uuid] ELSE '{{}}' END, n / 8192,
        words || array_to_tsvector($8::text[] || ('=' || $1::uuid || '/' || n / 8192))
    FROM generate_series(0, $3 - 1, {_TEXTS}) lap,
        LATERAL (SELECT lap + number AS n, content, words FROM text WHERE lap + number < $3 OFFSET 0) text
"""
_REST = """
    WITH threaded AS (
        INSERT INTO threads (room_id, thread_id, last_entry_id, last_entry_at, entry_count)
        SELECT room_id, thread_id, max(entry_id), max(created_at), count(*) FROM entries
        WHERE room_id = $1 AND entry_id >= $2 GROUP BY 1, 2
    ), delivered AS (
        INSERT INTO deliveries (room_id, entry_id, session_id, thread_id, reply_required, state)
        SELECT room_id, entry_id, ping[1], thread_id, false, 'delivered' FROM entries
        WHERE room_id = $1 AND entry_id >= $2 AND ping <> '{}'
    )
    UPDATE rooms SET (
        last_entry_id, entry_count, appended, stored_bytes, indexed_through, latest_entry_at
    ) = (
        SELECT max(entry_id), count(*), count(*), sum(octet_length(content)), max(entry_id), max(created_at)
        FROM entries WHERE room_id = $1
    ) WHERE room_id = $1
"""


def fill(database, author, reader, entries, deliveries, *, paired=False):
    """Fill an empty room with `author`'s entries, `deliveries` of them to `reader`. Return the last id."""
    last = database.value("SELECT setval('entry_ids', nextval('entry_ids') + $1)", entries)
    room_id, first = author.room.id, last - entries + 1
    who = author.id, author.machine.id, entries // deliveries, reader.id
    labels = [label("kind", "coordination"), *(label("author", name) for name in ("author", *who[:2]))]
    database.execute(_ENTRIES, room_id, first, entries, *who, labels, paired)
    if paired:
        database.execute("UPDATE rooms SET paired_through = $2 WHERE room_id = $1", room_id, last)
    database.execute(_REST, room_id, first)
    database.execute("VACUUM ANALYZE")
    database.execute("CHECKPOINT")
    return last


def wait_until_indexed(database, room, timeout=60):
    done = f"""
        SELECT indexed_through = last_entry_id AND stemmed_by = {STEMMER}
            AND NOT EXISTS (SELECT FROM jobs WHERE starts_with(subject, room_id::text))
        FROM rooms WHERE room_id = $1
    """
    wait_until(lambda: database.value(done, room.id), timeout)


def wait_for_jobs(database, room, timeout=60):
    waiting = "SELECT EXISTS (SELECT FROM jobs WHERE starts_with(subject, $1))"
    wait_until(lambda: not database.value(waiting, room.id), timeout)


_REPEAT = """
    WITH copied AS (
        INSERT INTO entries (
            room_id, entry_id, thread_id, created_at, author_session_id, reply_required, author_title, kind,
            content, ping, shelf
        )
        SELECT room_id, nextval('entry_ids'), thread_id, created_at, author_session_id, false, author_title,
            kind, content, ping, shelf
        FROM entries, generate_series(1, $3) WHERE room_id = $1 AND entry_id = $2 RETURNING entry_id
    ), delivered AS (
        INSERT INTO deliveries (room_id, entry_id, session_id, thread_id, reply_required, state)
        SELECT room_id, copied.entry_id, session_id, thread_id, false, state FROM copied, deliveries model
        WHERE room_id = $1 AND model.entry_id = $2
    ), counted AS (
        UPDATE rooms SET (last_entry_id, indexed_through) = (SELECT max(entry_id), max(entry_id) FROM copied)
        WHERE room_id = $1
    )
    SELECT array_agg(entry_id ORDER BY entry_id) FROM copied
"""


def repeat(database, room, entry, count):
    """Append copies of a post, with its deliveries as they stand. Return their ids."""
    return database.value(_REPEAT, room.id, entry["entry_id"], count)
