from sqlalchemy import Column, DateTime, Table, Text, Uuid, text

from relay.server.platform.db.tables import counter, metadata

# A row lasts only until its work is done. It has no foreign key, since its work may be to delete its subject.
jobs = Table(
    "jobs",
    metadata,
    Column("kind", Text, primary_key=True),
    # Ids, apart by spaces.
    Column("subject", Text, primary_key=True),
    # Whose turn it takes. None for the relay's own.
    Column("tenant_id", Uuid),
    # How far it has come, for a kind that needs to know.
    counter("position"),
    # When it may next be leased. It is not by `relay_now()`, so work goes on while a test holds that still.
    Column("due_at", DateTime(timezone=True), nullable=False, server_default=text("now()")),
    Column("lease", Uuid),
    # In a row, and the type of the last one's error.
    counter("failures"),
    Column("error", Text),
)
