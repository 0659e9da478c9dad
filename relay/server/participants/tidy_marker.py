"""Marking what never needed reading: a name's own entries, its delivered pings, and councils' steps.

No client marks those, and the marker cannot pass them while something older is unread. So every count would
walk them again. A job takes the long runs out of the marker's gaps, which changes nothing that is unread.
"""

from itertools import groupby
from operator import itemgetter

from relay.server.access.rooms import operations as rooms
from relay.server.participants import read_marker
from relay.server.participants.read_marker import CURRENT, LONG_RUN, MARKER, unmarked_entries
from relay.server.platform.db.sql import Db, Sql
from relay.server.platform.jobs.queue import Job

_ENTRIES = 2000

_NEXT = Sql(f"""
    SELECT {CURRENT}, (
        SELECT json_agg(json_build_array(entry_id, is_unread))
        FROM ({unmarked_entries(_ENTRIES, after="CAST(:after AS bigint)")}) walked
    ) AS walked
    FROM bonds session {MARKER}
    WHERE session.room_id = :room_id AND session.session_id = :session_id AND NOT session.released
""")


async def tidy_more(db: Db, job: Job) -> bool:
    room_id, session_id = job.subject.split()
    room = await rooms.lock(db, room_id)
    current = await _NEXT.row(db, room_id=room_id, session_id=session_id, after=job.position)
    if not room or room.deleted or not current:
        return False
    walked = current["walked"] or []
    runs = [[*run] for is_unread, run in groupby(walked, itemgetter(1)) if not is_unread]
    passed = [entry_id for run in runs if len(run) >= LONG_RUN for entry_id, _ in run]
    await read_marker.mark(room, session_id, current, passed, current["position"])
    if len(walked) < _ENTRIES:
        await read_marker.advance(room, session_id)
        return False
    job.position = walked[-1][0]
    return True
