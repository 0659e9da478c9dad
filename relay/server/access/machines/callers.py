"""The kinds of caller that routes ask for. On a route that takes keys, a key stands for its machine."""

from dataclasses import replace
from typing import Annotated

from fastapi import Depends

from relay.server.access.key_credential import check_acts_as, key_of
from relay.server.access.machines import operations
from relay.server.access.machines.operations import Caller, Machine
from relay.server.access.tenants.callers import find_admin
from relay.server.access.tenants.operations import Admin
from relay.server.platform.http.call import Call
from relay.shared.errors import Code, Refusal


async def _known_machine(call: Call) -> Machine:
    machine = await call.read_together(operations.find_by_credentials, call.credential)
    if machine is None:
        raise operations.unknown_credential()
    call.worker.traffic.recognise(call.credential, machine.tenant_id)
    call.lane = machine.tenant_id
    operations.check_not_suspended(machine.suspended)
    return replace(machine, credential_hash=call.credential) if key_of(call.credential) else machine


def _check_own_session(call: Call) -> None:
    if key_of(call.credential) and (session_id := call.scope["path_params"].get("session_id")):
        check_acts_as(call.credential, session_id)


async def as_anyone(call: Call) -> Caller:
    return await find_admin(call, call.secret) or await _known_machine(call)


async def as_newcomer(call: Call) -> bytes:
    if await find_admin(call, call.secret):
        raise Refusal(Code.FORBIDDEN, "This needs a machine's credential, not an admin token.")
    return call.credential


async def as_machine(call: Call) -> Machine:
    await as_newcomer(call)
    _check_own_session(call)
    return await _known_machine(call)


async def as_credential(call: Call) -> bytes:
    if call.credential not in call.worker.traffic.lanes:
        await as_machine(call)
    _check_own_session(call)
    return call.credential


async def as_admin_or_credential(call: Call) -> Admin | bytes:
    return await find_admin(call, call.secret) or await as_credential(call)


AsAnyone = Annotated[Caller, Depends(as_anyone)]
AsMachine = Annotated[Machine, Depends(as_machine)]
# Any well-formed credential that is no admin token.
AsNewcomer = Annotated[bytes, Depends(as_newcomer)]
# The hash of what was once a machine's credential. The operation checks it, with the membership, in its own
# statement, which saves a round trip.
AsMember = Annotated[bytes, Depends(as_credential)]
AsAdminOrMember = Annotated[Admin | bytes, Depends(as_admin_or_credential)]
