"""Read-only responders that last for one council. They are threads, so none outlives its command."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import chain, count, zip_longest

from relay.agents.responder import ledger, route_adapter
from relay.agents.responder.askers import Asker
from relay.agents.responder.readable import Readable
from relay.agents.responder.responder import Responder
from relay.agents.responder.route import Route
from relay.client import Conflict, Forbidden, Participant, RelayError
from relay.shared.errors import CommandError
from relay.shared.names import EVERYONE, name_key

# A council's own budgets and deadlines bound them first.
_QUESTIONS_AN_HOUR = 1000
_SECONDS = 7 * 86_400


@contextmanager
def seated(
    convener: Participant,
    routes: Sequence[Route],
    readable: Readable | None,
    log: Callable[[str], None],
    on_queue: Callable[[str, bool], None],
    left: Sequence[str],
    occasion: str,
) -> Iterator[list[str]]:
    """Give their names. They answer only the convener.

    After a killed run, `left` has its names, and `occasion` is the same as then.
    """
    over = threading.Event()

    def serve(responder: Responder, holder: Participant) -> None:
        try:
            responder.serve()
        except (CommandError, OSError) as error:
            if not over.is_set():
                log(f"{responder.me.name} has stopped: {error}")
                _dismiss(holder, log)

    with ExitStack() as stack:
        names, askers = [], [Asker(convener.identity.machine_id, name_key(convener.name))]
        for route, name in zip_longest(routes, left):
            holder, kept = _join(convener, route, stack, name, occasion)
            stack.callback(_dismiss, holder, log)
            me = holder.with_key(moderator=False)
            names.append(me.name)
            program = stack.enter_context(route_adapter.opened(route, readable, kept))
            responder = Responder(
                me,
                program,
                kept,
                askers,
                False,
                _QUESTIONS_AN_HOUR,
                _SECONDS,
                _named(me, log),
                logs_only_declines=True,
                on_queue=partial(on_queue, me.name),
            )
            threading.Thread(target=serve, args=[responder, holder], daemon=True).start()
        stack.callback(over.set)
        yield names


def _named(me: Participant, log: Callable[[str], None]) -> Callable[[str], None]:
    return lambda line: log(f"{me.name}: {line}")


def _join(
    convener: Participant, route: Route, stack: ExitStack, left: str | None, occasion: str
) -> tuple[Participant, ledger.Ledger]:
    """As `claude`, or `claude-2` and so on where that is somebody else. The key `ci` seats `ci-claude`."""
    room_id, home = convener.room.room_id, convener.home
    first = f"{convener.name}-{route.name}" if convener.has_key else route.name
    taken = {EVERYONE, *(name_key(each.title) for each in convener.room.sessions())}
    taken |= {name_key(each.name) for each in convener.state.names if each.room_id == room_id}
    free = (
        name for name in chain([first], (f"{first}-{n}" for n in count(2))) if name_key(name) not in taken
    )
    for name in chain([left] if left else [], free):
        try:
            if convener.has_key:
                me = convener.borrow(name, occasion)
            else:
                me = Participant.join(room_id, name, home=home.folder, default=False)
        except Conflict as refusal:
            if refusal.code != "conflict":
                raise
            continue
        # Another council may have chosen the same name just now.
        with suppress(ledger.InUse):
            return me.notify(lambda notice: None), stack.enter_context(ledger.held_once(me, str(route)))
    raise AssertionError


def _dismiss(me: Participant, log: Callable[[str], None]) -> None:
    try:
        me.leave()
    except RelayError as error:
        if me.has_key and isinstance(error, Forbidden) and error.status == 401:
            return  # It has gone already.
        advice = "It lapses in a day." if me.has_key else f"Run `relay leave --as {me.name}`."
        log(f"{me.name} is still listed in the room: {error} {advice}")
