"""The members that an agenda file names. The file may be a stranger's."""

from relay.agents.responder.route import Route
from relay.cli.confirmation import offer
from relay.cli.council import agendas
from relay.cli.council.line_up import LineUp, seat_names
from relay.cli.output import warn
from relay.shared.errors import CommandError


def confirmed(source: str, agenda: str, yes: bool) -> LineUp:
    """`source` is the file of `agenda`. No address is called before this returns."""
    read = agendas.read(agenda)
    routes = agendas.routes_in(read)
    names = seat_names(routes)
    warn(f"{source} names these members:", *map(_described, names, routes))
    if not yes and any(map(_is_chosen_by_file, routes)) and not offer("Send your question to them?"):
        raise CommandError(f"Nothing was sent. If you trust the addresses in {source}, add --yes.")
    roles: dict[str, list[str]] = {}
    for name, member in zip(names, read.members, strict=True):
        for role in member.roles:
            roles.setdefault(role, []).append(name)
    lenses = {name: each.lens for name, each in zip(names, read.members, strict=True) if each.lens}
    return LineUp(routes, [], roles, lenses, agenda, None)


def _is_chosen_by_file(route: Route) -> bool:
    """An agent, and a bare Ollama model, are where this computer's own settings say."""
    return not route.is_agent and route != Route("ollama", route.model)


def _described(name: str, route: Route) -> str:
    if route.is_agent:
        return f"  {name}: {route.title}"
    from relay.agents.models.address import address_of

    address = address_of(route)
    key = f"is sent the key in {address.key_variable}" if address.key_variable else "is sent no key"
    # The address comes first, where no model's name can pass for it.
    return f"  {name}: {address.url}, which {key}, for the model {route.model}"
