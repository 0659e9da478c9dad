"""Moderating by name. Each name is resolved under the lock that the change is made under."""

from relay.server.access.machines.operations import Caller
from relay.server.access.presence import roster
from relay.server.access.presence.schemas import Participant
from relay.server.access.rooms import operations as rooms
from relay.server.participants.directory import directory, machine_names
from relay.server.participants.resolve_names import Candidate, Directory
from relay.server.participants.schemas import Appointment, PolicyAmendment
from relay.server.platform.db.sql import Db
from relay.server.platform.shapes import parse
from relay.server.work.moderation import policy, roles
from relay.server.work.moderation.schemas import ModeratedRoom, PolicyChange
from relay.server.work.rounds import skips
from relay.server.work.rounds import view as rounds
from relay.server.work.rounds.schemas import Round


async def amend_policy(db: Db, caller: Caller, room_id: str, amendment: PolicyAmendment) -> ModeratedRoom:
    room = await rooms.lock_as_moderator(db, caller, room_id)
    current = await roles.describe(db, room_id)
    mode = amendment.mode or ("directed" if amendment.director else current["mode"])
    director = current.get("director") if mode == "directed" else None
    if amendment.director:
        director = (await directory(room)).one(amendment.director).session_id
    budget = (
        amendment.ping_budget if "ping_budget" in amendment.model_fields_set else current.get("ping_budget")
    )
    wanted = {"mode": mode, "director": director, "ping_budget": budget}
    whole = parse(PolicyChange, {name: value for name, value in wanted.items() if value}, "policy")
    return await policy.change_in(room, caller, whole)


async def mark_person(db: Db, caller: Caller, room_id: str, request: Appointment) -> Participant:
    room = await rooms.lock_as_moderator(db, caller, room_id)
    session_id = (await directory(room)).one(request.name).session_id
    await roles.set_person(db, caller, room_id, session_id, not request.remove)
    return await roster.participant(room, session_id)


async def appoint_moderator(db: Db, caller: Caller, room_id: str, request: Appointment) -> ModeratedRoom:
    room = await rooms.lock_as_owner(db, caller, room_id)
    machine_id = (await directory(room)).machine(request.name, await machine_names(room))
    return await roles.set_moderator(db, caller, room_id, machine_id, not request.remove)


async def skip(db: Db, caller: Caller, room_id: str, round_id: int, name: str) -> Round:
    await rooms.lock_for(db, caller, room_id)
    # The round's own list still names a member that has left the room.
    seats = (await rounds.get(db, room_id, round_id))["members"]
    members = Directory(Candidate(each["session_id"], each["title"], each["machine_name"]) for each in seats)
    return await skips.skip(db, caller, room_id, round_id, members.one(name).session_id)
