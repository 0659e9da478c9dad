"""What a reviewer reports of one fault, and the words for its severity and place. No I/O."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from relay.server.work.councils.review.diff import Diff
from relay.shared.reviews import Severity

_WORDS: dict[Severity, str] = {
    "critical": "critical blocker blocking fatal p0",
    "high": "high major severe serious important error p1",
    "medium": "medium med moderate warning p2",
    "low": "low minor nit nitpick trivial suggestion info p3",
}
SEVERITY_OF = {word: severity for severity, words in _WORDS.items() for word in words.split()}
# The prompt's own example, which a small model may hand back.
_EXAMPLE = "path/to/file.py"

_LINE = (
    r"(?::\s?L?|#L|[\s,;:|(*]{1,8}(?:(?:at|on) )?(?:lines?[\s:*]{0,5}|L))(\d{1,9})(?:[-:\u2013]L?\d{1,9})?"
)
_NUMBER = re.compile(rf"[`'\"*]{{0,3}}{_LINE}(?!\w)", re.IGNORECASE)
_CELL = re.compile(r"[`*]{0,3} ?\| ?(\d{1,9})(?:[-\u2013]\d{1,9})? ?(?=\|)")
_BEFORE_NAME = re.compile(r"^|(?<=[\s`'\"*(\[|:=])(?=\S)")
_PATH = re.compile(r"[\w.@+~/\\-]*(?:/[\w.-]+|\w\.[^\W\d]\w*)|[A-Z]\w*file")


class Report(NamedTuple):
    severity: Severity
    file: str
    line: int | None
    evidence: str


@dataclass
class Reading:
    reports: list[Report] = field(default_factory=list)
    says_none: bool = False
    # Something in it may be a finding, and could not be read as one.
    has_rest: bool = False

    @property
    def is_whole(self) -> bool:
        return not self.has_rest and (bool(self.reports) or self.says_none)

    def add(self, severity: Severity | None, file: str | None, line: int | None, evidence: str) -> None:
        if severity and file and file != _EXAMPLE and evidence:
            self.reports.append(Report(severity, file, line or None, evidence))
        else:
            self.has_rest = True


class Place(NamedTuple):
    file: str
    line: int
    start: int
    end: int


def place_in(text: str, diff: Diff) -> Place | None:
    """The first, such as `a.py:3` or `a.py, line 3`. A name with spaces is known by being in the change."""
    for number in [*_NUMBER.finditer(text), *_CELL.finditer(text)][:4]:
        names = [
            (each.start(), text[each.start() : number.start()])
            for each in _BEFORE_NAME.finditer(text, 0, number.start())
        ]
        known = (each for each in names if each[1] in diff.files or diff.file_meant(each[1]))
        likely = (each for each in names if _PATH.fullmatch(each[1][-200:]) and "//" not in each[1])
        if found := next(known, None) or next(likely, None):
            return Place(found[1], int(number[1]), found[0], number.end())
    return None


def file_in(word: str, diff: Diff) -> str | None:
    name = word.strip(" `'\"*,:;")
    return name if diff.file_meant(name) or _PATH.fullmatch(name[-200:]) else None
