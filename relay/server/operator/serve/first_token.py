"""The operator token of a relay that was given none."""

import os
import sys
import tempfile
from pathlib import Path

from relay.server.access.tenants import tokens
from relay.server.operator.postgres.private import explain_folder_failure, make_data_folder
from relay.server.platform.db.address import explain_failure
from relay.server.platform.db.pool import open_connection


def token_file(data_dir: Path) -> Path:
    return data_dir / "admin-token"


async def provide_first_token(database_url: str, data_dir: Path) -> None:
    """Issue and save a token on the first start, and on every start say where it is."""
    file = token_file(data_dir)
    with explain_failure(database_url):
        connection = await open_connection(database_url)
        try:
            token = await tokens.issue_first(connection, lambda token: save_token(token, file))
            saved_works = await tokens.find(connection, _saved_id(file)) is not None
        finally:
            await connection.close()
    if token is not None:
        print(f"Issued an admin token and saved it in {file}")
        # Anything but a terminal may be a log.
        if sys.stdout.isatty():
            print(f"Admin token: {token}")
    elif saved_works:
        print(f"The admin token is in {file}")
    else:
        print(f"No working admin token is in {file}. If you have none, run `relay admin recover`.")


def _saved_id(file: Path) -> str:
    try:
        return tokens.public_id(file.read_text(encoding="utf-8-sig", errors="replace").strip()) or ""
    except OSError:
        return ""


def save_token(token: str, file: Path) -> None:
    """The file is whole and private from the moment it has its name."""
    with explain_folder_failure(file.parent):
        make_data_folder(file.parent)
        with tempfile.NamedTemporaryFile("w", dir=file.parent, prefix=".token-", delete=False) as draft:
            draft.write(token + "\n")
            draft.flush()
            os.fsync(draft.fileno())
        if file.exists():
            # It may open another database, and be the only copy.
            kept = file.rename(file.with_name(f"{file.name}.{file.stat().st_mtime_ns}"))
            print(f"Kept the earlier token file as {kept}", file=sys.stderr)
        Path(draft.name).replace(file)
