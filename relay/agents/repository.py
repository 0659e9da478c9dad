"""The git repository around a folder, and keeping out of it the files that name this machine's paths."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from relay.agents.adapters import Change
from relay.agents.settings_text import text_of


def _git(folder: Path, *arguments: str) -> str | None:
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return done.stdout.decode(errors="surrogateescape").removesuffix("\n")


def _git_folder(folder: Path) -> Path | None:
    found = _git(folder, "rev-parse", "--git-common-dir")
    return (folder / found).resolve() if found else None


def root(folder: Path) -> Path:
    """The main checkout, also from a worktree. Outside a repository, the folder itself."""
    shared = _git_folder(folder)
    if shared and shared.name == ".git":
        return shared.parent
    return Path(_git(folder, "rev-parse", "--show-toplevel") or folder)


def _exclusion(agent: str, names: Sequence[str]) -> str:
    return f"# Added by `relay connect {agent}`.\n" + "".join(f"**/{name}\n" for name in names)


def excluding(folder: Path, agent: str, names: Sequence[str]) -> list[Change]:
    shared = _git_folder(folder)
    if not shared or all(_git(folder, "check-ignore", "--no-index", name) for name in names):
        return []
    text, lines = text_of(path := shared / "info/exclude") or "", _exclusion(agent, names)
    return [] if lines in text else [Change(path, lines + text)]


def is_shared_with(folder: Path, others: Sequence[Path]) -> bool:
    return root(folder) in map(root, others)


def no_longer_excluding(
    folder: Path, agent: str, names: Sequence[str], others: Sequence[Path]
) -> list[Change]:
    if not (shared := _git_folder(folder)) or is_shared_with(folder, others):
        return []
    text, lines = text_of(path := shared / "info/exclude") or "", _exclusion(agent, names)
    return [Change(path, text.replace(lines, "") or None)] if lines in text else []


def is_tracked(path: Path) -> bool:
    return path.exists() and bool(_git(path.parent, "ls-files", "--", path.name))
