"""Whether a member may act as a session. It extends the statements of `relay.server.access.rooms.access`."""

from relay.server.access.rooms.access import ACCESS, MEMBERSHIP, check_member
from relay.server.platform.db.sql import Row
from relay.server.platform.shapes import MAX_INTEGER
from relay.shared.errors import Code, Refusal

LIVE = "session.expires_at > relay_now()"

# `IS true` keeps the planner from walking all of the machine's sessions to find the one.
OWN_SESSION = f"""
    {MEMBERSHIP}
    LEFT JOIN sessions session ON session.room_id = room.room_id AND session.session_id = :session_id
        AND (session.machine_id = machine.machine_id) IS true AND {LIVE}
"""
SESSION_ACCESS = f"{ACCESS}, session.session_id IS NOT NULL AS has_session"

# The last entry that `session` may be given. While its room is paused, only a person gets newer ones.
HORIZON = f"coalesce(CASE WHEN NOT session.person THEN room.paused_after END, {MAX_INTEGER})"


def not_own_session() -> Refusal:
    message = "That participant is not this machine's, or is no longer present. Join or send presence again."
    return Refusal(Code.FORBIDDEN, message)


def dismissed(name: str) -> Refusal:
    advice = "Only its owner may bring it back, by joining again under that name with `relay join`."
    return Refusal(Code.FORBIDDEN, f"A moderator dismissed {name} from this room. {advice}")


def check_own_session(row: Row | None) -> Row:
    row = check_member(row)
    # Only a statement that reads the session claim has this column. The others find no session.
    if name := row.get("dismissed_as"):
        raise dismissed(name)
    if not row["has_session"]:
        raise not_own_session()
    return row
