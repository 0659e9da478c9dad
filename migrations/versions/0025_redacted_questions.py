"""Nobody owes an answer to a question that an earlier release redacted."""

from alembic import op

revision = "0025"
down_revision = "0024"

_IS_REDACTED = """(
    SELECT redacted_at IS NOT NULL FROM entries WHERE room_id = asked.room_id AND entry_id = asked.entry_id
)"""
# A job then closes the rounds.
WITHDRAW = (
    f"""
    UPDATE deliveries asked SET state = 'interrupted'
    WHERE reply_required AND state IN ('pending', 'delivered') AND {_IS_REDACTED}
    """,
    f"UPDATE revisions asked SET due_at = relay_now() WHERE closed_at IS NULL AND {_IS_REDACTED}",
)


def upgrade() -> None:
    # Requests wait for this, and compiling would take longer than running.
    op.execute("SET LOCAL jit = off")
    for each in WITHDRAW:
        op.execute(each)
    op.execute("SET LOCAL jit TO DEFAULT")
