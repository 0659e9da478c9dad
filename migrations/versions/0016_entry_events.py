"""What happened, beside the prose of each entry that the relay worded.

Old entries get theirs where the tables can tell. The words that are looked for here are those of the
releases before, and stay as they are.
"""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"
# These have every table that `prepare` reads.
prepares_at = ("0012", "0013", "0014", "0015")

_EVENTS = r"""
    SELECT room_id, decline_entry_id AS entry_id, json_build_object(
        'type', 'question.declined', 'entry_id', entry_id, 'session_id', session_id
    ) AS facts FROM deliveries WHERE decline_entry_id IS NOT NULL
    UNION ALL
    SELECT asked.room_id, entry_id, CASE WHEN council_id IS NULL
        THEN json_build_object('type', 'round.asked', 'revision', asked.revision)
        ELSE json_build_object('type', 'step.asked', 'council_id', council_id)
    END FROM revisions asked LEFT JOIN council_steps ON thread_id = round_id
    UNION ALL
    SELECT room_id, closing_entry_id,
        json_build_object('type', 'round.closed', 'revision', revision, 'outcome', outcome)
    FROM revisions
    UNION ALL
    SELECT room_id, placeholder_entry_id, json_build_object('type', 'answer.sealed', 'revision', revision)
    FROM seats JOIN revisions USING (round_id, revision)
    UNION ALL
    SELECT room_id, request_entry_id, json_build_object('type', 'revisit.requested') FROM rounds
    UNION ALL
    SELECT room_id, entry_id, json_build_object('type', 'round.decided', 'revision', revision) FROM decisions
    UNION ALL
    SELECT room_id, council_id, json_build_object('type', 'council.asked', 'council_id', parent_id)
    FROM councils WHERE parent_id IS NOT NULL
    UNION ALL
    SELECT room_id, (move ->> 'request_entry_id')::bigint, json_build_object(
        'type', 'move.requested', 'move', move -> 'kind', 'entry_id', move -> 'entry_id',
        'session_id', move -> 'session_id'
    ) FROM council_steps
    UNION ALL
    SELECT room_id, ending_entry_id, json_build_object('type', 'council.ended', 'outcome', outcome)
    FROM councils
    UNION ALL
    SELECT room_id, entry_id, json_strip_nulls(json_build_object(
        'type', 'policy.changed', 'mode', substring(content FROM 'is now (\w+)'),
        'session_id', substring(content FROM '` \(([0-9a-f-]{36})\)\. '),
        'ping_budget', substring(content FROM 'passes (\d+) [a-z ]+\.$')::integer
    )) FROM entries WHERE author_session_id = '00000000-0000-4000-8000-00000000c0de'
        AND author_machine_id IS NULL AND starts_with(content, 'The room''s policy is now ')
    UNION ALL
    SELECT room_id, entry_id, json_build_object('type', 'files.attached') FROM attachments WHERE NOT sealed
"""


def _last(words: str) -> str:
    """Where they last start in `content`, counted from 0."""
    found = f"nullif(strpos(reverse(content), reverse({words})), 0)"
    return f"(size - {found} - char_length({words}) + 1)"


_FILES, _DIRECTIONS = _last(r"E'\n\nAttached:\n'"), _last(r"E'\n\nTo get '")
_TERMS = _last(r"E'\n\n---\nThis is a round.'")

# A part whose start is null is not there.
_PARTS = rf"""
    SELECT 'files' AS role, files AS start, {_DIRECTIONS} AS stop WHERE files IS NOT NULL
    UNION ALL SELECT 'directions', {_DIRECTIONS}, size WHERE files IS NOT NULL
    UNION ALL SELECT 'terms', {_TERMS}, coalesce(files, size) WHERE type IN ('round.asked', 'step.asked')
    UNION ALL SELECT 'reason', strpos(content, ': ') + 1, size
        WHERE type IN ('question.declined', 'revisit.requested')
    UNION ALL SELECT 'id', at, at + 39 FROM strpos(content, '` (' || (facts ->> 'session_id')) at
        WHERE type = 'policy.changed'
    UNION ALL SELECT part.* FROM decisions, LATERAL (
        VALUES ('decision', char_length('Decision: '), length),
            ('dissent', length + char_length(E'\n\nDissent: '), size)
    ) part WHERE type = 'round.decided' AND room_id = entry.room_id AND entry_id = entry.entry_id
    UNION ALL SELECT part.* FROM seats, nullif(strpos(content, '` (' || session_id || '): '), 0) at, LATERAL (
        VALUES ('id', at, at + 39), ('interrupted', CASE
            WHEN type = 'round.closed' AND substr(content, at + 42, 11) = 'interrupted' THEN at + 41
        END, at + 52)
    ) part
    WHERE type IN ('round.closed', 'step.asked') AND round_id = entry.thread_id
        AND revision = coalesce((facts ->> 'revision')::integer, 1)
"""

_FILL = f"""
    INSERT INTO entry_events (room_id, thread_id, entry_id, facts, length, parts)
    SELECT room_id, thread_id, entry_id, facts, size, (
        SELECT coalesce(
            json_agg(json_build_object('role', role, 'start', start, 'end', stop) ORDER BY start), '[]'
        ) FROM ({_PARTS}) part WHERE start < stop AND redacted_at IS NULL
    )
    FROM (
        SELECT DISTINCT ON (entry_id) *, facts ->> 'type' AS type,
            bool_or(facts ->> 'type' = 'files.attached') OVER (PARTITION BY entry_id) AS has_files
        FROM ({_EVENTS}) event WHERE entry_id IS NOT NULL
        ORDER BY entry_id, facts ->> 'type' = 'files.attached'
    ) event JOIN (SELECT *, char_length(content) AS size FROM entries) entry USING (room_id, entry_id),
    LATERAL (SELECT CASE WHEN has_files THEN {_FILES} END AS files OFFSET 0) list
"""


def prepare() -> None:
    op.create_table(
        "entry_events",
        sa.Column("room_id", sa.Uuid(), nullable=False),
        sa.Column("thread_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("entry_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("facts", sa.JSON(), nullable=False),
        sa.Column("parts", sa.JSON(), nullable=False),
        sa.Column("length", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("room_id", "thread_id", "entry_id", name=op.f("entry_events_pkey")),
    )
    op.execute("SET LOCAL jit = off")
    op.execute(_FILL)


def upgrade() -> None:
    if not op.get_bind().scalar(sa.text("SELECT to_regclass('entry_events') IS NOT NULL")):
        prepare()
    # The foreign key holds back every publish, so it comes last. Retention may have taken threads meanwhile.
    op.execute("LOCK TABLE threads IN SHARE ROW EXCLUSIVE MODE")
    op.execute("""
        DELETE FROM entry_events event
        WHERE NOT EXISTS (SELECT FROM threads WHERE room_id = event.room_id AND thread_id = event.thread_id)
    """)
    op.create_foreign_key(
        op.f("entry_events_room_id_thread_id_fkey"),
        "entry_events",
        "threads",
        ["room_id", "thread_id"],
        ["room_id", "thread_id"],
        ondelete="CASCADE",
    )
