"""A session claim remembers the name under which a moderator dismissed its participant.

Only the catalog changes: the column has no default and no index, and the release before never names it.
"""

from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.execute("ALTER TABLE bonds ADD dismissed_as text")
