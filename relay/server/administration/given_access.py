"""Which of the things that came of a token or an invitation still give access."""

from typing import Any, cast

from relay.server.access.audit.origins import InRoom, Trail
from relay.server.access.tenants.operations import Admin
from relay.server.administration import listings
from relay.server.administration.schemas import GivenAccess, GivenRight, GivenRoom, MachineItem, Place
from relay.server.platform.db.sql import Db, Row, Sql

_MEMBERS = Sql("""
    SELECT room_id, room.name AS room_name, machine_id, machine.name, moderator,
        machine_id = owner_machine_id AS owns, machine.suspended_at IS NOT NULL AS suspended,
        machine.tenant_id <> room.tenant_id AS guest, room.tenant_id,
        ARRAY(
            SELECT json_build_array(session_id, title) FROM sessions
            WHERE room_id = member.room_id AND machine_id = member.machine_id AND person
        ) AS people,
        ARRAY(
            SELECT json_build_array(subscription_id, events) FROM subscriptions
            WHERE room_id = member.room_id AND machine_id = member.machine_id
        ) AS subscriptions,
        ARRAY(
            SELECT key_id FROM sessions JOIN keys USING (room_id, session_id)
            WHERE room_id = member.room_id AND machine_id = member.machine_id
        ) AS key_ids
    FROM members member JOIN rooms room USING (room_id) JOIN machines machine USING (machine_id)
    WHERE room_id = ANY (:room_ids) ORDER BY room.created_at, room_id, joined_at, machine_id
""")


def _place(member: Row) -> Place:
    return {
        "room_id": member["room_id"],
        "room_name": member["room_name"],
        "machine_id": member["machine_id"],
        "name": member["name"],
    }


def _is_touched(trail: Trail, room: InRoom) -> bool:
    held = (room.owner, room.admitted, room.used, room.moderators, room.people)
    return any(held) or not trail.machines.isdisjoint(room.everyone)


def _heir(trail: Trail, room: InRoom, members: list[Row]) -> Row | None:
    """Who would have the room back."""
    for member in members:
        if member["machine_id"] == room.rightful_owner and room.owner:
            unfit = member["suspended"] or member["guest"] or trail.has_let_in(room, member["machine_id"])
            return None if unfit else member
    return None


def _owned(trail: Trail, room: InRoom, owner: Row, heir: Row | None) -> GivenRoom:
    if heir is None:
        return cast(GivenRoom, {**_place(owner), "ending": "suspend"})
    stays = owner["machine_id"] not in room.used and not trail.has_let_in(room, owner["machine_id"])
    return {
        **_place(owner),
        "ending": "return" if stays else "return_and_remove",
        "heir_id": heir["machine_id"],
        "heir_name": heir["name"],
    }


def _rights(room: InRoom, member: Row) -> list[GivenRight]:
    rights: list[GivenRight] = []
    if member["moderator"] and not member["owns"] and member["machine_id"] in room.moderators:
        rights.append(cast(GivenRight, {**_place(member), "right": "moderator"}))
    for session_id, title in member["people"]:
        if session_id in room.people:
            rights.append({**_place(member), "right": "person", "session_id": session_id, "title": title})
    return rights


async def still_given(db: Db, admin: Admin, trail: Trail) -> GivenAccess:
    """Ending acts on this same list, so that what is offered is what is done."""
    given: GivenAccess = {
        "invites": [],
        "members": [],
        "rooms": [],
        "rights": [],
        "subscriptions": [],
        "keys": [],
    }
    by_room: dict[str, list[Row]] = {}
    touched = [room_id for room_id, room in trail.rooms.items() if _is_touched(trail, room)]
    for member in await _MEMBERS.rows(db, room_ids=touched):
        # Another tenant may since have taken a purged room's id.
        if admin.sees(member["tenant_id"]):
            by_room.setdefault(member["room_id"], []).append(member)
    subscription_ids: list[str] = []
    key_ids: list[str] = []
    for room_id, members in by_room.items():
        room = trail.rooms[room_id]
        heir = _heir(trail, room, members)
        for member in members:
            machine_id = member["machine_id"]
            # One that has moved to another tenant cannot be suspended from here.
            escaped = member["guest"] and machine_id in trail.machines
            came = escaped or machine_id in room.admitted or machine_id in room.used
            leaves = came and not member["owns"] and member is not heir
            if machine_id == room.owner and (heir or not member["suspended"]):
                given["rooms"].append(_owned(trail, room, member, heir))
            if leaves:
                given["members"].append({**_place(member), "moderator": member["moderator"]})
            else:
                given["rights"] += _rights(room, member)
            wholly = leaves or trail.has_let_in(room, machine_id)
            key_ids += member["key_ids"] if wholly else []
            promoted = machine_id == room.owner or machine_id in room.moderators
            subscription_ids += [
                each for each, events in member["subscriptions"] if wholly or (events and promoted)
            ]
    creators: list[MachineItem] = await listings.MACHINES.among(db, admin, trail.room_creators)
    given["rights"] += [
        {"right": "create_rooms", "machine_id": each["machine_id"], "name": each["name"]}
        for each in creators
        if each["can_create_rooms"]
    ]
    leaving = {(each["room_id"], each["machine_id"]) for each in given["members"]}

    def matters(invite: Any) -> bool:
        users = {(invite["room_id"], use["machine_id"]) for use in invite["used_by"] if use["removable"]}
        # A suspended machine's invitation admits again when that machine is resumed.
        return invite["state"] in ("open", "suspended") or not leaving.isdisjoint(users)

    given["invites"] = [*filter(matters, await listings.INVITES.among(db, admin, trail.invites))]
    given["subscriptions"] = await listings.SUBSCRIPTIONS.among(db, admin, subscription_ids)
    given["keys"] = await listings.KEYS.among(db, admin, key_ids)
    return given
