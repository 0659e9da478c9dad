"""Whether a task's pattern covers a path. No I/O."""

from fnmatch import fnmatchcase
from unicodedata import normalize


def covers(pattern: str, path: str) -> bool:
    """From the repository's top. `*` stays in a folder, `**` does not, and a folder covers all that is in it.

    A peer wrote the pattern, so it becomes no expression that could take long to match.
    """
    names, reached = normalize("NFC", path).split("/"), {0}
    parts = [
        each for each in normalize("NFC", pattern).replace("\\", "/").split("/") if each not in ("", ".")
    ]
    for part in parts:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            # A name such as `[id].tsx` also stands for itself.
            left = (at for at in reached if at < len(names))
            reached = {at + 1 for at in left if names[at] == part or fnmatchcase(names[at], part)}
        if not reached:
            return False
    return True
