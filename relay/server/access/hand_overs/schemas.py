from relay.server.platform.shapes import Answer, Id, Input, Natural, Secret


class HandOver(Answer):
    code: Secret
    expires_at: Natural


class HandOverClaim(Input):
    code: Secret


class Login(Answer):
    """What a browser needs to act as a participant."""

    room_id: Id
    session_id: Id
    name: str
    credential: Secret
