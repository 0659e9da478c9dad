"""A session's claim is kept while its machine is a member, and afterwards only while something needs it."""

from tests.support.api import refused
from tests.support.builders import Session
from tests.support.jobs import after_jobs

MONTH = 31 * 86_400


def test_a_departed_machines_claims_go_unless_the_log_or_a_recent_marker_needs_them(relay, room, clock):
    def claimed():
        rows = relay.database.rows("SELECT session_id::text FROM bonds WHERE room_id = $1", room.id)
        return {row["session_id"] for row in rows}

    leaver, stayer = room.admit(), room.admit()
    dropped = room.session(stayer)
    dropped.drop()
    wrote, pinged, silent = (Session(room, leaver) for _ in range(3))
    room.present(leaver, [wrote, pinged, silent])
    reader = room.standing("reader", leaver)
    wrote.ask(pinged)
    room.remove(leaver)
    kept = {dropped.id, wrote.id, pinged.id}
    after_jobs(relay, lambda: claimed() == kept | {reader.id})
    clock.advance(MONTH)
    after_jobs(relay, lambda: claimed() == kept)
    with refused(409, "conflict"):
        room.session(id=dropped.id)
    assert leaver.delete(leaver.path)["retained_history"]
