"""Who takes part in a council, and in which roles. No I/O."""

from collections.abc import Mapping, Sequence
from itertools import product
from random import SystemRandom
from string import ascii_uppercase
from typing import NamedTuple

from relay.server.work.councils.agenda import CHAIR, CRITIC, MEMBERS, MOST_PARTICIPANTS
from relay.shared.errors import Code, Refusal

_LETTERS = [*ascii_uppercase, *map("".join, product("AB", ascii_uppercase))]


class Participant(NamedTuple):
    """As it was when the council opened, so that one who leaves still has a name."""

    session_id: str
    machine_id: str
    title: str
    machine_name: str
    roles: Sequence[str] = ()
    lens: str | None = None
    # What a blind council calls a member.
    label: str | None = None


Cast = Sequence[Participant]


def with_defaults(members: Sequence[str], named: Mapping[str, Sequence[str]]) -> dict[str, Sequence[str]]:
    """Each role's sessions. By default the first member chairs, and the last other one is the critic."""
    if not members:
        raise Refusal(Code.INVALID_REQUEST, "A council needs a member. Name at least one.")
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


def labelled(cast: Cast) -> Cast:
    """The labels are drawn by lot, so they say nothing of who was named first or who chairs."""
    members = [each.session_id for each in holders(cast, MEMBERS)]
    labels = dict(zip(SystemRandom().sample(members, len(members)), _LETTERS, strict=False))
    return [
        each._replace(label=f"Member {labels[each.session_id]}") if each.session_id in labels else each
        for each in cast
    ]


def alias(cast: Cast, who: Participant, role: str | None = None) -> str:
    """In a blind council. A role goes by no label, which would show a chair its own proposal."""
    if role in (None, MEMBERS) and who.label:
        return who.label
    role = role or who.roles[0]
    peers = sorted(each.session_id for each in holders(cast, role))
    return f"{role.capitalize()} {peers.index(who.session_id) + 1}" if len(peers) > 1 else f"The {role}"


def is_taken_over(cast: Cast, session_id: str, machine_id: str | None) -> bool:
    """Once a machine has left, another may take its session's id. That must not speak under its name."""
    return any(each.session_id == session_id and each.machine_id != machine_id for each in cast)


def by_id(cast: Cast, session_id: str | None) -> Participant:
    return next(each for each in cast if each.session_id == session_id)
