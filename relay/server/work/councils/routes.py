from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import Query

from relay.server.access.machines.callers import AsAnyone, AsMember
from relay.server.access.presence import listen
from relay.server.platform.db.sql import Db
from relay.server.platform.http.answers import Markdown
from relay.server.platform.http.call import Call
from relay.server.platform.http.hold import PREFER, preferred_wait
from relay.server.platform.http.router import Router
from relay.server.platform.shapes import Digits, EntryId, Id
from relay.server.work.councils import controls, follow, view
from relay.server.work.councils.brief import Brief
from relay.server.work.councils.schemas import BriefQuery, CouncilPage, CouncilQuery, CouncilView
from relay.server.work.rounds.schemas import RoundsQuery

route = Router("/relay/v1/rooms/{room_id}/councils", "Councils")

CouncilId = Digits[EntryId]


async def _whole(text: str) -> AsyncIterator[str]:
    yield text


@route("GET", "")
async def list_councils(
    call: Call, credential: AsMember, room_id: Id, query: Annotated[RoundsQuery, Query()]
) -> CouncilPage:
    """The room's councils, newest first."""
    return await call.read(view.page, credential, room_id, query)


@route("GET", "/{council_id}", errors=[404], headers=[PREFER])
async def read_council(
    call: Call,
    credential: AsMember,
    room_id: Id,
    council_id: CouncilId,
    query: Annotated[CouncilQuery, Query()],
) -> CouncilView:
    """A council, with its steps and what it waits for. `Prefer: wait` holds the answer while it runs."""
    return await listen.as_convener(
        preferred_wait(call),
        call,
        room_id,
        lambda: call.read(view.view_for, credential, room_id, council_id),
        lambda council: council["state"] == "ended" or query.progress not in (None, council.get("progress")),
        (lambda: call.read(view.glance, credential, room_id, council_id)) if query.progress is None else None,
    )


@route("GET", "/{council_id}/brief", errors=[404, 409], response_class=Markdown)
async def read_council_brief(
    call: Call,
    credential: AsMember,
    room_id: Id,
    council_id: CouncilId,
    query: Annotated[BriefQuery, Query()],
) -> Markdown:
    """The council as Markdown: outcome, question, coverage, recommendation, dissent, path and answers."""
    if query.part:
        return Markdown(_whole(await call.read(follow.advice, credential, room_id, council_id)))
    return Markdown(Brief(call, await call.read(view.get_for, credential, room_id, council_id)).parts())


@route("POST", "/{council_id}/cancel", errors=[404])
async def cancel_council(call: Call, caller: AsAnyone, room_id: Id, council_id: CouncilId) -> CouncilView:
    """End a council now, as `blocked`. For the convener's machine or a moderator. Safe to repeat."""

    async def cancel(db: Db) -> CouncilView:
        return await view.view(db, await controls.cancel(db, caller, room_id, council_id))

    return await call.write(cancel)
