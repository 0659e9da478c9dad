"""`relay council`, `move` and `cancel`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from relay.agents.responder.route import FORMS, Route
from relay.cli.council import (
    agenda_members,
    agendas,
    council_progress,
    follow,
    line_up,
    round_progress,
    saved,
)
from relay.cli.council.council_list import Wait
from relay.cli.council.line_up import LineUp
from relay.cli.council.options import AllowReading, RoundOrCouncil, is_council, seconds
from relay.cli.output import AsJson, report, warn
from relay.cli.participant.actor import AsName, InRoom, chosen, command
from relay.cli.participant.options import TO, EntryNumber, Timeout, Title
from relay.cli.participant.send_once import once
from relay.cli.participant.text import Attach, FromFile, Text, with_files, without_files
from relay.client import NotFound
from relay.client.shapes import MoveKind
from relay.shared.errors import CommandError
from relay.shared.names import name_key

_NO_MEMBERS = "name the members, each with --to NAME or --with ROUTE."


def _pairs(option: str, form: str, typed: Sequence[str] | None) -> list[tuple[str, str]]:
    pairs = [
        (name.strip(), value.strip()) for name, _, value in (each.partition("=") for each in typed or ())
    ]
    if not all(name and value for name, value in pairs):
        raise typer.BadParameter(f"give {option} as {form}.")
    return pairs


def _members(
    routes: Sequence[Route], to: Sequence[str], file: str | None, earlier: LineUp | None, yes: bool
) -> LineUp:
    """Those who were typed, or else those whom the agenda names, or else the earlier council's."""
    usual = earlier or LineUp.of([], {"agenda": agendas.DEFAULT})
    text = usual.agenda if file is None else agendas.given(file)
    agenda = agendas.read(text)
    usual = usual._replace(agenda=text)
    if routes or to:
        if file and agenda.members:
            warn(f"relay: The members that you named take the place of those in {file}.")
        return usual._replace(routes=routes, to=to, roles={}, lenses={})
    if file and agenda.members:
        return agenda_members.confirmed(file, text, yes)._replace(deadline_seconds=usual.deadline_seconds)
    if not earlier:
        raise typer.BadParameter(_NO_MEMBERS)
    asked = {step.ask for step in agenda.steps}
    return usual._replace(roles={role: who for role, who in usual.roles.items() if name_key(role) in asked})


