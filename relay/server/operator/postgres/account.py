"""The system user that runs the private Postgres, which refuses to run as root."""

import os
import pwd
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from relay.shared.errors import CommandError


@dataclass(frozen=True)
class Account:
    """With no ids, it is the user who runs the relay."""

    uid: int | None = None
    gid: int | None = None

    def start(self, *command: str | Path, output: IO[bytes] | int) -> subprocess.Popen[bytes]:
        # PGPORT, PGDATA and the like are meant for another Postgres, and our secrets for none.
        environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("PG", "RELAY_", "ROOMS_"))
        }
        return subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            cwd="/",
            env=environment | {"LC_ALL": "C"},
            user=self.uid,
            group=self.gid,
            extra_groups=None if self.uid is None else [],
            # Ctrl-C must reach only the relay, which finishes its requests before it stops Postgres.
            start_new_session=True,
        )

    def run(self, *command: str | Path) -> subprocess.CompletedProcess[str]:
        with self.start(*command, output=subprocess.PIPE) as process:
            try:
                output, _ = process.communicate()
            finally:
                process.terminate()
        return subprocess.CompletedProcess(command, process.returncode, output.decode(errors="replace"))

    def own(self, path: Path) -> None:
        if self.uid is not None and self.gid is not None:
            os.chown(path, self.uid, self.gid)

    def can_enter(self, folder: Path) -> bool:
        return self.uid is None or self.run("/bin/sh", "-c", 'test -x "$0"', folder).returncode == 0


def postgres_account(cluster: Path | None = None) -> Account:
    """Under root: the owner of the existing data, else `postgres`, else `nobody`."""
    if os.geteuid() != 0:
        return Account()
    if cluster is not None and cluster.exists():
        status = cluster.stat()
        if status.st_uid == 0:
            raise CommandError(
                f"{cluster} belongs to root, and Postgres refuses to run as root. "
                "Give it to another user with `chown -R`."
            )
        return Account(status.st_uid, status.st_gid)
    for name in ("postgres", "nobody"):
        try:
            user = pwd.getpwnam(name)
        except KeyError:
            continue
        return Account(user.pw_uid, user.pw_gid)
    raise CommandError("Postgres refuses to run as root. Add a user named postgres, or run as another user.")
