from typing import Annotated, Literal, NotRequired

from pydantic import Field

from relay.server.platform.shapes import Answer, EntryId, Natural
from relay.server.work.rounds.schemas import Outcome
from relay.shared.reviews import Severity

PlaceCheck = Literal["in_change", "line_not_in_change", "file_not_in_change", "unchecked"]


class Finding(Answer):
    """All that was reported of one place."""

    file: str
    line: Annotated[Natural | None, Field(description="In the new file. Null for a file as a whole.")]
    severity: Annotated[Severity, Field(description="The gravest that anyone gave.")]
    evidence: Annotated[str, Field(description="Each different report, the gravest first.")]
    found_by: list[str]
    entry_ids: Annotated[list[EntryId], Field(description="The answers that reported it.")]
    place: Annotated[PlaceCheck, Field(description="`unchecked` if the council has no diff.")]
    code: NotRequired[Annotated[str, Field(description="The line, as the change has it.")]]


class Unparsed(Answer):
    """An answer that may hold more findings than could be read from it."""

    name: str
    entry_id: EntryId
    text: str


class Review(Answer):
    outcome: NotRequired[
        Annotated[Outcome, Field(description="The ended council's, but never `complete` if there are gaps.")]
    ]
    findings: Annotated[list[Finding], Field(description="The gravest first.")]
    unparsed: list[Unparsed]
    gaps: Annotated[list[str], Field(description="Why these may not be all. Empty for a whole review.")]


class Hunk(Answer):
    old_start: Natural
    new_start: Natural
    lines: Annotated[list[str], Field(description="Each begins with `+`, `-` or a space.")]


class ReviewedFile(Answer):
    file: Annotated[str, Field(description="As a finding names it.")]
    deleted: Annotated[bool, Field(description="Its findings have the old file's line numbers.")]
    hunks: Annotated[list[Hunk], Field(description="Empty if it is binary, or was only renamed.")]


class ReviewedChange(Answer):
    files: Annotated[list[ReviewedFile], Field(description="Empty if no diff of up to 1 MB is attached.")]
