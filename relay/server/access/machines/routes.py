from relay.server.access.machines import operations
from relay.server.access.machines.callers import AsMachine
from relay.server.access.machines.schemas import MachineAnswer, MachineRename, MachineUpdate
from relay.server.access.tenants.callers import AsAdmin
from relay.server.platform.http.call import Call
from relay.server.platform.http.router import Router
from relay.server.platform.shapes import Id

route = Router("/v1/rooms", "Machines")


@route("GET", "/machine")
async def get_machine(call: Call, machine: AsMachine) -> MachineAnswer:
    """The calling machine."""
    return machine.answer()


@route("PATCH", "/machine")
async def rename_machine(call: Call, machine: AsMachine, body: MachineRename) -> MachineAnswer:
    """Rename the calling machine."""
    return (await call.write(operations.rename, machine, body.name)).answer()


@route("PATCH", "/machines/{machine_id}", errors=[404])
async def update_machine(call: Call, admin: AsAdmin, machine_id: Id, body: MachineUpdate) -> MachineAnswer:
    """Let a machine create rooms, or stop it. For admins."""
    return (await call.write(operations.permit, admin, machine_id, body.can_create_rooms)).answer()
