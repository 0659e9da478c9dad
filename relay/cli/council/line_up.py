"""Who takes part in a council, and by which agenda, in words that outlast its seats."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count
from typing import Any, NamedTuple

import typer

from relay.agents.responder import route
from relay.agents.responder.route import Route
from relay.shared.errors import CommandError
from relay.shared.names import name_key


class LineUp(NamedTuple):
    routes: Sequence[Route]
    # The rest are as `Councils.open` takes them, but name a seat as its user did.
    to: Sequence[str]
    roles: Mapping[str, Sequence[str]]
    lenses: Mapping[str, str]
    agenda: str
    deadline_seconds: int | None

    @staticmethod
    def of(routes: Sequence[Route], terms: Mapping[str, Any]) -> "LineUp":
        named = terms.get("to") or [], terms.get("roles") or {}, terms.get("lenses") or {}
        return LineUp(routes, *named, terms["agenda"], terms.get("deadline_seconds"))

    def seated(self, names: Sequence[str], present: Iterable[str]) -> dict[str, Any]:
        """`to`, `roles` and `lenses`, once the routes have `names` in a room that already had `present`.

        `--chair claude` means the first that `--with claude` seated, whatever name it had to take.
        A bare agent or model also means its first seat, unless somebody in the room is called that.
        """
        seats: dict[str, str] = {}
        others = {*map(name_key, present)}
        for words, is_exact in (
            (seat_names(self.routes), True),
            (map(str, self.routes), True),
            ((f"{each.provider}:{each.model}" for each in self.routes), True),
            ((each.model or "" for each in self.routes), False),
            ((each.provider for each in self.routes), False),
        ):
            for word, name in zip(map(name_key, words), names, strict=True):
                if word and (is_exact or word not in others):
                    seats.setdefault(word, name)
        for each in self.to:
            seats.pop(name_key(each), None)

        def meant(typed: str) -> str:
            return seats.get(name_key(typed), typed)

        return {
            "to": [*self.to, *names],
            "roles": {role: [*map(meant, who)] for role, who in self.roles.items()},
            "lenses": {meant(who): lens for who, lens in self.lenses.items()},
        }


def seat_names(routes: Iterable[Route]) -> list[str]:
    """As they are called in a room that has none of these names."""
    names: list[str] = []
    for each in routes:
        numbered = (f"{each.name}-{number}" for number in count(2))
        names.append(next(name for name in chain([each.name], numbered) if name not in names))
    return names


def routes_of(typed: Iterable[str]) -> list[Route]:
    """What `--with` was given."""
    routes = []
    for each in typed:
        try:
            routes.append(route.parse(each))
        except CommandError as error:
            advice = "" if route.is_route(each) else " For a member of a room, use --to."
            raise typer.BadParameter(f"{error}{advice}", param_hint="--with") from None
    return routes
