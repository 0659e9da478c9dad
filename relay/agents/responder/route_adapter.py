"""From a route to its adapter."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import cast

from relay.agents.responder import confinement
from relay.agents.responder.adapter import Adapter
from relay.agents.responder.ledger import Ledger
from relay.agents.responder.mirror import Mirror
from relay.agents.responder.program_adapter import Program
from relay.agents.responder.programs import headless_of
from relay.agents.responder.readable import Readable
from relay.agents.responder.route import Route
from relay.shared.errors import CommandError


def adapter_of(route: Route, mirror: Mirror | None = None) -> Adapter:
    """Without `mirror`, nothing limits what a coding agent reads."""
    if route.is_agent:
        return Program(headless_of(route.provider), route.model, mirror)
    return cast(Adapter, import_module("relay.agents.models.endpoint").endpoint(route))


def checked(routes: Iterable[Route], allowed: Iterable[Path]) -> Readable | None:
    """What the coding agents among them may read, once each is read-only and each model is at its address.

    An agent that is only signed out passes, so that it does not keep the others from their council.
    """
    routes = [*dict.fromkeys(routes)]
    readable = confinement.readable_here(allowed) if any(each.is_agent for each in routes) else None

    def refusal(route: Route) -> CommandError | None:
        try:
            adapter = adapter_of(route)
            if readable and isinstance(adapter, Program):
                with confinement.empty_copy(readable) as copy:
                    adapter.check_starts(False, copy)
            else:
                adapter.check()
        except CommandError as error:
            return error
        return None

    with ThreadPoolExecutor() as pool:
        refusals = {str(each): each for each in pool.map(refusal, routes) if each}
    if refusals:
        first, *others = refusals
        for each in others:
            refusals[first].add_note(each)
        raise refusals[first]
    if readable:
        readable.listing()
    return readable


@contextmanager
def opened(route: Route, readable: Readable | None, ledger: Ledger) -> Iterator[Adapter]:
    """With `readable`, a coding agent runs in a copy of that."""
    if readable and route.is_agent:
        with confinement.mirrored(readable, ledger) as mirror:
            yield adapter_of(route, mirror)
    else:
        yield adapter_of(route)
