from relay.server.access.machines.callers import AsMember
from relay.server.platform.http.call import Call
from relay.server.platform.http.router import Router
from relay.server.platform.shapes import Digits, EntryId, Id
from relay.server.work.councils import view as councils
from relay.server.work.councils.review import view
from relay.server.work.councils.review.schemas import Review, ReviewedChange

route = Router("/relay/v1/rooms/{room_id}/councils", "Councils")


@route("GET", "/{council_id}/findings", errors=[404])
async def read_findings(call: Call, credential: AsMember, room_id: Id, council_id: Digits[EntryId]) -> Review:
    """The findings of a council with the agenda `review`, checked against its question's first diff."""
    return await view.read(call, await call.read(councils.get_for, credential, room_id, council_id))


@route("GET", "/{council_id}/change", errors=[404])
async def read_reviewed_change(
    call: Call, credential: AsMember, room_id: Id, council_id: Digits[EntryId]
) -> ReviewedChange:
    """The diff that a review's findings are checked against, by file and hunk."""
    return await view.read_change(call, await call.read(councils.get_for, credential, room_id, council_id))
