"""`relay agent --service` and `--remove`."""

import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from relay.agents.responder import service
from relay.agents.responder.route import Route
from relay.cli.output import say
from relay.client import HomeError, Participant, given_key
from relay.client.choose import name_meant
from relay.client.home import Home
from relay.shared.errors import CommandError


def stop(me: Participant) -> bool:
    """Whether this name has a service."""
    supervisor, name = service.supervisor(), service.name_of(me.name, me.room.room_id)
    if is_installed := supervisor.file(name).exists():
        supervisor.stop(name)
    return is_installed


def install(me: Participant, arguments: Sequence[str], route: Route | None) -> None:
    """`arguments` are those of `relay agent`, without the name, the room or any link."""
    supervisor, variables = (
        service.supervisor(),
        service.carried_variables(route.key_variable if route else None),
    )
    own = ["--supervised", f"--as={me.name}", f"--room={me.room.room_id}"]
    wanted = service.Service(
        service.name_of(me.name, me.room.room_id),
        f"Council Relay: {me.name} on call",
        # With -P, nothing is imported from the project's folder.
        [sys.executable, "-P", "-m", "relay", "agent", *own, *arguments],
        Path.cwd(),
        me.home.folder.absolute(),
        os.environ.get("PATH", os.defpath),
        variables,
    )
    notes = supervisor.install(wanted)
    say(
        f"It runs as a service: {supervisor.file(wanted.name)}",
        f"Of this shell's variables it has only {', '.join(['PATH', 'RELAY_HOME', *variables])}.",
        *notes,
        "To take it out, repeat this command with --remove.",
    )


def remove(name: str | None, room: str | None) -> None:
    """It needs no relay, and works after the name has left."""
    supervisor, room_id = service.supervisor(), room.strip().lower() if room else ""
    if name is None:
        me = Participant.load(room=room)
        name, room_id = me.name, me.room.room_id
    elif not given_key.is_set():
        with suppress(HomeError):
            room_id = name_meant(Home(), Home().load(), room, name).saved.room_id
    pattern = supervisor.file(service.name_of(name, "") + "*")
    found = [each.stem for each in pattern.parent.glob(pattern.name)]
    found = [each for each in found if not room_id or each == service.name_of(name, room_id)]
    if len(found) > 1:
        raise CommandError(f"{name} has a service in several rooms. Give the room's id with --room.")
    if not found:
        say(f"{name} has no service here, so nothing was changed.")
        return
    supervisor.remove(found[0])
    say(f"The service of {name} is stopped and removed. The name stays in the room.")
