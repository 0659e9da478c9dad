"""Publishing one entry, once, whatever happens to the connection."""

import hashlib
import json
from typing import Any
from uuid import uuid4

from relay.cli.client import Refused, Unreachable
from relay.cli.output import counted
from relay.cli.participant import unread
from relay.cli.participant.retrying import is_passing
from relay.cli.participant.session import Participant
from relay.errors import CommandError

PATIENCE_SECONDS = 15


def send(me: Participant, publication: dict[str, Any], *, guarded: bool = False) -> Any:
    """Fields that are None are left out. If `guarded`, it is refused while its thread or room has unread."""
    publication = {key: value for key, value in publication.items() if value is not None}
    digest = hashlib.sha256(json.dumps(publication, sort_keys=True).encode()).hexdigest()
    thread_id = publication.get("thread_id")
    headers = {"Relay-After": str(_read_through(me, thread_id))} if guarded else {}
    key = me.saved.unconfirmed.get(digest) or str(uuid4())
    body = {"session_id": me.session_id, "publication": publication | {"idempotency_key": key}}
    try:
        entry = me.call("POST", f"{me.path}/entries", body, headers=headers)
    except (Refused, Unreachable) as error:
        if is_passing(error):
            with me.changing() as saved:
                saved.unconfirmed[digest] = key
            error.add_note("It may have been posted. Run the same command again: it is stored only once.")
        elif guarded and isinstance(error, Refused) and error.code == "conflict":
            _read_through(me, thread_id)  # Someone wrote just now.
        raise
    if digest in me.saved.unconfirmed:
        with me.changing() as saved:
            saved.unconfirmed.pop(digest, None)
    return entry


def _read_through(me: Participant, thread_id: int | None) -> int:
    found = unread.find(me, unread.PAGE, thread_id)
    if found.entries:
        count = ("over " if found.has_more else "") + counted(len(found.entries), "unread message")
        place, reading = (
            ("this thread", f"read --thread {thread_id}") if thread_id else (me.room.name, "read")
        )
        raise CommandError(
            f"Not posted: {place} has {count}. Run {me.command(reading)} and post again, or add --force."
        )
    if thread_id is None:
        unread.mark(me, [], through=found.through)
    return found.through
