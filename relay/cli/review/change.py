"""The change that is reviewed: the working folder against a commit, as one diff in UTF-8."""

import codecs
import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import chdir, suppress
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from relay.agents.responder import confinement
from relay.agents.responder.readable import holds_variables
from relay.cli.review.git import Git, TooLong, scratch, top_of
from relay.shared.errors import CommandError
from relay.shared.reviews import CHANGE_BYTES

MOST_FILES = 2000

_CONVENTIONS = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", "CONVENTIONS.md", ".github/copilot-instructions.md")
_MOST_CONVENTIONS = 10
_PATCH = ("-p", "-U8", "--no-ext-diff", "--no-textconv", "--no-color")
_FILE = re.compile(rb"^(?=diff --git )", re.MULTILINE)
_BINARY = re.compile(rb'^Binary files (/dev/null|.+?) and (/dev/null|"?b/.+) differ\n', re.MULTILINE)


class Change(NamedTuple):
    top: Path
    # None before the first commit.
    commit: str | None
    # Where it is measured from, if that is another commit than `commit`, or was asked for.
    base: str | None
    is_dirty: bool
    diff: str
    files: list[str]
    # Each name, with the reason.
    left_out: dict[str, str]
    conventions: dict[str, str]


def collect(folder: Path, ref: str | None, paths: Sequence[str]) -> Change:
    """All of the repository, unless `paths` narrow it. They are git's pathspecs, from `folder`."""
    top = top_of(folder)
    with chdir(top):
        # It also refuses a repository that is the whole home folder.
        private = confinement.readable_here(()).private
    with scratch(top) as git:
        commit = _commit(git, "HEAD")
        base = None if ref is None else _merge_base(git, commit, ref)
        start = base or commit or git.line("hash-object", "-t", "tree", "-w", "--stdin")
        git.folder = folder
        new = git.names("ls-files", "--full-name", "--others", "--exclude-standard", "--", *paths or [":/"])
        git.folder = top
        _check_count(new)
        left_out = {name: "a repository of its own" for name in new if name.endswith("/")}
        new -= {*left_out, *_own_output(top, new)}
        ignored = git.names("ls-files", "--cached", "--ignored", "--exclude-standard", f"--with-tree={start}")
        staged = _changed(git, folder, start, paths, "--cached")
        git.intend_to_add(sorted(new))
        changed = _changed(git, folder, start, paths, "--ignore-submodules=dirty")
        _check_count(changed)
        left_out |= dict.fromkeys(staged - changed, "staged, and since undone in the folder")
        if (top / ".gitmodules").exists():
            inside = _changed(git, folder, start, paths, "--ignore-submodules=none") - changed
            left_out |= dict.fromkeys(inside, "changed inside a submodule")
        why_withheld = partial(_why_withheld, top, private, ignored)
        left_out |= {name: why for name in changed if (why := why_withheld(name))}
        files = sorted(changed - left_out.keys())
        try:
            diff = _diff(git, start, files, left_out) if files else ""
        except TooLong:
            raise _too_large(f"{CHANGE_BYTES:,} bytes as a diff") from None
        is_dirty = not commit or bool(_changed(git, folder, commit, paths, "--ignore-submodules=dirty"))
        conventions = _conventions(git, files, why_withheld)
    return Change(top, commit, base, is_dirty, diff, files, dict(sorted(left_out.items())), conventions)


def _commit(git: Git, ref: str) -> str | None:
    return git.found("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")


def _merge_base(git: Git, commit: str | None, ref: str) -> str:
    if commit is None:
        raise CommandError("This repository has no commit yet. Leave out --base to review all its files.")
    # A CI job's clone has the remote's branches, and none of its own.
    other = _commit(git, ref) or _commit(git, f"origin/{ref}")
    if other and (base := git.found("merge-base", other, commit)):
        return base
    fault = f"{ref} and HEAD have no commit in common" if other else f'no commit is called "{ref}"'
    if git.line("rev-parse", "--is-shallow-repository") == "true":
        raise CommandError(
            f"In this shallow clone, {fault}. Fetch the history, with `fetch-depth: 0` in GitHub Actions or "
            "`git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`."
        )
    raise CommandError(f"In this repository, {fault}. Give --base the branch that the change began from.")


def _changed(git: Git, folder: Path, start: str, paths: Sequence[str], how: str) -> set[str]:
    listing = ("diff", "-z", "--name-only", "--no-renames", how, start, "--", *paths)
    return {os.fsdecode(each) for each in git.output("-C", str(folder), *listing).split(b"\0") if each}


def _check_count(names: set[str]) -> None:
    if len(names) > MOST_FILES:
        raise _too_large(f"{MOST_FILES:,} files")


