"""Every feature's tables. Importing this completes the metadata."""

from relay.attachments import tables as attachments
from relay.audit import tables as audit
from relay.councils import tables as councils
from relay.db.tables import metadata
from relay.entries import tables as entries
from relay.hand_overs import tables as hand_overs
from relay.history import tables as history
from relay.invitations import tables as invitations
from relay.jobs import tables as jobs
from relay.machines import tables as machines
from relay.mcp import tables as mcp
from relay.outbox import tables as outbox
from relay.participants import tables as participants
from relay.presence import tables as presence
from relay.rooms import tables as rooms
from relay.rounds import tables as rounds
from relay.tenants import tables as tenants

__all__ = [
    "attachments",
    "audit",
    "councils",
    "entries",
    "hand_overs",
    "history",
    "invitations",
    "jobs",
    "machines",
    "mcp",
    "metadata",
    "outbox",
    "participants",
    "presence",
    "rooms",
    "rounds",
    "tenants",
]
