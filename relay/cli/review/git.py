"""Running git with an index and a store of objects of its own, so that the repository stays as it is."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from relay.agents.responder.readable import ELSEWHERE
from relay.shared.errors import CommandError

# Settings that would run a program, write beside the index, stop at line ends or reshape a diff.
_SETTINGS = (
    *(
        "core.fsmonitor=",
        f"core.hooksPath={os.devnull}",
        "core.splitIndex=false",
        "core.sparseCheckout=false",
    ),
    *("core.safecrlf=false", "core.quotePath=false", "diff.suppressBlankEmpty=false"),
    *("diff.relative=false", "diff.autoRefreshIndex=true"),
)
_DROPPED = (*ELSEWHERE, "GIT_DIFF_OPTS", "GIT_LITERAL_PATHSPECS", "GIT_OBJECT_DIRECTORY")


class TooLong(Exception):
    pass


class Git:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.variables = {name: value for name, value in os.environ.items() if name not in _DROPPED}
        self.variables["GIT_OPTIONAL_LOCKS"] = "0"

    def output(self, *arguments: str, given: bytes = b"", most: int = -1) -> bytes:
        """Past `most` bytes, git is stopped and `TooLong` raised."""
        command = ["git", *(word for each in _SETTINGS for word in ("-c", each)), *arguments]
        with tempfile.TemporaryFile() as stdin, tempfile.TemporaryFile() as stderr:
            stdin.write(given)
            stdin.seek(0)
            with subprocess.Popen(
                command,
                cwd=self.folder,
                env=self.variables,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=stderr,
            ) as git:
                assert git.stdout
                output = git.stdout.read(most + 1 if most >= 0 else -1)
                if 0 <= most < len(output):
                    git.kill()
                    raise TooLong
            if git.returncode:
                stderr.seek(0)
                raise CommandError(f"Git cannot give the change: {os.fsdecode(stderr.read(600)).strip()}")
        return output

    def line(self, *arguments: str) -> str:
        return os.fsdecode(self.output(*arguments)).removesuffix("\n")

    def found(self, *arguments: str) -> str | None:
        try:
            return self.line(*arguments)
        except CommandError:
            return None

    def names(self, command: str, *arguments: str) -> set[str]:
        return {os.fsdecode(each) for each in self.output(command, "-z", *arguments).split(b"\0") if each}

    def intend_to_add(self, names: Sequence[str]) -> None:
        listed = b"\0".join(map(os.fsencode, names))
        adding = ("add", "--force", "--intent-to-add", "--pathspec-from-file=-", "--pathspec-file-nul")
        if names:
            self.output("--literal-pathspecs", *adding, given=listed)


def top_of(folder: Path) -> Path:
    if not shutil.which("git"):
        raise CommandError("A review needs git, which is not on the PATH. Install it.")
    try:
        return Path(Git(folder).line("rev-parse", "--show-toplevel"))
    except CommandError as error:
        error.add_note("Run `relay review` in a git repository's working folder.")
        raise


@contextmanager
def scratch(top: Path) -> Iterator[Git]:
    git = Git(top)
    index, objects = (top / git.line("rev-parse", "--git-path", each) for each in ("index", "objects"))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "objects/info").mkdir(parents=True)
        (folder / "objects/info/alternates").write_bytes(os.fsencode(objects) + b"\n")
        if index.exists():
            # With its time, by which git tells what may have changed since.
            shutil.copy2(index, folder / "index")
        git.variables |= {"GIT_INDEX_FILE": f"{folder}/index", "GIT_OBJECT_DIRECTORY": f"{folder}/objects"}
        yield git
