"""Every kind of job, and how work that no request asked for is found."""

from collections.abc import Coroutine

from relay.server.access.invitations import operations as invitations
from relay.server.access.keys import old_hand_overs
from relay.server.access.presence import release_claims
from relay.server.administration import old_claims, purge_room, retention
from relay.server.messages.attachments import claims as attachments
from relay.server.messages.entries import changes, phrase_index, search_index
from relay.server.messages.history import hourly_counts
from relay.server.messages.outbox import unsubscribe
from relay.server.participants import presence, tidy_marker
from relay.server.participants.keys import revoke as keys
from relay.server.platform.db import disk
from relay.server.platform.db.pool import Database
from relay.server.platform.jobs.queue import Kind, Piece
from relay.server.platform.jobs.runner import Runner, keep_finding
from relay.server.work.councils import advance as councils
from relay.server.work.overlaps import report as overlaps
from relay.server.work.rounds import close
from relay.server.work.tasks import watch

PIECES: dict[Kind, Piece] = {
    Kind.CLOSE_ROUND: close.close_round,
    Kind.ADVANCE_COUNCIL: councils.advance_council,
    Kind.WATCH_TASKS: watch.watch_tasks,
    Kind.ABANDON_DELIVERIES: presence.abandon_more,
    Kind.RELEASE_CLAIMS: release_claims.release_more,
    Kind.FORGET_CLAIMS: old_claims.forget_more,
    Kind.INDEX_WORDS: search_index.index_more,
    Kind.REINDEX_ROOM: search_index.reindex_more,
    Kind.PAIR_WORDS: phrase_index.pair_more,
    Kind.TIDY_MARKER: tidy_marker.tidy_more,
    Kind.PURGE_ROOM: purge_room.purge_room,
    Kind.APPLY_RETENTION: retention.apply_retention,
    Kind.SWEEP_ATTACHMENTS: attachments.sweep,
    Kind.ERASE_INVITATIONS: invitations.erase_expired,
    Kind.EXPIRE_KEYS: keys.expire,
    Kind.ERASE_HAND_OVERS: old_hand_overs.erase_expired,
    Kind.FORGET_CHANGES: changes.forget_old_changes,
    Kind.FORGET_CHANGED_FILES: overlaps.forget_expired,
    Kind.TALLY_ENTRIES: hourly_counts.tally_entries,
    Kind.DROP_HAPPENINGS: unsubscribe.drop_happenings,
}

# Each with the seconds between two looks.
FINDERS = {
    close.FIND_DUE: 0.5,
    councils.FIND_DUE: 1,
    purge_room.FIND_DELETED: 1,
    invitations.FIND_EXPIRED: 2,
    search_index.FIND_BEHIND: 2,
    attachments.FIND_DUE: 2,
    watch.FIND_DUE: 2,
    retention.FIND_DUE: 5,
    keys.FIND_EXPIRED: 5,
    old_claims.FIND_DUE: 5,
    old_hand_overs.FIND_EXPIRED: 30,
    changes.FIND_OLD: 30,
    overlaps.FIND_EXPIRED: 30,
    hourly_counts.FIND_UNTALLIED: 30,
}


def loops(database: Database) -> list[Coroutine[None, None, None]]:
    finding = (keep_finding(database, finder, interval) for finder, interval in FINDERS.items())
    return [Runner(database, PIECES).run(), disk.let_go_of_old_logs(database.reconnect), *finding]
