from typing import Annotated

from fastapi import Query

from relay.server.access.machines.callers import AsAnyone, AsMember
from relay.server.access.presence import listen
from relay.server.platform.http.answers import Markdown
from relay.server.platform.http.call import Call
from relay.server.platform.http.hold import PREFER, preferred_wait
from relay.server.platform.http.router import Router
from relay.server.platform.shapes import Digits, EntryId, Id
from relay.server.work.rounds import brief, convene, decision_log, skips, view
from relay.server.work.rounds.schemas import (
    ApprovalQuery,
    Deciding,
    Revisit,
    Round,
    RoundOpening,
    RoundPage,
    RoundQuery,
    RoundsQuery,
    Skip,
)

route = Router("/relay/v1/rooms/{room_id}", "Rounds")

RoundId = Digits[EntryId]


@route("POST", "/rounds", errors=[404, 409])
async def open_round(call: Call, credential: AsMember, room_id: Id, body: RoundOpening) -> Round:
    """Ask several sessions one question. The convener is pinged once, when the round closes."""
    return await call.write(convene.open_round, credential, room_id, body)


@route("GET", "/rounds")
async def list_rounds(
    call: Call, credential: AsMember, room_id: Id, query: Annotated[RoundsQuery, Query()]
) -> RoundPage:
    """The room's rounds, newest first."""
    return await call.read(view.page, credential, room_id, query)


@route("GET", "/rounds/{round_id}", errors=[404], headers=[PREFER])
async def read_round(
    call: Call, credential: AsMember, room_id: Id, round_id: RoundId, query: Annotated[RoundQuery, Query()]
) -> Round:
    """A round, with each member's state. `Prefer: wait` holds the answer while it is open."""
    return await listen.as_convener(
        preferred_wait(call),
        call,
        room_id,
        lambda: call.read(view.get_for, credential, room_id, round_id),
        view.is_at_rest if query.until == "ended" else lambda round: round["state"] == "closed",
        lambda: call.read(view.glance, credential, room_id, round_id),
    )


@route("POST", "/rounds/{round_id}/skip", errors=[404])
async def skip_member(call: Call, caller: AsAnyone, room_id: Id, round_id: RoundId, body: Skip) -> Round:
    """Stop waiting for a member. For the convener's machine or a moderator. Safe to repeat."""
    return await call.write(skips.skip, caller, room_id, round_id, body.member)


@route("POST", "/rounds/{round_id}/cancel", errors=[404, 409])
async def cancel_round(call: Call, caller: AsAnyone, room_id: Id, round_id: RoundId) -> Round:
    """Skip all who still owe an answer, and drop a revisit that awaits approval. As `skip` is, it is for the
    convener's machine or a moderator, and safe to repeat.
    """
    return await call.write(skips.cancel, caller, room_id, round_id)


@route("POST", "/rounds/{round_id}/revisit", errors=[404, 409])
async def revisit_round(
    call: Call, credential: AsMember, room_id: Id, round_id: RoundId, body: Revisit
) -> Round:
    """Ask a closed round again, or ask the moderators to allow that. For the convener."""
    return await call.write(convene.revisit, credential, room_id, round_id, body)


@route("POST", "/rounds/{round_id}/approve", errors=[404, 409])
async def approve_revisit(
    call: Call, caller: AsAnyone, room_id: Id, round_id: RoundId, query: Annotated[ApprovalQuery, Query()]
) -> Round:
    """Allow the revisit that awaits approval, which opens the next revision. For moderators."""
    return await call.write(convene.judge, caller, room_id, round_id, True, query.request_entry_id)


@route("POST", "/rounds/{round_id}/refuse", errors=[404, 409])
async def refuse_revisit(
    call: Call, caller: AsAnyone, room_id: Id, round_id: RoundId, query: Annotated[ApprovalQuery, Query()]
) -> Round:
    """Refuse the revisit that awaits approval. The round stays closed. For moderators."""
    return await call.write(convene.judge, caller, room_id, round_id, False, query.request_entry_id)


@route("POST", "/rounds/{round_id}/decision", errors=[404, 409])
async def record_decision(
    call: Call, credential: AsMember, room_id: Id, round_id: RoundId, body: Deciding
) -> Round:
    """Record a decision on a closed round, with its dissent. A later one supersedes it. For the convener, or
    for a moderator when the convener is gone.
    """
    return await call.write(decision_log.decide, credential, room_id, round_id, body)


@route("GET", "/rounds/{round_id}/brief", errors=[404], response_class=Markdown)
async def read_brief(call: Call, credential: AsMember, room_id: Id, round_id: RoundId) -> Markdown:
    """The round as Markdown: question, coverage, answers by revision, decision."""
    return Markdown(brief.parts(call, room_id, await call.read(view.get_for, credential, room_id, round_id)))
