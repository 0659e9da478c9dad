"""`relay review`."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import typer

from relay.agents.responder.route import FORMS
from relay.cli.council import council_progress, host, line_up
from relay.cli.council.options import AllowReading, seconds
from relay.cli.output import AsJson, counted, plain, print_json, size, warn
from relay.cli.participant.actor import AsName
from relay.cli.participant.options import TO, Timeout
from relay.cli.participant.printer import marking
from relay.cli.review import reviewers, sarif
from relay.cli.review.change import Change, collect
from relay.client import Council
from relay.shared.errors import CommandError
from relay.shared.reviews import SEVERITIES, Severity

_HAS_FINDING = 3
_MOST_NAMED = 20


def review(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH]...", help="Only these. Default: the whole repository."),
    ] = None,
    base: Annotated[
        str | None, typer.Option(metavar="REF", help="Also review the commits since this branch was left.")
    ] = None,
    agents: Annotated[
        list[str] | None,
        typer.Option(
            "--with", metavar="ROUTE", help=f"{FORMS}. Repeatable. Default: each agent that is ready."
        ),
    ] = None,
    to: Annotated[list[str] | None, TO] = None,
    agenda: Annotated[
        str | None, typer.Option(metavar="FILE", help="Seat the members that this agenda file names.")
    ] = None,
    yes: Annotated[
        bool,
        typer.Option("--yes", "-y", help="Call the addresses that the agenda file names without asking."),
    ] = False,
    fail_on: Annotated[
        Severity | None,
        typer.Option(
            metavar="SEVERITY",
            case_sensitive=False,
            help=f"Exit with {_HAS_FINDING} at a finding this grave: {', '.join(SEVERITIES)}.",
        ),
    ] = None,
    form: Annotated[
        Literal["text", "json", "sarif"],
        typer.Option("--format", metavar="FORMAT", case_sensitive=False, help="text, json or sarif."),
    ] = "text",
    allow_reading: AllowReading = None,
    deadline: Annotated[
        str | None, typer.Option(metavar="TIME", help="For each step: 90s, 2h, up to 7d. Default: 10m.")
    ] = None,
    timeout: Timeout = None,
    room: Annotated[
        str | None,
        typer.Option("--room", metavar="ROOM", help="Hold it in this room. Default: this folder's, or none."),
    ] = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Have agents, models or colleagues review what is uncommitted, and print their findings."""
    if as_json and form == "sarif":
        raise typer.BadParameter("give --json or --format sarif, and not both.")
    if agenda and agents:
        raise typer.BadParameter("give --agenda or --with, and not both.")
    routes, deadline_seconds = (
        line_up.routes_of(agents or ()),
        None if deadline is None else seconds(deadline),
    )
    allowed = [each.expanduser().absolute() for each in allow_reading or ()]
    _anchor_folders()
    change = collect(Path.cwd(), base, paths or ())
    warn(*_left_out(change))
    if not change.diff:
        advice = "" if base else " To review commits, give --base, as in `relay review --base main`."
        raise CommandError(f"There is no change to review{' in those paths' * bool(paths)}.{advice}")
    members = reviewers.named_in(agenda, yes) if agenda else None
    routes = [*members.routes] if members else routes
    me = reviewers.convener(room, name, to or ())
    # The diff's paths begin there, so an agent's copy must too.
    os.chdir(change.top)
    if not (routes or to):
        routes = reviewers.ready_agents(allowed)
    sent = f"{counted(len(change.files), 'file')}, {size(len(change.diff.encode()))}"
    warn(
        f"Reviewing {_subject(change, 7)}: {sent}.",
        f"Sending {' and '.join(['the diff', *change.conventions])} "
        f"to {', '.join([*(to or ()), *(each.title for each in routes)])}."
        + (f" Every member of {me.room.name} can read it." if me else ""),
    )
    terms = {
        "content": _question(change, paths or ()),
        "title": f"Review of {_subject(change, 7)}",
        "agenda": "review",
        "to": to or [],
        "deadline_seconds": deadline_seconds,
        **({"roles": members.roles, "lenses": members.lenses} if members else {}),
    }
    texts = [("change.diff", change.diff), *change.conventions.items()]
    files = [(plain(each)[-60:], text.encode()) for each, text in texts]
    with host.hosted(routes, terms, me, files=files, allowed=allowed, name=name, timeout=timeout) as held:
        council = held.council
        facts = {"commit": change.commit, "base": change.base, "left_out": change.left_out}
        result = council_progress.as_json(council) | facts
        if change.left_out and council.outcome == "complete":
            result["outcome"] = "partial"
        held.save(result, council.brief or "")
        with marking(held.me, council):
            if form == "sarif":
                print_json(sarif.document(council, change.files[0], _left_out(change)))
            elif as_json or form == "json":
                print_json(result)
            else:
                council_progress.print_brief(council.brief or "")
    _conclude(council, fail_on, change)


def _anchor_folders() -> None:
    """A review moves to the repository's top, from where a relative path would mean another folder."""
    for variable in ("RELAY_HOME", "RELAY_DATA_DIR"):
        if (given := os.environ.get(variable, "").strip()) and not given.startswith("~"):
            os.environ[variable] = str(Path(given).absolute())


def _subject(change: Change, digits: int | None = None) -> str:
    if change.commit is None:
        return "the files before the first commit"
    if change.base is None:
        return f"the uncommitted change on {change.commit[:digits]}"
    return (
        f"{change.commit[:digits]} since {change.base[:digits]}"
        + ", with what is uncommitted" * change.is_dirty
    )


def _left_out(change: Change) -> list[str]:
    lines = [f"Left out: {plain(name)[:200]} ({why})." for name, why in change.left_out.items()]
    more = len(lines) - _MOST_NAMED
    return lines[:_MOST_NAMED] + [f"Left out: {more} more."] * (more > 0)


def _question(change: Change, paths: Sequence[str]) -> str:
    lines = [f"Review {_subject(change)}. The change is attached as change.diff."]
    if paths:
        lines.append("It is only a part of what has changed.")
    if change.conventions:
        lines.append("The other attached files are the project's conventions.")
    if re.search(r"\\x[089a-f][0-9a-f]", change.diff):
        lines.append("A byte that is not UTF-8 text is shown as \\xNN.")
    return "\n".join([*lines, *_left_out(change)])


def _conclude(council: Council, fail_on: Severity | None, change: Change) -> None:
    grave = SEVERITIES[: SEVERITIES.index(fail_on) + 1] if fail_on else ()
    # The brief is long, and its findings may have left the screen.
    if tally := Counter(each.severity for each in council.findings):
        kinds = ", ".join(f"{number} {severity}" for severity, number in tally.items())
        warn(f"{counted(tally.total(), 'finding')}: {kinds}.")
    warn(*(f"relay: {gap}" for gap in council.gaps))
    if count := sum(tally[each] for each in grave):
        warn(f"relay: {counted(count, 'finding is', 'findings are')} {fail_on} or graver.")
        raise typer.Exit(_HAS_FINDING)
    if fail_on and change.left_out:
        # Or a change could pass by telling git to ignore a file that it adds.
        raise CommandError(
            "A part of the change was left out, so --fail-on cannot pass it. "
            "To accept that, exclude each path, as in `relay review ':!.env'`."
        )
    if council.gaps:
        raise typer.Exit(1)
