"""Finding a database for commands that must not create one."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from relay.server.operator.postgres.cluster import find_postmaster
from relay.server.operator.postgres.private import CLUSTER, explain_folder_failure, reach_database
from relay.server.settings import Settings
from relay.shared.errors import CommandError


def has_private_database(data_dir: Path) -> bool:
    with explain_folder_failure(data_dir):
        return (data_dir / CLUSTER / "PG_VERSION").exists()


def running_private_url(data_dir: Path) -> str | None:
    with explain_folder_failure(data_dir):
        postmaster = find_postmaster(data_dir.resolve() / CLUSTER)
    return postmaster.url if postmaster and postmaster.ready else None


@contextmanager
def reach_existing_database(settings: Settings) -> Iterator[str]:
    if settings.database_url is None and not has_private_database(settings.data_dir):
        raise CommandError(
            f"There is no database in {settings.data_dir}. "
            "Set RELAY_DATA_DIR or RELAY_DATABASE_URL as the relay has it."
        )
    with reach_database(settings) as url:
        yield url
