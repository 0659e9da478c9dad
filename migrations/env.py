"""Alembic's entry point. The relay passes its own connection; the `alembic` command uses the settings."""

import asyncio

from alembic import context
from sqlalchemy import Connection, MetaData

from relay.server.operator.postgres.private import reach_database
from relay.server.platform.db.migrate import schema_transaction
from relay.server.settings import load_settings


def run(connection: Connection, metadata: MetaData | None = None) -> None:
    context.configure(connection=connection, target_metadata=metadata)
    context.run_migrations()


async def run_for_command(url: str) -> None:
    import relay.server.app  # Every feature adds its tables as it is imported.
    import relay.server.platform.db.tables

    async with schema_transaction(url) as connection:
        await connection.run_sync(run, relay.server.platform.db.tables.metadata)


if "connection" in context.config.attributes:
    run(context.config.attributes["connection"])
else:
    with reach_database(load_settings()) as database_url:
        asyncio.run(run_for_command(database_url))
