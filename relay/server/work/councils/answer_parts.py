"""The parts that the presets ask of a chair, found in its answer however they are dressed. No I/O."""

import re
from typing import NamedTuple

from relay.server.messages.history.markdown_quote import stretches

_NAMED = re.compile(
    r"(?P<dress>[#*_ \d.)]{0,16})(?:(?P<objections>objections?)|(?P<dissent>dissent)|(?P<rest>options?)"
    r"|(?P<recommendation>recommendations?)|(?P<unknowns>unknowns?)|(?P<next_step>next steps?))"
    r"(?P<more> \([^()\n]{1,60}\)| (?:and|&) \w{1,20}(?: \w{1,20})?)?"
    r"(?P<end>[*_ ]{0,4}(?::|\.\*\*|[\u2013\u2014]|- |\r?$))",
    re.IGNORECASE | re.MULTILINE,
)
_HEADINGS = re.compile(rf"^(?:{_NAMED.pattern}|#{{1,6}} )", _NAMED.flags)


class Parts(NamedTuple):
    """Together they hold all of the answer but the headings that named them."""

    recommendation: str = ""
    dissent: str = ""
    objections: str = ""
    unknowns: str = ""
    next_step: str = ""
    rest: str = ""


def _kind(heading: re.Match[str]) -> str | None:
    return next((name for name in Parts._fields if heading[name]), None)


def _level(heading: re.Match[str]) -> int:
    return len(heading[0]) - len(heading[0].lstrip("#"))


def _openings(answer: str) -> list[re.Match[str]]:
    found = [
        heading
        for text, is_code, start in stretches(answer)
        if not is_code
        for heading in _HEADINGS.finditer(answer, start, start + len(text))
    ]
    # Among real headings, a line such as `Options:` opens nothing, and nor does a lesser heading.
    if levels := [_level(each) for each in found if each["recommendation"] and _level(each)]:
        return [each for each in found if 0 < _level(each) <= levels[0] or (_level(each) and _kind(each))]
    return [each for each in found if _kind(each)]


def _body(heading: re.Match[str], text: str) -> str:
    """Emphasis that the heading left open closes in its text, as in `**Dissent:** none`."""
    opened = heading["dress"].strip("# .)0123456789")
    if not opened or opened in heading["end"]:
        return text
    return text.removeprefix(opened) if text.startswith(opened) else opened + text.lstrip(" ")


def of(answer: str) -> Parts:
    """With no part headed Recommendation, that is whatever stands under no other heading."""
    openings = _openings(answer)
    starts = [*(each.start() for each in openings), len(answer)]
    found: dict[str, list[str]] = {"rest": [answer[: starts[0]]]}
    for heading, end in zip(openings, starts[1:], strict=True):
        kind = _kind(heading) or "rest"
        is_needed = kind == "rest" or heading["more"] or kind in found
        text = answer[heading.start() : end] if is_needed else _body(heading, answer[heading.end() : end])
        found.setdefault(kind, []).append(text if is_needed else text.lstrip(" "))
    parts = Parts(**{kind: "".join(texts).strip("\r\n").rstrip() for kind, texts in found.items()})
    if parts.recommendation:
        return parts
    return parts._replace(recommendation=parts.rest, rest="") if parts.rest else Parts(answer.strip())
