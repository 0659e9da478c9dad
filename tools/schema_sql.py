"""`migrations/schema.sql`: the statements that the migrations send to a new database."""

import io

from alembic.operations import Operations
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from relay.server.platform.db.schema_script import MIGRATIONS, heading


def source() -> str:
    scripts, text = ScriptDirectory(MIGRATIONS), io.StringIO()
    options = {
        "as_sql": True,
        "output_buffer": text,
        "literal_binds": True,
        "transactional_ddl": False,
        "fn": lambda at, _: scripts._upgrade_revs("head", at),
    }
    context = MigrationContext.configure(
        dialect_name="postgresql", dialect_opts={"paramstyle": "named"}, opts=options
    )
    # A migration may ask whether it has been prepared, and here none has.
    context.bind.scalar = lambda _: False  # type: ignore[union-attr,method-assign]
    with Operations.context(context):
        context.run_migrations()
    return heading() + text.getvalue().rstrip() + "\n"
