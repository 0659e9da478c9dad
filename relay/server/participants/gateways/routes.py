"""The protocol's operations that span features."""

from relay.server.access.machines.callers import AsAnyone, AsMember
from relay.server.access.machines.schemas import MachineAnswer, MachineDeleted, MachineRegistration
from relay.server.access.presence import heartbeats
from relay.server.access.presence.schemas import Lease, Presence
from relay.server.access.tenants.callers import AsAdmin, find_admin
from relay.server.access.tenants.operations import DEFAULT_TENANT
from relay.server.messages.entries.schemas import Entry, Publish, Receipts, Wake
from relay.server.participants import presence
from relay.server.participants.gateways import machines, membership, publish_batch
from relay.server.participants.publish import acknowledge
from relay.server.platform.http.call import Call
from relay.server.platform.http.router import Router
from relay.server.platform.shapes import OK, Id, Ok
from relay.shared.errors import Code, Refusal

route = Router("/v1/rooms", "Rooms")

_TRIES_WITHOUT_WAITING = 2
_RELAY_AFTER = {
    "name": "Relay-After",
    "in": "header",
    "description": "An entry id. 409 if another session has since written in the thread, or else the room.",
    "schema": {"type": "string", "pattern": "^[0-9]+$"},
}


async def _post(call: Call, post: publish_batch.Posted) -> Entry:
    entry, weight = None, post.weight
    # A room that was locked is most often free again by the next batch. If not, the post queues for it.
    for _ in range(_TRIES_WITHOUT_WAITING):
        if entry is None and not call.worker.database.is_contended(post.room_id):
            entry = await call.write_together(
                publish_batch.in_free_rooms, post, weight=weight, across=publish_batch.across_tenants
            )
    while entry is None:
        entry = await call.write_together(publish_batch.in_one_room, post, weight=weight, lock=post.room_id)
    return entry


@route("POST", "/{room_id}/presence", errors=[409], routine=True, tag="Presence")
async def show_presence(call: Call, credential: AsMember, room_id: Id, body: Presence) -> Lease:
    """Replace the calling machine's sessions in the room, and lease them.

    An id that is listed twice is 400. ★ Control characters in a title are stored as spaces.

    An id that another machine has shown is 409 `conflict`. ★ That holds only in this room and while that
    machine is a member, so a gateway with a new machine id can bring its sessions along.
    """
    beat = heartbeats.Heartbeat(credential, room_id, body.sessions)
    heard = await call.write_statement_together(
        heartbeats.Renewal(body.lease_seconds), beat, weight=beat.weight
    )
    if heard.expires_at:
        return {"expires_at": heard.expires_at}
    claims = call.worker.traffic.claims
    return await call.write(
        presence.show_presence, beat, body.lease_seconds, claims, unchanged=heard.unchanged
    )


@route("POST", "/{room_id}/entries", errors=[404, 409], routine=True, tag="Entries", headers=[_RELAY_AFTER])
async def publish(call: Call, credential: AsMember, room_id: Id, body: Publish) -> Entry:
    """Append an entry. It is committed before the answer is sent. Retry with the same `idempotency_key`.

    The checks run in this order, and the first failure is the answer:

    1. The session is the caller's, with a live lease (403).
    2. It is `running` or `queued` (409 `inactive_session`).
    3. `group_id`, if given, is the room's id (403).
    4. Content, title and key follow the text rules (400 `invalid_request`).
    5. Each ping target is `UUID` or `vis_session_id#UUID` (400 `invalid_recipient`).
    6. The session has not used the key in this room for another request (409 `conflict`).
    7. `thread_id` is the first entry of a thread in this room (400 `invalid_thread`).
    8. `reply_to` is an entry in this room (404).
    9. That entry pinged this session and is no reply. The answer has no `reply_required`, no other thread,
       and no ping but the requester (400 `invalid_reply`).
    10. Recipients are known, at most 256, and not the author. `reply_required` has at least one (400
        `invalid_recipient`).
    """
    after = call.number_header("Relay-After")
    return await _post(
        call, publish_batch.Posted(credential, room_id, body.session_id, body.publication, after)
    )


@route("POST", "/{room_id}/wake", errors=[409], tag="Entries")
async def wake(call: Call, credential: AsMember, room_id: Id, body: Wake) -> Entry:
    """Append an entry that pings its own session.

    The checks are those of a publish, but the session must have `wake_allowed` and not be `held`. It cannot
    answer its own wake (400 `invalid_recipient`).
    """
    return await _post(call, publish_batch.Posted(credential, room_id, body.session_id, body.event))


@route("POST", "/{room_id}/receipts", errors=[404], routine=True, tag="Entries")
async def send_receipts(call: Call, credential: AsMember, room_id: Id, body: Receipts) -> Ok:
    """Say what became of deliveries to the caller's sessions. All apply, or none."""
    await call.write(acknowledge, credential, room_id, body.receipts)
    return OK


@route("POST", "/machines", errors=[404, 409], tag="Machines")
async def register_machine(call: Call, admin: AsAdmin, body: MachineRegistration) -> MachineAnswer:
    """Register a machine, or update one that has this credential. For admins.

    It is 409 `conflict` if only one of the id and the credential matches a machine.
    """
    if await find_admin(call, body.credential):
        raise Refusal(Code.CONFLICT, "An admin token cannot be a machine's credential. Make a new secret.")
    call.lock = admin.tenant_id or DEFAULT_TENANT
    return (await call.write(machines.register, admin, body)).answer()


@route("DELETE", "/machines/{machine_id}", errors=[404], tag="Machines")
async def delete_machine(call: Call, caller: AsAnyone, machine_id: Id) -> MachineDeleted:
    """Delete a machine with the rooms that it owns. For the machine itself or an admin.

    Other rooms keep their entries. `retained_history` is true if one of those was written by, or addressed
    to, one of its sessions.
    """
    return await call.write(machines.delete_machine, caller, machine_id)


@route("DELETE", "/{room_id}", errors=[404])
async def delete_room(call: Call, caller: AsAnyone, room_id: Id) -> Ok:
    """Delete a room and its log. For the owner or an admin."""
    await call.write(membership.delete_room, caller, room_id)
    return OK


@route("DELETE", "/{room_id}/members/{machine_id}", errors=[404, 409])
async def remove_member(call: Call, caller: AsAnyone, room_id: Id, machine_id: Id) -> Ok:
    """Leave a room, or, as its owner or an admin, remove a member.

    Removing the owner is 409 `conflict`, and removing a machine that is no member is 403. ★ An admin may
    remove a member.
    """
    await call.write(membership.remove_member, caller, room_id, machine_id)
    return OK
