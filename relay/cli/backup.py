"""`relay backup`, `relay restore` and `relay advance-ids`."""

import os
import sys
from typing import Annotated

import typer

from relay.shared import lan_file
from relay.shared.signals import exit_on_stop_signal

_WHAT_IS_BACK = (
    "Warning: access revoked since the backup is back, and so is text redacted or deleted since. "
    "Revoke, suspend and redact again before gateways reconnect."
)


def backup(file: Annotated[str, typer.Argument(help="The file to write, or - for stdout.")]) -> None:
    """Save the whole relay in one file. The relay may keep serving."""
    exit_on_stop_signal(1)
    from relay.server.operator.backup.files import STREAM
    from relay.server.operator.backup.save import back_up
    from relay.server.settings import load_settings

    settings = load_settings()
    manifest = back_up(settings, file)
    place, output = ("stdout", sys.stderr) if file == STREAM else (file, sys.stdout)
    print(f"Saved {manifest.rows:,} rows of {len(manifest.tables)} tables to {place}.", file=output)
    if os.path.exists(certificate := settings.data_dir / lan_file.CERTIFICATE):  # noqa: PTH110
        print(f"Keep a copy of {certificate} too. Other computers know this relay by it.", file=output)


def restore(file: Annotated[str, typer.Argument(help="The backup to read, or - for stdin.")]) -> None:
    """Fill an empty database or data folder from a backup."""
    exit_on_stop_signal(1)
    from relay.server.operator.backup import load
    from relay.server.settings import load_settings

    restored = load.restore(load_settings(), file)
    print(f"Restored the backup of {restored.manifest.created_at:%Y-%m-%d %H:%M:%S %Z}.")
    print(f"New entries get ids above {restored.ids_above}.")
    print("The backup's admin tokens work here. If you have none, run `relay admin recover` on this host.")
    print(_WHAT_IS_BACK, file=sys.stderr)
    for table in restored.left_out:
        print(f"Warning: the table {table!r} is not the relay's, and was left out.", file=sys.stderr)
    if restored.clock_is_behind:
        print(
            "Warning: the database's clock is behind the backup's time, so gateways may miss new entries. "
            "Set it right, then run `relay advance-ids`.",
            file=sys.stderr,
        )


def advance_ids() -> None:
    """Move entry ids above all issued before. Run it after restoring by other means."""
    exit_on_stop_signal(1)
    import asyncio

    from relay.server.operator.backup.entry_ids import advance_alone
    from relay.server.operator.postgres.find_existing import reach_existing_database
    from relay.server.settings import load_settings

    with reach_existing_database(load_settings()) as url:
        print(f"New entries get ids above {asyncio.run(advance_alone(url))}.")
    print(_WHAT_IS_BACK, file=sys.stderr)
