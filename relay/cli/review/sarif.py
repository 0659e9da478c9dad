"""A review as SARIF 2.1.0, with what GitHub's code scanning requires."""

import hashlib
import os
import re
from collections import Counter
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from relay.cli.output import plain
from relay.client import Council, Finding
from relay.shared.reviews import SEVERITIES

_LEVELS = {"critical": "error", "high": "error", "medium": "warning", "low": "note"}


def document(council: Council, first_file: str, left_out: list[str]) -> dict[str, Any]:
    """A result needs a place, so one whose file is not in the change is put at `first_file`."""
    seen = Counter[str]()
    gaps = [*council.gaps, *(f"{each.name} wrote:\n{each.text}" for each in council.unparsed)]
    driver = {
        "name": "Council Relay",
        "version": version("council-relay"),
        "rules": [*map(_rule, SEVERITIES)],
    }
    invocation = {
        "executionSuccessful": not council.gaps,
        "toolExecutionNotifications": [
            {"level": level, "message": _message(each)}
            for level, lines in (("error", gaps), ("warning", left_out))
            for each in lines
        ],
    }
    results = [_result(each, first_file, seen) for each in council.findings]
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "invocations": [invocation], "results": results}],
    }


def _rule(severity: str) -> dict[str, Any]:
    return {
        "id": f"review/{severity}",
        "shortDescription": {"text": f"Review finding of {severity} severity"},
        "fullDescription": {"text": f"A reviewer of this change reported a fault, and rated it {severity}."},
        "help": {"text": "A reviewer can be wrong. Check its evidence against the code."},
        "defaultConfiguration": {"level": _LEVELS[severity]},
    }


def _message(text: str) -> dict[str, str]:
    """In a message, brackets would make a link and braces a placeholder."""
    escaped = re.sub(r"[\\\[\]]", r"\\\g<0>", "\n".join(map(plain, text.split("\n"))))
    return {"text": escaped.replace("{", "{{").replace("}", "}}")}


def _result(finding: Finding, first_file: str, seen: Counter[str]) -> dict[str, Any]:
    is_placed = finding.place == "in_change"
    file = finding.file if is_placed or finding.place == "line_not_in_change" else first_file
    line = (is_placed and finding.line) or 1
    said = f"{finding.file}:{finding.line}" if finding.line else finding.file
    doubt = "" if is_placed else f" It was reported at {said}, which is not in the change."
    # By the line's text, so an alert stays the same one when its line moves or a reviewer rewords it.
    mark = hashlib.sha256(f"{finding.file}\n{finding.code or finding.line}".encode()).hexdigest()[:16]
    seen[mark] += 1
    width = len((finding.code or "").encode("utf-16-le")) // 2
    region = {"startLine": line, "startColumn": 1, "endLine": line, "endColumn": width + 1}
    place = {"artifactLocation": {"uri": quote(os.fsencode(file))}, "region": region}
    return {
        "ruleId": f"review/{finding.severity}",
        "level": _LEVELS[finding.severity],
        "message": _message(f"{finding.evidence}\n\nFound by {', '.join(finding.found_by)}.{doubt}"),
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"primaryLocationLineHash": f"{mark}:{seen[mark]}"},
        "properties": {"severity": finding.severity, "foundBy": finding.found_by, "place": finding.place},
    }
