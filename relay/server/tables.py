"""Every feature's tables. Importing this completes the metadata."""

from relay.server.access.audit import tables as audit
from relay.server.access.invitations import tables as invitations
from relay.server.access.keys import tables as keys
from relay.server.access.machines import tables as machines
from relay.server.access.presence import tables as presence
from relay.server.access.rooms import tables as rooms
from relay.server.access.tenants import tables as tenants
from relay.server.mcp import tables as mcp
from relay.server.messages.attachments import tables as attachments
from relay.server.messages.entries import tables as entries
from relay.server.messages.history import tables as history
from relay.server.messages.outbox import tables as outbox
from relay.server.participants import tables as participants
from relay.server.platform.db.tables import metadata
from relay.server.platform.jobs import tables as jobs
from relay.server.work.councils import tables as councils
from relay.server.work.overlaps import tables as overlaps
from relay.server.work.pins import tables as pins
from relay.server.work.rounds import tables as rounds
from relay.server.work.tasks import tables as tasks

__all__ = [
    "attachments",
    "audit",
    "councils",
    "entries",
    "history",
    "invitations",
    "jobs",
    "keys",
    "machines",
    "mcp",
    "metadata",
    "outbox",
    "overlaps",
    "participants",
    "pins",
    "presence",
    "rooms",
    "rounds",
    "tasks",
    "tenants",
]
