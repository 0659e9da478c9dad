"""A review's findings, as a part of its brief."""

import re
from collections.abc import AsyncIterator, Callable

from relay.server.messages.history.markdown_export import inline, visible
from relay.server.work.councils.review.schemas import Finding, Review

_PLACES = {
    "in_change": "",
    "line_not_in_change": " The change has no such line.",
    "file_not_in_change": " The change has no such file.",
    "unchecked": " The place is unchecked, as no diff is attached.",
}


async def parts(review: Review | None, quote: Callable[[str], str]) -> AsyncIterator[str]:
    if review is None:
        return
    yield "## Findings\n\n"
    if review["gaps"]:
        yield f"**This review is not whole.** {inline(' '.join(review['gaps']))}\n\n"
    elif not review["findings"]:
        yield "Each reviewer who answered found nothing.\n\n"
    for finding in review["findings"]:
        yield _heading(finding) + quote(finding["evidence"])


def _heading(finding: Finding) -> str:
    place = visible(" ".join(finding["file"].split())) + (f":{finding['line']}" if finding["line"] else "")
    # As code, a place can be copied from a terminal.
    shown = inline(place) if re.search("[`<]", place) else f"`{place}`"
    names = inline(", ".join(finding["found_by"]))
    return f"**{finding['severity']}** {shown}, found by {names}.{_PLACES[finding['place']]}\n\n"
