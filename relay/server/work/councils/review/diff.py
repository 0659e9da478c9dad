"""The files and lines that a unified diff shows. No I/O."""

import codecs
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

_HUNK = re.compile(r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+(\d{1,9})(?:,(\d{1,9}))? @@")
_NOTHING = "/dev/null"


class Diff:
    def __init__(self, text: str) -> None:
        # Each file's lines by their new numbers. A deleted file's have their old ones.
        self.files: dict[str, dict[int, str]] = {}
        # Each file's hunks, as `schemas.Hunk`.
        self.hunks = defaultdict[str, list[dict[str, Any]]](list)
        self.deleted = set[str]()
        self._renamed: dict[str, str] = {}
        # Only a line feed ends a line of a diff.
        lines, old, new = iter(text.split("\n")), "", ""
        for line in lines:
            if line.startswith("diff --git "):
                both = line.removeprefix("diff --git ").rstrip("\r")
                old, new = _name(both[: len(both) // 2], "a/"), _name(both[len(both) // 2 + 1 :], "b/")
                if old == new:
                    self.files.setdefault(new, {})
            elif line.startswith(("rename from ", "copy from ")):
                old = _name(line.split(" ", 2)[2])
            elif line.startswith(("rename to ", "copy to ")):
                new = self._renamed[old] = _name(line.split(" ", 2)[2])
                self.files.setdefault(new, {})
            elif line.startswith("--- "):
                old = _name(line[4:], "a/")
            elif line.startswith("+++ "):
                new = _name(line[4:], "b/")
            elif hunk := _HUNK.match(line):
                body = _body(lines, int(hunk[2] or 1), int(hunk[4] or 1))
                name, start, other = (old, hunk[1], "+") if new == _NOTHING else (new, hunk[3], "-")
                shown = (each[1:] for each in body if each[0] != other)
                self.files.setdefault(name, {}).update(enumerate(shown, int(start)))
                self.hunks[name].append({"old_start": int(hunk[1]), "new_start": int(hunk[3]), "lines": body})
                if new == _NOTHING:
                    self.deleted.add(name)
        self._by_last_part = defaultdict[str, list[str]](list)
        for name in self.files:
            self._by_last_part[name.rpartition("/")[2]].append(name)

    def file_meant(self, written: str) -> str | None:
        """Reviewers also write `b/PATH`, the path in their own copy, a path's end, and a former name."""
        path = written if written in self.files else written.replace("\\", "/").removeprefix("./")
        if path in self.files or path in self._renamed:
            return path if path in self.files else self._renamed[path]
        namesakes = self._by_last_part.get(path.rpartition("/")[2], [])
        if path.startswith(("a/", "b/")) and path[2:] in namesakes:
            return path[2:]
        if path.startswith("/"):
            return max((each for each in namesakes if path.endswith(f"/{each}")), key=len, default=None)
        fitting = list(islice((each for each in namesakes if each.endswith(f"/{path}")), 2))
        return fitting[0] if len(fitting) == 1 else None


def _name(written: str, prefix: str = "") -> str:
    name = written.rstrip("\r").partition("\t")[0]
    if name.startswith('"'):
        # As in C, by bytes.
        raw = codecs.decode(name[1:-1].encode(), "unicode_escape", "replace").encode("latin-1", "replace")
        name = raw.decode(errors="backslashreplace")
    return name.removeprefix(prefix)


def _body(lines: Iterator[str], olds: int, news: int) -> list[str]:
    """A hunk's lines are counted off, since one of them may look like a file's heading."""
    body = []
    while (olds > 0 or news > 0) and (line := next(lines, None)) is not None:
        if not line.startswith("\\"):
            sign = line[0] if line.startswith(("+", "-")) else " "
            olds, news = olds - (sign != "+"), news - (sign != "-")
            body.append(sign + line[1:].rstrip("\r"))
    return body


def changed_files(text: str) -> list[Any]:
    """As `schemas.ReviewedFile`."""
    diff = Diff(text)
    return [{"file": name, "deleted": name in diff.deleted, "hunks": diff.hunks[name]} for name in diff.files]