def council(
    text: Text = None,
    to: Annotated[list[str] | None, TO] = None,
    agents: Annotated[
        list[str] | None,
        typer.Option(
            "--with",
            metavar="ROUTE",
            help=f"Seat {FORMS}, and wait. An agent is read-only in this folder. Repeatable.",
        ),
    ] = None,
    follows: Annotated[
        str | None,
        typer.Option("--follow", metavar="N", help="Ask the line-up of council N, and give them its brief."),
    ] = None,
    allow_reading: AllowReading = None,
    file: FromFile = None,
    attach: Attach = None,
    agenda: Annotated[
        str | None,
        typer.Option(metavar="NAME|FILE", help="council, review, debate, or a TOML file. Default: council."),
    ] = None,
    yes: Annotated[
        bool,
        typer.Option("--yes", "-y", help="Call the addresses that the agenda file names without asking."),
    ] = False,
    chair: Annotated[str | None, typer.Option(metavar="WHO", help="Default: the first member.")] = None,
    critic: Annotated[str | None, typer.Option(metavar="WHO", help="Default: the last member.")] = None,
    role: Annotated[
        list[str] | None, typer.Option(metavar="NAME=WHO", help="Fill a role of the agenda's. Repeatable.")
    ] = None,
    lens: Annotated[
        list[str] | None, typer.Option(metavar="WHO=TEXT", help="What a member should weigh. Repeatable.")
    ] = None,
    deadline: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="For each step that names none: 90s, 2h, up to 7d. Default: 10m."),
    ] = None,
    wait: Wait = False,
    timeout: Timeout = None,
    title: Title = None,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Take a question through proposals, a draft and a critic, to one brief."""
    routes = line_up.routes_of(agents or ())
    roles: dict[str, list[str]] = {key: [who] for key, who in (("chair", chair), ("critic", critic)) if who}
    for key, who in _pairs("--role", "NAME=WHO", role):
        roles.setdefault(key, []).append(who)
    lenses = dict(pairs := _pairs("--lens", 'WHO="what to weigh"', lens))
    if len(lenses) < len(pairs):
        raise typer.BadParameter("give each member one --lens.")
    deadline_seconds = None if deadline is None else seconds(deadline)
    if not (to or routes or follows or agenda):
        raise typer.BadParameter(_NO_MEMBERS)
    content, files = with_files(
        text, file, attach, is_question=True, also_read=Path(agenda) if agenda else None
    )
    earlier = None if follows is None else follow.earlier(follows, room, name)
    members = _members(routes, to or [], agenda, earlier and earlier.line_up, yes)
    if allow_reading and not any(each.is_agent for each in members.routes):
        raise typer.BadParameter("--allow-reading is for the agents that --with seats.")
    # In the order in which a command that was killed is known again.
    terms: dict[str, Any] = {
        "deadline_seconds": deadline_seconds or members.deadline_seconds,
        "agenda": members.agenda,
        "content": content,
        "to": members.to,
        "roles": {**members.roles, **roles},
        "lenses": {**members.lenses, **lenses},
        "title": title,
        **(earlier.terms if earlier else {}),
    }
    if routes := [*members.routes]:
        from relay.cli.council import host

        # A saved council was private, so its brief goes into no room that is not asked for.
        convener = earlier.me if earlier and not (room or to) else host.room_at_hand(room, name, members.to)
        with host.hosted(
            routes, terms, convener, files=files, allowed=allow_reading or (), name=name, timeout=timeout
        ) as held:
            result = council_progress.as_json(held.council)
            held.save(result, held.council.brief or "")
            council_progress.show(held.me, held.council, as_json, result)
        return
    me = chosen(room, name)
    with once(me, "council", terms, attach=files) as attempt:
        opened = attempt.ask(lambda key: me.councils.open(key=key, attach=attempt.files, **terms))
        if not opened.preset:
            saved.remember(me, opened.council_id, LineUp.of([], terms))
        if wait or timeout is not None:
            council_progress.show_when_ended(me, opened.council_id, timeout, as_json)
        else:
            council_progress.show(me, opened, as_json)
            waiting = command(me, f"councils {opened.council_id} --wait")
            warn(f"You are pinged at its end. {waiting} waits for it.")


def move(
    entry_id: EntryNumber,
    kind: Annotated[
        MoveKind,
        typer.Argument(
            metavar="MOVE", case_sensitive=False, help="revisit, reexecute, finish, task or council."
        ),
    ],
    text: Text = None,
    target: Annotated[
        str | None,
        typer.Option(
            "--to", metavar="NAME", help="The step to return to, whom a task asks, or a child's preset."
        ),
    ] = None,
    file: FromFile = None,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Answer a council's step with one of the moves that its question lists."""
    content, me = without_files(text, file), chosen(room, name)
    with once(me, "move", entry_id, kind, target, content) as attempt:
        moved = attempt.send(lambda key: me.councils.move(entry_id, kind, content, target=target, key=key))
        void = moved.void and f"It is an ordinary answer: {moved.void}."
        fate = void or "The move is judged when the step closes."
        report(moved.json, as_json, f"Answered in #{moved.entry_id}. {fate}")


def cancel(number: RoundOrCouncil, room: InRoom = None, name: AsName = None, as_json: AsJson = False) -> None:
    """End a council or a round now. For its convener or a moderator."""
    me = chosen(room, name)
    if not is_council(me, number):
        try:
            verdict = "It was too late to cancel it." if me.rounds.get(number).has_ended else "Cancelled."
        except NotFound:
            raise CommandError(
                f"#{number} is no council or round. To withdraw a question, ask its recipients to decline it."
            ) from None
        round = me.rounds.cancel(number)
        report(round.json, as_json, f"{verdict} {round_progress.summary(round)}")
        return
    answer = me.councils.cancel(number)
    too_late = "" if answer.cancelled else " It was too late to cancel it."
    report(answer.json, as_json, council_progress.summary(answer) + too_late)
