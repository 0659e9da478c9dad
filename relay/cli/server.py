"""Commands that run on the relay's own host."""

import json
from typing import Annotated

import typer

from relay.cli.output import warn
from relay.shared.signals import exit_on_stop_signal


def serve(
    host: Annotated[
        str | None,
        typer.Option(help="The address to listen on. Default: 127.0.0.1, or with --lan the network's."),
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="The port; 0 picks a free one.")] = 8787,
    workers: Annotated[int, typer.Option(min=1, help="How many processes answer requests.")] = 1,
    lan: Annotated[
        bool, typer.Option("--lan", help="Serve other computers too, with a certificate of the relay's own.")
    ] = False,
) -> None:
    """Run the relay. With no RELAY_DATABASE_URL it runs its own Postgres."""
    exit_on_stop_signal(0)
    from relay.server.settings import load_settings, misspelt_names

    for name, meant in misspelt_names():
        warn(f"Warning: {name} is not a setting, so it is ignored. Did you mean {meant}?")
    settings = load_settings()
    from relay.server.operator.serve import run

    run.serve(settings, host, port, workers, lan=lan)


def migrate() -> None:
    """Bring the database's schema up to this release, and exit."""
    exit_on_stop_signal(1)
    import asyncio

    from relay.server.operator.postgres.private import reach_database
    from relay.server.platform.db import migrate as migrations
    from relay.server.settings import load_settings

    with reach_database(load_settings()) as url:
        before = asyncio.run(migrations.migrate(url))
    head = migrations.known_revisions()[-1]
    print(f"The database is {'already' if before == head else 'now'} at revision {head}.")


def openapi() -> None:
    """Print the OpenAPI description of the HTTP API."""
    from relay.server.app import openapi_document

    print(json.dumps(openapi_document(), indent=2))
