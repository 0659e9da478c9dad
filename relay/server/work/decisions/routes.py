from typing import Annotated

from fastapi import Query

from relay.server.access.machines.callers import AsMember
from relay.server.messages.history.search_queue import search_turn
from relay.server.platform.http.call import Call
from relay.server.platform.http.router import Router
from relay.server.platform.shapes import Digits, EntryId, Id
from relay.server.work.councils.schemas import CouncilView
from relay.server.work.decisions import council_decision, listing, thread_decision
from relay.server.work.rounds.schemas import Deciding, Decision, DecisionPage, DecisionsQuery

route = Router("/relay/v1/rooms/{room_id}", "Rounds")


@route("GET", "/decisions")
async def list_decisions(
    call: Call, credential: AsMember, room_id: Id, query: Annotated[DecisionsQuery, Query()]
) -> DecisionPage:
    """The room's decisions, newest first, or those that match `q`.

    A council's recommendation is among them as `advice`, until somebody decides on that council.
    """
    async with search_turn(call):
        return await call.read(listing.page, credential, room_id, query)


@route("POST", "/councils/{council_id}/decision", errors=[404, 409], tag="Councils")
async def decide_council(
    call: Call, credential: AsMember, room_id: Id, council_id: Digits[EntryId], body: Deciding
) -> CouncilView:
    """Record a decision on a council that has ended, as on a round."""
    return await call.write(council_decision.decide, credential, room_id, council_id, body)


@route("POST", "/threads/{entry_id}/decision", errors=[404, 409])
async def decide_thread(
    call: Call, credential: AsMember, room_id: Id, entry_id: Digits[EntryId], body: Deciding
) -> Decision:
    """Record a decision on an entry's thread, as whoever began it, a person or a moderator.

    A round or a council keeps its own rules of who may decide it, and when.
    """
    return await call.write(thread_decision.decide, credential, room_id, entry_id, body)
