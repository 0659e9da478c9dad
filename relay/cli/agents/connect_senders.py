"""`--takes-work-from`: whose tasks a connected agent is told to act on."""

from collections.abc import Mapping, Sequence

import typer

from relay.agents.responder import askers
from relay.agents.setups import Setup
from relay.client import Participant
from relay.shared.names import name_key

_NOBODY = "none"


def bind(
    me: Participant, typed: Sequence[str] | None, before: Setup | None
) -> tuple[Mapping[str, tuple[str, str | None]], str]:
    """What its setup keeps, and a line that says so. A list that is given replaces the earlier one."""
    earlier = before.takes_work_from if before and before.room_id == me.room.room_id else {}
    wanted = [each for each in typed or () if name_key(each) != _NOBODY]
    if wanted and len(wanted) < len(typed or ()):
        raise typer.BadParameter(f"give --takes-work-from {_NOBODY} or names, but not both.")
    found, machines = askers.resolve(me, "--takes-work-from", wanted, earlier)
    kept = found if typed else {key: askers.Asker(*each) for key, each in earlier.items()}
    named = [each.shown(machines) for each in dict.fromkeys(kept.values()) if each.machine_id in machines]
    whom = ", and from ".join(["this machine's people", *named])
    return kept, (
        f"It is told to act on tasks from {whom}, and to ask you about any other. "
        "That is advice to a model, and its own approvals still apply."
    )
