"""Joining a room and taking a name there in one transaction, so that a refused name costs nothing."""

from relay.server.access.invitations import operations as invitations
from relay.server.access.invitations.schemas import Join
from relay.server.access.presence.schemas import AsPerson, Standing
from relay.server.participants import names
from relay.server.platform.db.sql import Db, Row
from relay.server.platform.shapes import Answer, Id, Input, Name, Secret


class Arrival(Input):
    invite_token: Secret
    machine_id: Id
    machine_name: Name
    session_id: Id
    name: Name
    person: AsPerson = False


class Arrived(Answer):
    room_id: Id
    name: str


async def arrive(db: Db, credential: bytes, arrival: Arrival, invitation: Row) -> Arrived:
    if (await invitations.preview(db, credential, invitation))["takes_a_use"]:
        # With the machine's id for the request's, tries that race take one use between them.
        join = Join(
            request_id=arrival.machine_id,
            invite_token=arrival.invite_token,
            machine_id=arrival.machine_id,
            machine_name=arrival.machine_name,
        )
        await invitations.join(db, credential, join, invitation)
    standing = Standing(name=arrival.name, rejoin=True, person=arrival.person)
    await names.keep(db, credential, invitation["room_id"], arrival.session_id, standing)
    return {"room_id": invitation["room_id"], "name": " ".join(arrival.name.split())}
