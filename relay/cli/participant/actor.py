"""Who a command acts as."""

from typing import Annotated

import typer

from relay.agents import current_window
from relay.cli.output import warn
from relay.client import Participant

InRoom = Annotated[
    str | None,
    typer.Option(
        "--room", metavar="ROOM", help="A room's name or id. Default: this folder's, or the last joined."
    ),
]
AsName = Annotated[
    str | None, typer.Option("--as", metavar="NAME", help="One of your names. Default: the last joined.")
]


def _unasked(room: str | None, name: str | None) -> Participant:
    return current_window.participant(room, name).notify(lambda notice: warn(f"relay: {notice}"))


def chosen(room: str | None, name: str | None, *, extras: bool = False) -> Participant:
    return (reader if extras else _unasked)(room, name).identify()


def reader(room: str | None, name: str | None) -> Participant:
    """For a command that begins by fetching a page, which tells RELAY_KEY its name and room."""
    return _unasked(room, name).with_extras()


def describe(me: Participant) -> dict[str, object]:
    room = {"url": me.room.url, "room_id": me.room.room_id, "room_name": me.room.name}
    return {**room, "session_id": me.session_id, "name": me.name}


def command(me: Participant, words: str) -> str:
    """A command to suggest, with `--room` and `--as` where it would otherwise act as someone else."""
    import shlex

    state = me.state
    names = [each for each in state.names if each.room_id == me.room.room_id and each.renewed_at]
    room = f" --room {me.room.room_id}" if len(state.rooms) > 1 else ""
    name = f" --as {shlex.quote(me.name)}" if len(names) > 1 else ""
    return f"`relay {words}{room}{name}`"