def _too_large(limit: str) -> CommandError:
    return CommandError(
        f"The change is over {limit}, which is the most that is reviewed. Have git ignore what is generated, "
        "or name a part, as in `relay review src` or `relay review ':!package-lock.json'`."
    )


def _own_output(top: Path, names: Iterable[str]) -> set[str]:
    """The shell has already made the file of `relay review > review.sarif`."""
    own = set()
    for name in names:
        with suppress(OSError):
            if any(os.path.samestat((top / name).lstat(), os.fstat(each)) for each in (1, 2)):
                own.add(name)
    return own


def _why_withheld(top: Path, private: Sequence[Path], ignored: set[str], name: str) -> str | None:
    """What an agent's copy of the folder leaves out."""
    if any(map((top / name).is_relative_to, private)):
        return "the relay's own"
    if name in ignored:
        return "ignored by git"
    return "it may hold secrets" if holds_variables(PurePosixPath(name).name) else None


def _diff(git: Git, start: str, files: Sequence[str], left_out: Iterable[str]) -> str:
    for name in files:
        # Git would read all of it first.
        if _size(git.folder / name) > 20 * CHANGE_BYTES and _is_text(git.folder / name):
            raise TooLong
    # A name also stands for what is under it, where a file and a folder have changed places.
    under = tuple(f"{name}/" for name in files)
    chosen = [f":(literal){name}" for name in files]
    chosen += [f":(literal,exclude){name}" for name in left_out if name.startswith(under)]
    how = (*_PATCH, "-M", f"-l{MOST_FILES}", "--ignore-submodules=dirty", "--submodule=short")
    patch = git.output("diff-index", *how, start, "--", *chosen, most=CHANGE_BYTES)
    diff = _decoded(b"".join(_as_text(git, start, each) for each in _FILE.split(patch)))
    if len(diff.encode()) > CHANGE_BYTES:
        raise TooLong
    return diff


def _size(path: Path) -> int:
    return path.stat().st_size if path.is_file() and not path.is_symlink() else 0


def _encoding(data: bytes) -> str | None:
    """None for what is not text."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    return None if b"\0" in data[:8000] else "utf-8-sig"


def _is_text(path: Path) -> bool:
    with path.open("rb") as file:
        return _encoding(file.read(8000)) is not None


def _decoded(data: bytes, encoding: str = "utf-8") -> str:
    return data.decode(encoding, "backslashreplace").replace("\0", "\\x00")


def _as_text(git: Git, start: str, section: bytes) -> bytes:
    """Git also calls UTF-16 binary, and whatever an attribute tells it to, which would hide a change."""
    if not (binary := _BINARY.search(section)):
        return section
    old, new = (_unquoted(each) for each in binary.groups())
    if new is None or not _size(git.folder / new) or not _is_text(git.folder / new):
        return section
    blobs = []
    # As git would store it, so a file that a filter encrypts stays unread.
    for stored in (old and f"{start}:{old}", git.line("hash-object", "-w", "--", new)):
        data = git.output("cat-file", "blob", stored, most=20 * CHANGE_BYTES) if stored else b""
        if not (encoding := _encoding(data)):
            return section
        blob = git.output("hash-object", "-w", "--stdin", given=_decoded(data, encoding).encode())
        blobs.append(blob.decode().strip())
    patch = git.output("diff", *_PATCH, "--text", *blobs, most=CHANGE_BYTES)
    if (hunks := patch.find(b"\n@@")) < 0:
        return section
    return section[: binary.start()] + b"--- %b\n+++ %b" % binary.groups() + patch[hunks:]


def _unquoted(name: bytes) -> str | None:
    if name.startswith(b'"'):
        name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")
    return None if name == b"/dev/null" else os.fsdecode(name[2:])


def _conventions(git: Git, files: Sequence[str], why_withheld: Callable[[str], str | None]) -> dict[str, str]:
    """Those at the top, then those above a changed file. A link must end at a file that is shared."""
    folders = {above for name in files for above in PurePosixPath(name).parents}
    shared = git.names("ls-files", "--cached", "--others", "--exclude-standard")
    wanted = [
        str(folder / name)
        for folder in sorted(folders, key=lambda each: (len(each.parts), each))
        for name in _CONVENTIONS
    ]
    found: dict[str, str] = {}
    for name in [each for each in wanted if each in shared] or {"CONTRIBUTING.md"} & shared:
        real = Path(os.path.realpath(git.folder / name))
        target = real.relative_to(git.folder).as_posix() if real.is_relative_to(git.folder) else ""
        if target in shared and not why_withheld(target) and _size(real):
            with real.open("rb") as file:
                data = file.read(CHANGE_BYTES)
            found.setdefault(_decoded(data, _encoding(data) or "utf-8"), name)
    return {name: text for text, name in [*found.items()][:_MOST_CONVENTIONS]}
