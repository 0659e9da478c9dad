"""`relay key` and `relay device`."""

import sys
from typing import Annotated, Any

import typer

from relay.cli.output import AsJson, Columns, moment, print_list, report, say, warn
from relay.cli.participant.actor import AsName, InRoom, chosen, command
from relay.client.network import reach_advice
from relay.shared.durations import duration
from relay.shared.errors import CommandError
from relay.shared.keys import read_device_link, read_key

app = typer.Typer(no_args_is_help=True, help="Let a CI job or a script act as one name, with RELAY_KEY.")


def _seconds(typed: str) -> int:
    # A bare number could mean days or seconds.
    if typed.strip().isdigit() or not (seconds := duration(typed)):
        raise typer.BadParameter("give a length of time with its unit, such as 90d or 12h.")
    return seconds


Expires = Annotated[
    int | None, typer.Option(parser=_seconds, metavar="TIME", help="Such as 90d or 12h. Default: never.")
]


def _kind(key: Any) -> str:
    return "unopened link" if key["pending"] else "device" if key["device"] else "key"


COLUMNS: Columns = {
    "Id": "key_id",
    "Name": "name",
    "Kind": _kind,
    "Label": "label",
    "Moderates": lambda key: "yes" if key["moderates"] else "no",
    "Created": lambda key: moment(key["created_at"]),
    "Expires": lambda key: moment(key.get("expires_at")),
    "Last used": lambda key: moment(key.get("used_at")),
}


def warn_of_reach(origin: str, fingerprint: str | None) -> None:
    if advice := reach_advice(origin, fingerprint):
        warn(advice)


@app.command()
def create(
    name: Annotated[str, typer.Option("--as", metavar="NAME", help="A new name, or one of yours.")],
    expires: Expires = None,
    moderator: Annotated[bool, typer.Option("--moderator", help="Let it moderate, as you may.")] = False,
    room: InRoom = None,
    as_json: AsJson = False,
) -> None:
    """Print a new key, once. It acts as one name in one room."""
    me = chosen(room, None)
    made = me.keys.create(name, expires_in_seconds=expires, moderator=moderator)
    report(made.json, as_json, made.key)
    if not as_json and (key := read_key(made.key)):
        rights = ", and moderates" * made.moderates
        warn(
            f"As RELAY_KEY, it acts as {made.name} in {made.room_name}{rights}. It is not shown again.",
            f"{command(me, f'key revoke {made.key_id}')} ends it.",
        )
        warn_of_reach(key.origin, key.fingerprint)


@app.command("list")
def list_keys(room: InRoom = None, name: AsName = None, as_json: AsJson = False) -> None:
    """List your keys and devices in the room. The keys themselves are never shown."""
    print_list([each.json for each in chosen(room, name).keys.list()], COLUMNS, as_json, empty="No keys.")


@app.command()
def revoke(
    key_id: Annotated[str, typer.Argument(metavar="ID", help="Its id, or the start of it.")],
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """End a key or sign a device out, with whatever it made."""
    me, start = chosen(room, name), key_id.strip().lower()
    found = [each for each in me.keys.list() if start and each.key_id.startswith(start)]
    if len(found) != 1:
        # What was typed is not repeated, since it may be the key itself.
        cause = "Several keys have an id that starts so" if found else "You have no key with that id"
        raise CommandError(f"{cause} in {me.room.name}. {command(me, 'key list')} shows the ids.")
    me.keys.revoke(found[0].key_id)
    report(found[0].json, as_json, f"Revoked {found[0].key_id}. It no longer acts as {found[0].name}.")


def device(
    expires: Expires = None, room: InRoom = None, name: AsName = None, as_json: AsJson = False
) -> None:
    """Print a one-time link and its QR code, which make a phone or another computer you."""
    me = chosen(room, name)
    made = me.keys.device_link(expires_in_seconds=expires)
    if as_json:
        report(made.json, as_json)
        return
    _draw(made.link)
    say(made.link)
    warn(
        "Scan it, open it in a browser, or give it to `relay join`. It works once, "
        f"until {moment(made.expires_at)}.",
        f"Whoever uses it first is {me.name} in {me.room.name}.",
    )
    if link := read_device_link(made.link):
        warn_of_reach(link.origin, link.fingerprint)


def _draw(link: str) -> None:
    """Beside the result, so that a script reads only the link."""
    import io

    import segno

    drawn = io.StringIO()
    segno.make(link, micro=False, boost_error=False).terminal(drawn, compact=True)
    # White on black whatever the terminal's colours, since not every camera reads a negative.
    start, end = ("\x1b[97;40m", "\x1b[0m") if sys.stderr.isatty() else ("", "")
    for line in drawn.getvalue().splitlines():
        print(f"{start}{line}{end}", file=sys.stderr)
