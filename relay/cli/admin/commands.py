"""The tree of `relay admin` commands."""

import typer

from relay.cli.admin import (
    audit,
    entries,
    invites,
    keys,
    machines,
    recovery,
    rooms,
    subscriptions,
    tenants,
    tokens,
)

app = typer.Typer(
    name="admin",
    no_args_is_help=True,
    help="Administer the relay at RELAY_URL, with RELAY_ADMIN_TOKEN or the token that it saved.",
)
for noun in (tenants, tokens, machines, rooms, invites, keys, entries, subscriptions):
    app.add_typer(noun.app, no_args_is_help=True)
app.command()(audit.audit)
app.command()(recovery.recover)
