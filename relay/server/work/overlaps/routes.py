from functools import partial
from typing import Annotated

from fastapi import Query

from relay.server.access.machines.callers import AsMember
from relay.server.platform.http.call import Call
from relay.server.platform.http.hold import PREFER, held
from relay.server.platform.http.router import Router
from relay.server.platform.shapes import OK, Id, Ok
from relay.server.work.overlaps import compare, report
from relay.server.work.overlaps.schemas import ChangeReport, Overlap, OverlapNews, OverlapsQuery

route = Router("/relay/v1/rooms/{room_id}", "Participants")

_OWN = "/participants/{session_id}"


@route("POST", f"{_OWN}/changed-files", routine=True)
async def report_changed_files(
    call: Call, credential: AsMember, room_id: Id, session_id: Id, body: ChangeReport
) -> Ok:
    """Say which files you have changed in one checkout, as keyed hashes. Safe to repeat.

    They are remembered for a day after the last report. A machine's 64 latest reports in a room are kept.
    """
    await call.write(report.store, credential, room_id, session_id, body)
    return OK


@route("GET", f"{_OWN}/overlaps", headers=[PREFER])
async def read_own_overlaps(
    call: Call, credential: AsMember, room_id: Id, session_id: Id, query: Annotated[OverlapsQuery, Query()]
) -> OverlapNews:
    """Who else has changed the files that you reported.

    `Prefer: wait` holds the answer until it differs from `known`.
    """
    read = partial(call.read, compare.news, credential, room_id, session_id, query.checkout)
    return await held(call, room_id, report.TOPIC, read, lambda each: each["tag"] != query.known)


@route("GET", "/overlaps")
async def list_overlaps(call: Call, credential: AsMember, room_id: Id) -> list[Overlap]:
    """Up to 100 pairs who have changed the same files, those with the most first."""
    return await call.read(compare.in_room, credential, room_id)
