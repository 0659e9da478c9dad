"""Reviewers' answers as one list of findings. No I/O, and quick to import, as it runs in a side process."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from relay.server.work.councils.review import parse
from relay.server.work.councils.review.diff import Diff
from relay.server.work.councils.review.reports import Report
from relay.shared.reviews import SEVERITIES

_CODE_CHARACTERS = 200


class Said(NamedTuple):
    name: str
    entry_id: int
    text: str
    is_reviewer: bool


def merged(answers: Sequence[Said], change: str | None) -> tuple[list[Any], list[Said]]:
    """The findings, and the answers that were not wholly read.

    A chair can add a place or make one graver, and can neither drop nor soften one.
    """
    diff = Diff(change or "")
    places: dict[tuple[str, int | None], list[tuple[Said, Report]]] = {}
    unparsed = []
    for said in sorted(answers, key=lambda each: not each.is_reviewer):
        reading = (parse.read if said.is_reviewer else parse.additions)(said.text, diff)
        if not reading.is_whole:
            unparsed.append(said)
        for report in reading.reports:
            known = places.setdefault((diff.file_meant(report.file) or report.file, report.line), [])
            if said.is_reviewer or all(_rank(report) < _rank(each) for who, each in known if who is not said):
                known.append((said, report))
    findings = [_finding(file, line, reports, diff) for (file, line), reports in places.items()]
    findings.sort(key=lambda each: (SEVERITIES.index(each["severity"]), each["file"], each["line"] or 0))
    return findings, unparsed


def _rank(report: Report) -> int:
    return SEVERITIES.index(report.severity)


def _finding(file: str, line: int | None, reports: list[tuple[Said, Report]], diff: Diff) -> dict[str, Any]:
    reports.sort(key=lambda each: _rank(each[1]))
    finding = {
        "file": file,
        "line": line,
        "severity": reports[0][1].severity,
        "evidence": "\n\n".join(dict.fromkeys(report.evidence for _, report in reports)),
        "found_by": [*dict.fromkeys(said.name for said, _ in reports)],
        "entry_ids": [*dict.fromkeys(said.entry_id for said, _ in reports)],
    }
    if file not in diff.files:
        return finding | {"place": "file_not_in_change" if diff.files else "unchecked"}
    if line is None:
        return finding | {"place": "in_change"}
    if line not in diff.files[file]:
        return finding | {"place": "line_not_in_change"}
    return finding | {"place": "in_change", "code": diff.files[file][line][:_CODE_CHARACTERS]}
