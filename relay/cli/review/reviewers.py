"""Who reviews a change, and in which room."""

import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from relay.agents.adapters import TITLES
from relay.agents.responder import route_adapter
from relay.agents.responder.route import Route
from relay.cli.council import agenda_members, agendas, host
from relay.cli.council.line_up import LineUp
from relay.cli.output import warn
from relay.client import Participant
from relay.client.choose import belonging
from relay.client.home import Home
from relay.shared.errors import CommandError


def ready_agents(allowed: Sequence[Path]) -> list[Route]:
    def why_not(route: Route) -> str | None:
        try:
            route_adapter.adapter_of(route).check()
            route_adapter.checked([route], allowed)
        except CommandError as error:
            return str(error)
        return None

    installed = [Route(agent) for agent in TITLES if shutil.which(agent)]
    with ThreadPoolExecutor() as pool:
        faults = dict(zip(installed, pool.map(why_not, installed), strict=True))
    warn(*(f"{route.title} is left out. {fault}" for route, fault in faults.items() if fault))
    if ready := [route for route, fault in faults.items() if not fault]:
        return ready
    raise CommandError(
        f"No coding agent is {'ready' if installed else 'installed'}. Name a model, as in "
        "`relay review --with ollama:MODEL`, or a member of your room with --to. `relay models` lists models."
    )


def named_in(file: str, yes: bool) -> LineUp:
    text = agendas.given(file)
    agenda = agendas.read(text)
    if not (agenda.members and agenda.preset):
        raise CommandError(
            "A review has its own steps. Give --agenda a file with [[member]] and no [[step]]."
        )
    members = agenda_members.confirmed(file, text, yes)
    # The same file may serve councils, which have a critic too.
    return members._replace(roles={role: who for role, who in members.roles.items() if role == "chair"})


def convener(room: str | None, name: str | None, to: Sequence[str]) -> Participant | None:
    """None is a throwaway relay. A diff goes into no room just because that was joined last."""
    if room or to:
        return host.room_at_hand(room, name, to)
    home = Home()
    state = home.load()
    here = belonging(home, state)
    own = {each.room_id for each in state.rooms if here and each.room_id in here.room_ids}
    me = host.room_at_hand(None, name, ()) if own else None
    return me if me and me.room.room_id in own else None
