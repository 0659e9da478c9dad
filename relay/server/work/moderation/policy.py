"""Setting a room's policy. `relay.server.messages.entries.rules` applies it to each post."""

from collections.abc import Collection

from relay.server.access.audit.operations import Action, record
from relay.server.access.machines.operations import Caller
from relay.server.access.rooms import operations as rooms
from relay.server.access.rooms.lock import LockedRoom
from relay.server.messages.entries import changes
from relay.server.messages.entries.events import Marked, addressable
from relay.server.messages.entries.schemas import EntryEvent
from relay.server.messages.entries.store import announce
from relay.server.platform.db.sql import Db, Sql
from relay.server.work.moderation.roles import describe
from relay.server.work.moderation.schemas import ModeratedRoom, PolicyChange
from relay.shared.errors import Code, Refusal

_SET = Sql("""
    UPDATE rooms SET mode = :mode, director = :director, ping_budget = :ping_budget
    WHERE room_id = :room_id
        AND (mode, director, ping_budget) IS DISTINCT FROM (:mode, :director, :ping_budget)
""")
_TITLE = Sql("SELECT title FROM sessions WHERE room_id = :room_id AND session_id = :session_id")
_LOSE_DIRECTOR = Sql("""
    UPDATE rooms SET mode = 'open', director = NULL WHERE room_id = :room_id AND director = ANY (:session_ids)
""")

_OPEN = "A post pings only whom it names."
_DIRECTED = (
    ". A post that addresses nobody and answers nothing pings the director, or from the director, every "
    "agent. Others may address only the director or a person. Replies always work."
)


def _rule(policy: PolicyChange, title: str) -> Marked | str:
    """A gateway's agent sees only an error's code, so this is where it can learn the rule."""
    if policy.director:
        return "The director is " + addressable(title, policy.director) + _DIRECTED
    if policy.mode == "roundtable":
        return "A post that addresses nobody and answers nothing pings every other agent."
    return _OPEN


async def _announce(room: LockedRoom, policy: PolicyChange, title: str) -> None:
    text = Marked(f"The room's policy is now {policy.mode}.\n\n") + _rule(policy, title)
    event: EntryEvent = {"type": "policy.changed", "mode": policy.mode}
    if policy.director:
        event["session_id"] = policy.director
    if policy.ping_budget:
        event["ping_budget"] = policy.ping_budget
        pings = f"{policy.ping_budget} ping{'s' * (policy.ping_budget > 1)}"
        text += f" The room pauses if a thread passes {pings} in ten minutes with no word from a person."
    await announce(room, text, event)


async def change(db: Db, caller: Caller, room_id: str, policy: PolicyChange) -> ModeratedRoom:
    return await change_in(await rooms.lock_as_moderator(db, caller, room_id), caller, policy)


async def change_in(room: LockedRoom, caller: Caller, policy: PolicyChange) -> ModeratedRoom:
    """For a caller that moderates the room, as `lock_as_moderator` checks."""
    title = await _TITLE.value(room.db, room_id=room.room_id, session_id=policy.director)
    if policy.director and title is None:
        raise Refusal(Code.INVALID_RECIPIENT, "director must be a session in this room.")
    if await _SET.run(room.db, room_id=room.room_id, **vars(policy)):
        await _announce(room, policy, title or "")
        await changes.record(room, "room")
        settings = policy.model_dump(exclude_none=True)
        await record(room.db, caller, Action.ROOM_POLICY, room.tenant_id, room_id=room.room_id, **settings)
    return await describe(room.db, room.room_id)


async def open_if_director_left(room: LockedRoom, session_ids: Collection[str]) -> None:
    if await _LOSE_DIRECTOR.run(room.db, room_id=room.room_id, session_ids=list(session_ids)):
        text = f"The director has left, so the room's policy is now open.\n\n{_OPEN}"
        await announce(room, text, {"type": "policy.changed", "mode": "open"})
        await changes.record(room, "room")
