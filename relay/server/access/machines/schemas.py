from relay.server.platform.shapes import Answer, Id, Input, Name, Natural, Secret


class MachineRegistration(Input):
    machine_id: Id
    name: Name
    credential: Secret
    can_create_rooms: bool = False


class MachineUpdate(Input):
    can_create_rooms: bool


class MachineRename(Input):
    name: Name


class MachineAnswer(Answer):
    machine_id: Id
    name: Name
    can_create_rooms: bool
    created_at: Natural


class MachineDeleted(Answer):
    machine_id: Id
    deleted_rooms: Natural
    retained_history: bool
