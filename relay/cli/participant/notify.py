"""`relay notify`."""

from typing import Annotated

import typer

from relay.cli.output import AsJson, Columns, moment, print_list, report
from relay.cli.participant.actor import AsName, InRoom, chosen, command
from relay.cli.participant.membership import typed_link
from relay.client import Participant
from relay.client.notifications import Format
from relay.client.shapes import Subscription
from relay.shared.durations import duration
from relay.shared.errors import CommandError

app = typer.Typer(
    no_args_is_help=True, help="Be told in Slack, Discord or Teams, by ntfy or at any URL of what needs you."
)

Which = Annotated[
    str | None,
    typer.Argument(metavar="ID", help="Its id, or the start of it. Not needed if you have only one."),
]

COLUMNS: Columns = {
    "Id": "subscription_id",
    "Site": "site",
    "Format": "format",
    "Tells of": lambda each: (
        ("events" if each["events"] else f"needs, after {each['after_seconds']}s")
        + ", with text" * each["with_text"]
    ),
    "State": "state",
    "Last attempt": lambda each: moment(each.get("attempted_at")),
    "Error": "error",
}


@app.command()
def add(
    url: Annotated[str, typer.Argument(metavar="URL", help="Where to send, or - to read it from stdin.")],
    format: Annotated[
        Format | None,
        typer.Option(case_sensitive=False, help="Default: by the URL's host, or else json."),
    ] = None,
    after: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="What you read within this time is not sent. Default: 30s."),
    ] = None,
    events: Annotated[
        bool, typer.Option("--events", help="Send the room's events instead. For moderators.")
    ] = False,
    with_text: Annotated[bool, typer.Option("--with-text", help="Send messages' text too.")] = False,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Subscribe a URL. The same URL again replaces its subscription."""
    seconds = None if after is None else duration(after)
    if after is not None and (seconds is None or seconds > 86_400):
        raise typer.BadParameter("give --after a time from 0s to 1d, such as 30s or 5m.")
    me = chosen(room, name)
    added = me.notifications.add(
        typed_link(url), format=format, events=events, with_text=with_text, after_seconds=seconds
    )
    what = f"the events of {me.room.name}" if events else f"what needs {me.name} in {me.room.name}"
    test = command(me, f"notify test {added.subscription_id[:8]}")
    secret = [f"Its signing secret is shown only now: {added.secret}"] if added.secret else []
    report(
        added.json,
        as_json,
        f"{added.site} will be told of {what}, as {added.format}. Try it with {test}.",
        *secret,
    )


@app.command("list")
def list_subscriptions(room: InRoom = None, name: AsName = None, as_json: AsJson = False) -> None:
    """List your subscriptions, each with its last attempt."""
    found = [each.json for each in chosen(room, name).notifications.list()]
    print_list(found, COLUMNS, as_json, empty="No subscriptions. Add one with `relay notify add URL`.")


@app.command()
def test(which: Which = None, room: InRoom = None, name: AsName = None, as_json: AsJson = False) -> None:
    """Send a test notice now. If it arrives, a subscription that was off is on again."""
    me = chosen(room, name)
    tested = me.notifications.test(_meant(me, which).subscription_id)
    if as_json or not tested.error:
        report(tested.json, as_json, f"{tested.site} took the test notice.")
    if tested.error:
        raise CommandError(f"{tested.site} did not take the test notice. {tested.error}")


@app.command()
def remove(which: Which = None, room: InRoom = None, name: AsName = None, as_json: AsJson = False) -> None:
    """End a subscription."""
    me = chosen(room, name)
    found = _meant(me, which)
    me.notifications.remove(found.subscription_id)
    report(found.json, as_json, f"{found.site} will no longer be told.")


def _meant(me: Participant, typed: str | None) -> Subscription:
    """What was typed is not repeated, since it may be the URL."""
    start = (typed or "").strip().lower()
    found = [each for each in me.notifications.list() if each.subscription_id.startswith(start)]
    if len(found) != 1:
        problem = "Several subscriptions fit" if found else "You have no such subscription"
        raise CommandError(f"{problem}. Give an id from {command(me, 'notify list')}.")
    return found[0]
