"""From a link that was found where it should not be, to its invitation."""

import re

from relay.administration import listings
from relay.administration.schemas import InviteItem
from relay.db.sql import Db, Sql
from relay.errors import Code, Refusal
from relay.hashing import digest
from relay.pasted_links import links_in
from relay.shapes import SECRET_PATTERN
from relay.tenants.operations import Admin

_BY_TOKEN = Sql("SELECT invite_id FROM invitations WHERE token_hash = :token_hash")


def _token(pasted: str) -> str:
    if re.fullmatch(SECRET_PATTERN, pasted):
        return pasted
    tokens = {token for _, token in links_in(pasted)}
    if len(tokens) != 1:
        message = "Give one whole invitation link, such as https://relay.example.com/rooms/join#invite=TOKEN."
        raise Refusal(Code.INVALID_REQUEST, message)
    return tokens.pop()


async def find(db: Db, admin: Admin, pasted: str) -> InviteItem:
    invite_id = await _BY_TOKEN.value(db, token_hash=digest(_token(pasted.strip())))
    invitation: InviteItem | None = invite_id and await listings.INVITES.find(db, admin, invite_id)
    if invitation is None:
        raise Refusal(
            Code.NOT_FOUND,
            "This link admits nobody to your rooms: it has expired, was revoked, is mistyped or is not "
            "yours. To see who used it before, look through its room's invitations.",
        )
    return invitation
