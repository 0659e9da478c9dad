from sqlalchemy import ARRAY, BigInteger, Column, Index, LargeBinary, Table, Uuid

from relay.server.platform.db.tables import created, metadata

# Where a call and its cancellation meet, whichever workers they reach. A row is of use for minutes.
mcp_calls = Table(
    "mcp_calls",
    metadata,
    Column("call_key", LargeBinary, primary_key=True),
    Column("cancelled_at", BigInteger),
    # What it marked as read, and for whom.
    Column("room_id", Uuid),
    Column("session_id", Uuid),
    Column("entry_ids", ARRAY(BigInteger)),
    created("touched_at"),
    Index("mcp_calls_to_expire", "touched_at"),
)
