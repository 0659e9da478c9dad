from typing import Literal

from relay.server.platform.shapes import Answer, Id, Input, Name, Natural


class RoomCreation(Input):
    room_id: Id
    name: Name
    owner_machine_id: Id


class RoomAnswer(Answer):
    room_id: Id
    name: Name
    owner_machine_id: Id
    created_at: Natural


class Membership(Answer):
    machine_id: Id
    name: Name
    role: Literal["owner", "member"]
    joined_at: Natural
