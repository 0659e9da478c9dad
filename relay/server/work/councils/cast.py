"""Who takes part in a council, and in which roles. No I/O."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from relay.server.work.councils.agenda import CHAIR, CRITIC, MEMBERS
from relay.shared.errors import Code, Refusal

MOST_PARTICIPANTS = 64
LENS_BYTES = 200


class Participant(NamedTuple):
    """As it was when the council opened, so that one who leaves still has a name."""

    session_id: str
    machine_id: str
    title: str
    machine_name: str
    roles: Sequence[str] = ()
    lens: str | None = None


Cast = Sequence[Participant]


def with_defaults(members: Sequence[str], named: Mapping[str, Sequence[str]]) -> dict[str, Sequence[str]]:
    """Each role's sessions. By default the first member chairs, and the last other one is the critic."""
    if len(members) < 2:
        raise Refusal(
            Code.INVALID_REQUEST, "A council needs two or more different members. To ask one, use ask."
        )
    if MEMBERS in named:
        raise Refusal(
            Code.INVALID_REQUEST, "The role members is those whom the council is put to. Name them there."
        )
    chairs = (
        named.get(CHAIR) or [each for each in members if each not in named.get(CRITIC, ())][:1] or members[:1]
    )
    critics = named.get(CRITIC) or [each for each in members if each not in chairs][-1:] or members[-1:]
    roles = {MEMBERS: members, **named, CHAIR: chairs, CRITIC: critics}
    if not all(roles.values()):
        raise Refusal(Code.INVALID_RECIPIENT, "Each role needs somebody to fill it.")
    if len({each for holders in roles.values() for each in holders}) > MOST_PARTICIPANTS:
        raise Refusal(Code.INVALID_REQUEST, f"A council has at most {MOST_PARTICIPANTS} participants.")
    return roles


def holders(cast: Cast, role: str) -> list[Participant]:
    return [each for each in cast if role in each.roles]


def is_taken_over(cast: Cast, session_id: str, machine_id: str | None) -> bool:
    """Once a machine has left, another may take its session's id. That must not speak under its name."""
    return any(each.session_id == session_id and each.machine_id != machine_id for each in cast)


def by_id(cast: Cast, session_id: str | None) -> Participant:
    return next(each for each in cast if each.session_id == session_id)
