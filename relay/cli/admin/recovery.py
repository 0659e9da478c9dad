"""`relay admin recover`: the one admin command that goes to the database, and so needs no token."""

import sys
from pathlib import Path

from relay.cli.confirmation import Yes, confirm
from relay.cli.output import AsJson, report, warn
from relay.shared.errors import CommandError
from relay.shared.signals import exit_on_stop_signal


def recover(yes: Yes = False, as_json: AsJson = False) -> None:
    """On the server, replace every issued operator token with a new one."""
    if sys.platform == "win32":
        raise CommandError("Run this on the server. A relay does not run on Windows.")
    exit_on_stop_signal(1)
    import asyncio

    from relay.server.operator.postgres.private import reach_database
    from relay.server.operator.serve.first_token import token_file
    from relay.server.settings import load_settings

    settings = load_settings()
    # Reaching a private Postgres that is not there would make an empty one.
    if settings.database_url is None and _is_missing(settings.data_dir / "postgres"):
        raise CommandError(
            f"There is no relay's database in {settings.data_dir}. "
            "Run this on the server, as the relay's user, with its RELAY_DATA_DIR or RELAY_DATABASE_URL."
        )
    confirm("This revokes every issued operator token. Tenants' tokens and machines keep working.", yes)
    file = token_file(settings.data_dir)
    with reach_database(settings) as url:
        token = asyncio.run(_replace_tokens(url, file))

    lines = [f"Revoked the issued operator tokens, and saved a new one in {file}"]
    # Anything but a terminal may be a log.
    if sys.stdout.isatty():
        lines.append(f"Admin token: {token}")
    report({"token": token, "file": str(file)}, as_json, *lines)
    if settings.admin_token is not None:
        warn(
            "RELAY_ADMIN_TOKEN is set. A relay started with it still accepts it, and commands prefer it to "
            "the saved token. To end it, unset it and restart the relay."
        )


def _is_missing(folder: Path) -> bool:
    from relay.server.operator.postgres.private import explain_folder_failure

    with explain_folder_failure(folder.parent):
        return not folder.exists()


async def _replace_tokens(database_url: str, file: Path) -> str:
    from relay.server.access.tenants import tokens
    from relay.server.operator.serve.first_token import save_token
    from relay.server.platform.db import pool
    from relay.server.platform.db.address import explain_failure

    with explain_failure(database_url):
        connection = await pool.open_connection(database_url)
        try:
            return await tokens.recover(connection, lambda token: save_token(token, file))
        finally:
            await connection.close()
