"""No longer waiting: for one member of a round, or for all of them."""

from collections.abc import Sequence

from relay.server.access.machines.operations import Caller, Machine
from relay.server.access.rooms import operations as rooms
from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.entries import deliveries
from relay.server.messages.entries.schemas import EntryEvent
from relay.server.messages.entries.store import announce
from relay.server.messages.entries.text import quoted_title
from relay.server.platform.db.sql import Db, Sql
from relay.server.work.rounds import close, convene, prose, rules, view
from relay.server.work.rounds.schemas import Round
from relay.shared.errors import Code, Refusal

_SKIP = Sql("""
    UPDATE seats SET skipped = true
    WHERE round_id = :round_id AND revision = :revision AND session_id = ANY (:session_ids)
""")


async def check_steers(room: LockedRoom, caller: Caller, machine_id: str, session_id: str, deed: str) -> None:
    """The ids are the convener's."""
    convenes = isinstance(caller, Machine) and caller.speaks_for(machine_id, session_id)
    if not (convenes or await rooms.moderates(room.db, caller, room)):
        raise Refusal(Code.FORBIDDEN, f"Only its convener or a moderator may {deed}.")


def canceller(caller: Caller) -> str:
    return f"the machine {quoted_title(caller.name)}" if isinstance(caller, Machine) else "an admin"


async def skip(db: Db, caller: Caller, room_id: str, round_id: int, session_id: str) -> Round:
    """Skipping one who no longer owes an answer changes nothing, so a skip may race and be repeated."""
    room = await rooms.lock_for(db, caller, room_id)
    round = await view.get(db, room_id, round_id)
    await check_steers(
        room, caller, round["convener_machine_id"], round["convener_session_id"], "skip a member of a round"
    )
    if all(seat["session_id"] != session_id for seat in round["members"]):
        raise Refusal(Code.INVALID_RECIPIENT, "That session is not a member of this round.")
    return await _skip(room, round, [session_id]) if rules.is_owed_by(round, session_id) else round


async def cancel(db: Db, caller: Caller, room_id: str, round_id: int) -> Round:
    """The answers that were given are kept, and unsealed. A repeat changes nothing."""
    room = await rooms.lock_for(db, caller, room_id)
    round = await view.get(db, room_id, round_id)
    await check_steers(
        room, caller, round["convener_machine_id"], round["convener_session_id"], "cancel a round"
    )
    if council_id := round.get("council_id"):
        raise Refusal(Code.CONFLICT, f"This round is a step of council {council_id}. Cancel the council.")
    owing = [seat["session_id"] for seat in round["members"] if rules.owes_answer(seat)]
    if not (owing or "request_entry_id" in round):
        return round
    event: EntryEvent = {"type": "round.cancelled", "revision": round["revision"]}
    await announce(room, prose.cancelled(round_id, canceller(caller)), event, thread_id=round_id)
    await convene.drop_request(room, round_id)
    return await _skip(room, round, owing)


async def _skip(room: LockedRoom, round: Round, session_ids: Sequence[str]) -> Round:
    await _SKIP.run(room.db, **close.key(round), session_ids=session_ids)
    await deliveries.interrupt(room, round["entry_id"], session_ids)
    return await close.settle(room, round["round_id"])
