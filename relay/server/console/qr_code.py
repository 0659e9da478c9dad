"""A link as a QR code, for a phone's camera."""

from io import BytesIO
from typing import Annotated

import segno
from pydantic import Field

from relay.server.access.machines.callers import AsMember
from relay.server.access.rooms.access import require_member
from relay.server.platform.http.call import Call
from relay.server.platform.http.router import Router
from relay.server.platform.shapes import Answer, Id, Input

route = Router("/relay/v1/rooms/{room_id}", "Keys")


class LinkToDraw(Input):
    link: Annotated[str, Field(min_length=1, max_length=500, pattern=r"^[!-~]+$")]


class QrCode(Answer):
    svg: str


@route("POST", "/qr-code")
async def draw_qr_code(call: Call, credential: AsMember, room_id: Id, body: LinkToDraw) -> QrCode:
    """Draw a link, such as a device's. It holds a secret, so it goes in the body. Nothing is stored."""
    await call.read(require_member, credential, room_id)
    # Trying all eight masks would hold up the event loop.
    segno.make_qr(body.link, mask=2).save(svg := BytesIO(), kind="svg", light="white", omitsize=True)
    return {"svg": svg.getvalue().decode()}
