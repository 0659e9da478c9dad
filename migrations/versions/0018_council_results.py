"""What members report with an answer, decisions on councils, and which entries are a step's."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"

_PLANNING = ("jit", "enable_hashjoin", "enable_mergejoin", "enable_material")
_MARK_STEPS = """
    UPDATE entries SET in_step = part.kind FROM (
        SELECT step.room_id, part.* FROM council_steps step, LATERAL (
            SELECT entry_id, 'frame' AS kind FROM entries WHERE thread_id = step.thread_id
                AND (entry_id = thread_id OR author_session_id = '00000000-0000-4000-8000-00000000c0de')
            UNION ALL SELECT placeholder_entry_id, 'frame' FROM seats WHERE round_id = step.thread_id
            UNION ALL SELECT coalesce(answer_entry_id, unsealed_entry_id), 'answer' FROM seats
                WHERE round_id = step.thread_id
            UNION ALL SELECT decline_entry_id, 'answer' FROM deliveries
                WHERE room_id = step.room_id AND entry_id = step.thread_id
        ) part WHERE errand IS DISTINCT FROM 'council'
    ) part WHERE entries.room_id = part.room_id AND entries.entry_id = part.entry_id
"""
# The label by which a search of decisions finds an entry.
_LABEL_ADVICE = """
    UPDATE entries SET words = words || array_to_tsvector(ARRAY['=4350c961e544']) FROM councils council
    WHERE entries.room_id = council.room_id AND entry_id = ending_entry_id AND outcome <> 'blocked'
"""


def upgrade() -> None:
    op.add_column("seats", sa.Column("report_entry_id", sa.BigInteger()))
    op.add_column("seats", sa.Column("usage", sa.JSON()))
    op.add_column("seats", sa.Column("not_shown", sa.Text()))
    op.add_column("seats", sa.Column("failure", sa.Text()))
    op.create_index(
        "councils_advising",
        "councils",
        ["room_id", "ending_entry_id"],
        postgresql_where=sa.text("outcome <> 'blocked'"),
    )
    # Requests wait for these two, which must therefore read only councils' entries, and not the whole log.
    for each in _PLANNING:
        op.execute(f"SET LOCAL {each} = off")
    op.execute(_LABEL_ADVICE)
    op.add_column("entries", sa.Column("in_step", sa.Text()))
    op.execute(_MARK_STEPS)
    for each in _PLANNING:
        op.execute(f"SET LOCAL {each} TO DEFAULT")
    op.drop_constraint(op.f("decisions_round_id_revision_fkey"), "decisions")
    op.create_foreign_key(
        op.f("decisions_room_id_round_id_fkey"),
        "decisions",
        "threads",
        ["room_id", "round_id"],
        ["room_id", "thread_id"],
        ondelete="CASCADE",
    )
