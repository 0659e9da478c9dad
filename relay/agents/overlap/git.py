"""Asking git what has changed. It takes no lock, fetches nothing and runs none of the project's programs."""

import os
import re
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil

_SECONDS = 120
_TRUNKS = ("main", "master", "trunk")
_BASES = (
    *(f"refs/heads/{name}" for name in _TRUNKS),
    *(f"refs/remotes/*/{name}" for name in ("HEAD", *_TRUNKS)),
)
_SETTINGS = {"core.fsmonitor": "", "core.hooksPath": os.devnull, "core.preloadIndex": "false"}
_SETTINGS |= {"log.showSignature": "false", "log.follow": "false"}
# A user's own settings still count, since they say what is ignored and which folders are safe.
_KEPT = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH")
_VARIABLES = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
_NAMES = ("diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=all")
# How the reflog begins for a commit that was written here, and not fetched or switched to.
_MADE_HERE = ("commit:", "commit (amend)", "commit (initial)", "cherry-pick", "revert", "am:")
_RECENT_COMMITS = 20_000
_SEARCHED_COMMITS = 300
_MOST_WORKTREES = 20


class GitFailed(Exception):
    pass


class Git:
    def __init__(self, top: Path) -> None:
        self.top = top
        self._settings = dict(_SETTINGS)

    def _output(self, *arguments: str, given: str = "", may_fail: bool = False) -> str:
        """`may_fail` is for the commands whose status 1 means that there is nothing."""
        variables = {name: each for name, each in os.environ.items() if name[:4] != "GIT_" or name in _KEPT}
        variables |= _VARIABLES | {"GIT_CONFIG_COUNT": str(len(self._settings))}
        for number, (name, value) in enumerate(self._settings.items()):
            variables |= {f"GIT_CONFIG_KEY_{number}": name, f"GIT_CONFIG_VALUE_{number}": value}
        command, pipe = ["git", "-C", str(self.top), "--literal-pathspecs", *arguments], subprocess.PIPE
        with subprocess.Popen(
            command, env=variables, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        ) as git:
            with suppress(psutil.Error):
                psutil.Process(git.pid).nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 5))
            try:
                output = git.communicate(os.fsencode(given), _SECONDS)[0]
            except subprocess.TimeoutExpired:
                git.kill()
                raise GitFailed from None
        if git.returncode not in (0, int(may_fail)):
            raise GitFailed
        return os.fsdecode(output)

    def _names(self, *arguments: str, given: str = "") -> set[str]:
        return set(self._output(*_NAMES, *arguments, given=given).split("\0")) - {""}

    def uncommitted(self) -> dict[str, bool]:
        """Each path, and whether git tracks it. A rename is both of its names."""
        # To compare a file, git would run the filter that the project's attributes name.
        for name in self._output("config", "-z", "--name-only", "--list").split("\0"):
            if name.startswith("filter."):
                stem = name.rpartition(".")[0]
                self._settings |= {f"{stem}.clean": "", f"{stem}.process": "", f"{stem}.required": "false"}
        options = ("--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=all")
        lines = self._output("status", *options).split("\0")
        # A path that ends in a slash is another repository, or a worktree.
        return {line[3:]: line[0] != "?" for line in lines if line and not line.endswith("/")}

    def head(self) -> str:
        """Empty before the first commit."""
        return self._output("rev-parse", "-q", "--verify", "HEAD", may_fail=True).strip()

    def first_commit(self) -> str:
        """In a shallow clone, the first that it has."""
        return self._output("rev-list", "--first-parent", "--max-parents=0", "HEAD", "--").strip()

    def recent_commits(self) -> list[str]:
        return self._output("rev-list", f"--max-count={_RECENT_COMMITS}", "--all").split()

    def bases(self) -> list[str]:
        """The tips of the branches that work here is merged into."""
        lines = self._output("for-each-ref", "--format=%(HEAD)%(objectname) %(refname)", *_BASES).splitlines()
        is_on_trunk = any(line[0] == "*" for line in lines)
        found = {line[1:].split()[0] for line in lines if not is_on_trunk or " refs/remotes/" in line}
        if not lines and (self.top / ".git").is_file():
            found = set(
                self._output("rev-parse", "-q", "--verify", "main-worktree/HEAD", may_fail=True).split()
            )
        return sorted(found)

    def worktree_heads(self) -> list[str]:
        """The commits that the repository's worktrees are at."""
        lines = self._output("worktree", "list", "--porcelain").split("\n")
        heads = {
            line.removeprefix("HEAD ") for line in lines if re.fullmatch("HEAD 0*[1-9a-f][0-9a-f]*", line)
        }
        return sorted(heads)[:_MOST_WORKTREES]

    def unmerged(self, head: str, bases: list[str]) -> set[str]:
        """What was committed here, and is in none of the bases, whether by a merge or a squash."""
        forks = [self._output("merge-base", base, head, may_fail=True).strip() for base in bases]
        if not bases or head in forks:
            return set()
        return set.intersection(*(self._names(each, head) for each in {*bases, *forks} if each))

    def made_here(self) -> list[str]:
        """The latest commits that were written in this checkout."""
        lines = self._output("log", "--walk-reflogs", "--max-count=100", "--format=%H %gs", "HEAD", "--")
        entries = (line.partition(" ") for line in lines.split("\n"))
        return [commit for commit, _, action in entries if action.startswith(_MADE_HERE)]

    def changed_by(self, commits: set[str]) -> set[str]:
        given = "".join(f"{each}\n" for each in commits)
        return self._names("--stdin", "--no-commit-id", "--root", given=given) if commits else set()

    def versions(self, head: str) -> list[tuple[str, str]]:
        """Each path and blob that the latest commits wrote, newest first. A deletion's blob is empty."""
        commits = self._output("rev-list", f"--max-count={_SEARCHED_COMMITS}", head, "--")
        options = ("-r", "-z", "-c", "--raw", "--no-renames", "--no-commit-id", "--stdin")
        fields = self._output("diff-tree", *options, given=commits).split("\0")
        blobs = (each.split()[-2] for each in fields[:-1:2])
        return [
            (path, blob if blob.strip("0") else "") for blob, path in zip(blobs, fields[1::2], strict=True)
        ]
