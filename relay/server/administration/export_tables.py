"""What becomes of each table in a tenant's export. A test fails for a table that is in neither list."""

# The `type` of the lines that hold it.
EXPORTED = {
    "tenants": "tenant",
    "admin_tokens": "token",
    "machines": "machine",
    "rooms": "room",
    "members": "member",
    "invitations": "invite",
    "redemptions": "invite",
    "keys": "key",
    "bonds": "session",
    "sessions": "session",
    "markers": "session",
    "marker_gaps": "session",
    "subscriptions": "subscription",
    "entries": "entry",
    "entry_events": "entry",
    "attachments": "entry",
    "attachment_chunks": "attachment_chunk",
    "deliveries": "delivery",
    "copies": "quotation",
    "pins": "pin",
    "rounds": "round",
    "revisions": "round",
    "seats": "round",
    "decisions": "decision",
    "councils": "council",
    "council_steps": "council",
    "corrections": "council",
    "tasks": "task",
    "audit_events": "audit",
}

# Why it is left out.
EXEMPT = {
    "threads": "It only counts entries, and each entry names its thread.",
    "tallies": "It only counts entries by the hour, and each entry has its time.",
    "changes": "It tells open pages what to read again, and is soon deleted.",
    "change_sets": "It says for a day who has changed files, and names none of them.",
    "changed_files": "It holds only hashes, whose key the relay does not have.",
    "happenings": "It is the queue of notices, and has only ids of exported entries.",
    "hand_overs": "It holds nothing but short-lived secrets.",
    "mcp_calls": "It lets a cancellation find its call, and is of use for minutes.",
    "jobs": "It is the relay's own unfinished work.",
    "timeline": "It describes the database server, and is no tenant's.",
    "alembic_version": "It describes the schema, and is no tenant's.",
}
