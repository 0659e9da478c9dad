"""Finding Postgres's programs, and installing them when there are none."""

import asyncio
import fcntl
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from relay.server.operator.postgres.account import Account
from relay.server.platform.db.catalog import OLDEST_MAJOR
from relay.shared.errors import CommandError

DOWNLOADED_MAJOR = 17
_COMPLETE = ".complete"
_USUAL_FOLDERS = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
    "home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
    "Applications/Postgres.app/Contents/Versions/*/bin",
)


def find_programs(account: Account, major: int | None = None, chosen: Path | None = None) -> Path:
    """The folder with `postgres` and `initdb`. `major` is the version that made the data, if there is any."""
    if chosen is not None:
        found = _major_version(chosen, account)
        if found is None:
            raise CommandError(
                f"RELAY_POSTGRES_BIN: {chosen} has no `postgres` and `initdb` that can be run."
            )
        if not _suits(found, major):
            needed = f"the data needs {major}" if major else f"the relay needs {OLDEST_MAJOR} or later"
            raise CommandError(f"RELAY_POSTGRES_BIN: {chosen} holds Postgres {found}, but {needed}.")
        return chosen
    for folder in _installed_folders():
        found = _major_version(folder, account)
        if found is not None and _suits(found, major):
            return folder
    folder = install_programs(_downloads(), major or DOWNLOADED_MAJOR)
    if _major_version(folder, account) is None:
        raise CommandError(
            f"The Postgres in {folder} does not run here. Install one, or set RELAY_DATABASE_URL."
        )
    return folder


def _suits(found: int, major: int | None) -> bool:
    return found == major if major else found >= OLDEST_MAJOR


def _installed_folders() -> Iterator[Path]:
    if on_path := shutil.which("postgres"):
        yield Path(on_path).resolve().parent
    for pattern in _USUAL_FOLDERS:
        yield from sorted(Path("/").glob(pattern), reverse=True)
    for marker in sorted(_downloads().glob(f"postgresql-*/{_COMPLETE}"), reverse=True):
        yield marker.parent / "bin"


def _major_version(folder: Path, account: Account) -> int | None:
    try:
        if not (folder / "initdb").is_file():
            return None
        version = re.search(r"\(PostgreSQL\) (\d+)", account.run(folder / "postgres", "--version").stdout)
    except OSError:
        return None
    return int(version[1]) if version else None


def _downloads() -> Path:
    # Under root, Postgres runs as another user, who cannot enter root's home.
    if os.geteuid() == 0:
        return platformdirs.site_cache_path("council-relay")
    return platformdirs.user_cache_path("council-relay")


def install_programs(downloads: Path, major: int) -> Path:
    """Install conda-forge's build under `downloads`, once, and return its folder of programs."""
    prefix = downloads / f"postgresql-{major}"
    umask = os.umask(0o022)
    try:
        downloads.mkdir(parents=True, exist_ok=True)
        with (downloads / "install.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (prefix / _COMPLETE).exists():
                print(f"Installing Postgres {major} from conda-forge in {prefix} ...", file=sys.stderr)
                shutil.rmtree(prefix, ignore_errors=True)
                with tempfile.TemporaryDirectory(dir=downloads) as cache:
                    asyncio.run(_install(prefix, major, Path(cache)))
                (prefix / _COMPLETE).touch()
    except Exception as error:  # rattler's errors have no narrower class in common.
        reason = str(error).strip().partition("\n")[0]
        raise CommandError(
            f"Cannot install Postgres {major}: {reason}. Install it yourself, or set RELAY_DATABASE_URL."
        ) from None
    finally:
        os.umask(umask)
    return prefix / "bin"


async def _install(prefix: Path, major: int, cache: Path) -> None:
    import rattler  # Slow to import, and most relays never need it.

    records = await rattler.solve(
        ["conda-forge"],
        [f"postgresql {major}.*"],
        gateway=rattler.Gateway(cache_dir=cache / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=cache / "packages", execute_link_scripts=False)
