"""`relay new`, `invite`, `join`, `leave` and `moved`."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from relay.agents.inside_agent import is_inside_agent
from relay.cli.output import AsJson, counted, report, warn
from relay.cli.participant.actor import AsName, InRoom, chosen, command, describe
from relay.cli.participant.keys import warn_of_reach
from relay.cli.participant.options import About, Hours, Uses
from relay.client import Participant, choose, given_key, join_room, links, new_address
from relay.client.errors import Forbidden, RelayError
from relay.client.home import Home, SavedRoom
from relay.shared.names import name_key

NewName = Annotated[str, typer.Option("--as", metavar="NAME", help="What others in the room call you.")]
MachineName = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="This machine's name, if the relay is new to it. Default: HOST, or NAME@HOST.",
    ),
]
Here = Annotated[
    bool | None,
    typer.Option("--here/--no-here", help="Make it the room of this folder, its subfolders and worktrees."),
]
IsAgent = Annotated[bool, typer.Option("--agent", help="A new name is no person: @human does not reach it.")]
IsPerson = Annotated[bool, typer.Option("--person", help="A new name is a person, even in a script.")]

_LONGEST_LINK = 2000


def _create(room: str, machine: str | None) -> SavedRoom:
    """A token that no longer works names no tenant, so it does not stop a machine that needs none."""
    from relay.cli.admin_api import MalformedToken, connect
    from relay.cli.environment import client_settings

    settings = client_settings()
    create = partial(join_room.create, Home(), settings.url, room, machine, connect)
    if settings.admin_token is None:
        return create()
    with suppress(Forbidden, MalformedToken):
        return create(in_admins_tenant=True)
    made = create()
    warn("RELAY_ADMIN_TOKEN is not accepted by this relay, so the room is in this machine's own tenant.")
    return made


def _is_person(agent: bool, person: bool, *, unless_told: bool) -> bool:
    if agent and person:
        raise typer.BadParameter("give --agent or --person, but not both.")
    return person or (unless_told and not agent and not is_inside_agent())


def _welcome(me: Participant, here: bool | None, as_json: bool, advice: str) -> None:
    lines = [f"You are {me.name} in {me.room.name}.", advice]
    if here is not None:
        folder = choose.set_folder(me.home, me.room.room_id if here else None)
        lines[1:1] = [f"It is the room of {folder}."] * here
    report(describe(me), as_json, *lines)
    found = choose.belonging(me.home, me.home.load())
    if found and me.room.room_id not in found.room_ids:
        warn(
            f"relay: {found.folder} belongs to another room, which commands here still mean. "
            "Give them --room, or repeat this with --here."
        )


def new(
    room: Annotated[str, typer.Argument(metavar="ROOM", help="The room's name.")],
    name: NewName,
    about: About = None,
    agent: IsAgent = False,
    person: IsPerson = False,
    machine: MachineName = None,
    here: Here = None,
    as_json: AsJson = False,
) -> None:
    """Make a room on RELAY_URL and enter it. The first needs an admin token."""
    given_key.check_is_unset("make a room")
    name, person = join_room.own_name(name), _is_person(agent, person, unless_told=True)
    me = Participant.join(_create(room, machine).room_id, name, person=person, about=about)
    _welcome(me, here, as_json, f"{command(me, 'invite')} prints a link that lets someone in.")


def invite(
    uses: Uses = 1,
    hours: Hours = 24,
    moderator: Annotated[
        bool, typer.Option("--moderator", help="Those who use it become moderators.")
    ] = False,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Print a link that lets a machine into a room of yours."""
    made = chosen(room, name).invite(uses=uses, hours=hours, moderator=moderator)
    report(made.json, as_json, made.invite_url)
    if not as_json:
        link = links.parse(made.invite_url)
        warn_of_reach(link.origin, link.fingerprint)


def typed_link(link: str) -> str:
    if link == "-":
        return sys.stdin.buffer.readline(_LONGEST_LINK).decode(errors="replace") if sys.stdin else ""
    return link


def join(
    link: Annotated[
        str,
        typer.Argument(metavar="LINK", help="An invitation or device link, - for stdin, or a room of yours."),
    ],
    name: Annotated[
        str | None, typer.Option("--as", metavar="NAME", help="What others call you. Not for a device link.")
    ] = None,
    about: About = None,
    agent: IsAgent = False,
    person: IsPerson = False,
    machine: MachineName = None,
    here: Here = None,
    as_json: AsJson = False,
) -> None:
    """Enter a room by its link, or under one more name. Safe to repeat."""
    given_key.check_is_unset("join")
    link = typed_link(link)
    if name is None and not links.parse_device(link):
        raise typer.BadParameter("give your name in the room, with --as NAME.")
    # A script has no terminal, and nobody to answer for a person.
    at_terminal = any(each and each.isatty() for each in (sys.stdin, sys.stderr))
    me = Participant.join(
        link, name, machine=machine, person=_is_person(agent, person, unless_told=at_terminal), about=about
    )
    if name is not None and name_key(name) != name_key(me.name):
        warn(f"relay: A device link keeps its maker's name, so --as was not used. You are {me.name}.")
    _welcome(me, here, as_json, f"{command(me, 'read')} shows what was said lately.")


def leave(room: InRoom = None, name: AsName = None, as_json: AsJson = False) -> None:
    """Give up a name. With its last session, this machine leaves the room. A device only signs out."""
    me = chosen(room, name)
    left = me.leave()
    lines = [f"{me.name} has left {me.room.name}."]
    if left.replies_given_up:
        lines.append(f"That gives up {counted(left.replies_given_up, 'owed reply', 'owed replies')}.")
    if left.signed_out:
        lines = [f"Signed out here. {me.name} stays in {me.room.name}."]
    elif me.has_key:
        lines.append("Its keys have ended.")
    elif left.remaining:
        lines.append(f"This machine stays in the room, as {', '.join(left.remaining)}.")
    elif left.still_member:
        lines.append(f"This machine still owns it. To return, run `relay join {me.room.room_id} --as NAME`.")
    else:
        lines.append("To return, this machine needs a new invitation.")
    report(describe(me) | asdict(left), as_json, *lines, *_still_connected(me))


def _still_connected(me: Participant) -> Iterator[str]:
    from relay.agents import setups
    from relay.agents.adapters import TITLES

    with suppress(RelayError):  # The name has left all the same.
        for each in setups.load(me.home.folder):
            if (each.room_id, each.name) == (me.room.room_id, me.name) and Path(each.folder).is_dir():
                yield (
                    f"{TITLES[each.agent]} is still set up as {me.name} in {each.folder}, and will hear "
                    f"nothing. Run `relay connect {each.agent} --remove` there."
                )


def moved(
    old: Annotated[str, typer.Argument(metavar="OLD_URL", help="As `relay status` shows it.")],
    new: Annotated[str, typer.Argument(metavar="NEW_URL", help="It is sent this machine's credential.")],
    as_json: AsJson = False,
) -> None:
    """Keep your rooms and names when a relay has a new address."""
    given_key.check_is_unset("follow a relay to a new address")
    rooms = new_address.move(Home(), old, new)
    listed = [{"url": each.origin, "room_id": each.room_id, "room_name": each.name} for each in rooms]
    lines = [f"{each.name} is on {each.origin}." for each in rooms]
    report({"rooms": listed}, as_json, *lines, "If you use RELAY_URL or `relay mcp-config`, update that too.")
