from sqlalchemy import BigInteger, Column, Table, Uuid

from relay.server.platform.db.tables import metadata

# No foreign key: these rows are deleted by their age alone.
tallies = Table(
    "tallies",
    metadata,
    Column("hour", BigInteger, primary_key=True, autoincrement=False),
    Column("tenant_id", Uuid, primary_key=True),
    Column("entries", BigInteger, nullable=False),
)
