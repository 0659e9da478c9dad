"""How grave a review's finding is, and how large a change may be."""

from typing import Literal, get_args

Severity = Literal["critical", "high", "medium", "low"]
# The gravest first.
SEVERITIES: tuple[Severity, ...] = get_args(Severity)

CHANGE_BYTES = 1_000_000
