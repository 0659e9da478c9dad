"""A reviewer's answer as findings. No I/O.

It is asked for lines such as `FINDING high a.py:3 text`. Models dress those in Markdown, and also write
lists, tables, labelled blocks and JSON. What may be a finding and cannot be read makes the answer partial.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from relay.server.work.councils.review import parse_json
from relay.server.work.councils.review.diff import Diff
from relay.server.work.councils.review.reports import SEVERITY_OF, Reading, file_in, place_in
from relay.shared.answer_marks import CUT, PART_HEADING, UNFINISHED
from relay.shared.reviews import SEVERITIES, Severity

MOST_FINDINGS = 200

# A finding's severity and place are looked for in this much of a line.
_HEAD = 400
_ANY = "|".join(SEVERITY_OF)


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


_DRESS = re.compile(r"(?:[^\w./@~]|_(?=[A-Z])|\d{1,3}[.)](?=[\s*])){0,24}")
_ITEM = re.compile(r"\s*(?:[-*+\u2022]|\**\d{1,3}[.)]\**)\s|\s*\|")
_HEADING = re.compile(r"#{1,6} |\*\*[^*]+\*\*:?\s*$|[-=*_]{3,}\s*$")
_TABLE_TOP = _pattern(r"[\s|:-]+$|.*\|[\s*]*severity[\s*]*\|")
_MARKER = _pattern(r"(?:finding\b ?#?\d{0,3}|(?:issue|bug|problem) ?#?\d{1,3})(?![\w/]|\.\w)")
_LEADING = _pattern(rf"({_ANY})(?![\w/]|[.-]\w)(?: severity| priority)?")
_LABELLED = _pattern(
    rf"\b(?:severity|priority)[\s:=*_`\[]{{1,8}}({_ANY})\b"
    rf"|[\[(|][\s*]{{0,3}}({_ANY})(?: severity)?[\s*]{{0,3}}[\])|]"
    rf"|\*\*({_ANY})\*\*|\b({_ANY})[ -]severity\b|[\u2013\u2014-] ({_ANY})\W{{0,3}}$"
)
_FIELD = _pattern(
    r"(?:(file|path|location|place|where)|(lines?)|(severity|priority)|evidence|description|problem|issue|why"
    r"|impact|fix|suggestion|details?|explanation|reason|what goes wrong)[*_ ]{0,3}:[*_ ]{0,4}"
)
_ONLY_SEVERITY = _pattern(rf"({_ANY})(?:[ -](?:severity|priority))?(?: issues| findings)?[\W\d]*$")
_NONE = _pattern(
    r"(?:(?:(?:it |this |th(?:e|is) (?:change|code|diff) )?looks good(?: to me)?|lgtm)[.!,] )?"
    r"(?:(?:i |we )?(?:found|have|see|there are) )?no[ _](?:findings?|issues?|problems?|bugs?)"
    r"(?: (?:were )?found| to report)?(?: in (?:this|the) (?:change|diff|part))?[*_`]*(?:[.!]|\W*$)"
    r"|findings?\W{1,6}none\W*$|i found nothing\W*$"
)
_NOTES = _pattern(
    r"(?:what )?(?:i |was )?(?:not |did not |didn't )?(?:checked|check|reviewed|verified|look(?:ed)? at)\b"
    r"[^:.]{0,30}(?::|\W*$)|(?:summary|overall|conclusion)[*_ ]*(?::|$)"
)
_PLAIN_TITLE = _pattern(r"\b(?:review|findings|issues|results?|notes?|recommendation|verdict)\b")
_GRAVE = _pattern(r"\b(?:critical|severe|serious|high)\b")
_MARKED = re.compile(rf"FINDING[ :*`\[]{{1,6}}(?i:{_ANY})\b")
_ENDS_AT_PLACE = re.compile(r":[\d-]{1,19}\W{0,6}$")
_MORE = _pattern(r"(?:also|additionally|in addition|another|separately|second(?:ly)?|finally|one more)\b")
_DOUBT = _pattern(
    r"\b(?:but|however|except|although|though|apart from|other than|unable|cannot|can't|could not|couldn't"
    r"|just|vulnerability|injection|leaks|crashes|should be|must be)\b"
    r"|\b(?:there is|there's|found) (?:an?|one) (?:\w+ ){0,2}(?:bug|fault|flaw|problem|issue|error|race|leak)"
)
_UNSEEN = _pattern(
    r"(?:not|n['\u2019]t|unable to)(?: \w+){0,2}? (?:given|shown|sent|see|read|open|access|find|receive|have)"
    r"(?: access)?(?: to)? (?:the|a|any) (?:diff|change|patch)\b(?! (?:to|in|of|for) |['\u2019])"
    r"|\b(?:no (?:diff|change|patch) (?:was |is )?|(?:diff|change|patch) (?:was|is)(?: not|n['\u2019]t) )"
    r"(?:given|shown|provided|attached|included|available)"
)
_SET_OFF = re.compile(r" ?(?:[:|*\])\u2013\u2014-]|$)")
_GAP = " \t:|-\u2013\u2014*_)],."


@dataclass
class _Item:
    """Lines that belong together, and what they have given so far."""

    indent: int
    is_listed: bool
    is_marked: bool
    severity: Severity | None = None
    file: str | None = None
    line: int | None = None
    words: list[str] = field(default_factory=list)


def read(answer: str, diff: Diff) -> Reading:
    """An answer that was given in parts is whole only if each of them is."""
    said = answer.replace(CUT, "").replace(UNFINISHED, "")
    whole, parts = Reading(says_none=True, has_rest=said != answer), PART_HEADING.split(said)
    for part in parts[1:] if len(parts) > 1 and not parts[0].strip() else parts:
        reading = Reading()
        if parse_json.SIGN.search(part) and not re.search(r"^\W{0,8}FINDING\b", part, re.MULTILINE):
            part = parse_json.read(part, diff, reading)
        _Lines(diff, reading).read(part)
        whole.reports += reading.reports
        whole.has_rest |= not reading.is_whole
    whole.has_rest |= len(whole.reports) > MOST_FINDINGS
    del whole.reports[MOST_FINDINGS:]
    return whole


def additions(answer: str, diff: Diff) -> Reading:
    """Those of a chair, whose prose speaks of others' findings. So only the form asked for counts."""
    marked = [
        f"{line} {after}" if _ENDS_AT_PLACE.search(line) else line
        for line, after in pairwise([*filter(str.strip, answer.splitlines()), ""])
        if _bare(line).startswith("FINDING")
    ]
    reports = read("\n".join(marked), diff).reports
    meant = sum(bool(_MARKED.search(line)) for line in marked)
    return Reading(reports, says_none=True, has_rest=len(reports) < meant)


def _bare(text: str) -> str:
    dress = _DRESS.match(text)
    return text[dress.end() :] if dress else text


def _lines_of(text: str) -> Iterator[str]:
    """A finding that runs on in a line is given one of its own."""
    for line in text.splitlines():
        own = len(line) - len(_bare(line))
        starts = [found.start() for found in _MARKED.finditer(line) if found.start() > own]
        yield from (line[start:end] for start, end in pairwise([0, *starts, len(line)]))


class _Lines:
    def __init__(self, diff: Diff, reading: Reading) -> None:
        self._diff, self._reading = diff, reading
        self._item: _Item | None = None
        # That of a heading such as "High", for the findings under it.
        self._severity: Severity | None = None
        self._in_notes = self._in_summary = self._has_doubt = False
        # Places that prose speaks of. Each should also be a finding's.
        self._mentioned = set[tuple[str, int | None]]()

    def read(self, text: str) -> None:
        is_fenced = is_quoting = False
        self._has_doubt = bool(_UNSEEN.search(text))
        for line in _lines_of(text):
            if line.lstrip().startswith("```") and line.count("```") == 1:
                is_fenced = not is_fenced
                is_quoting = is_fenced and self._item is not None
            elif self._item and (not line.strip() or (is_quoting and not _MARKER.match(_bare(line)))):
                self._item.words.append(line)
            elif line.strip():
                self._take(line.rstrip())
        self._close()
        self._reading.has_rest |= bool(self._mentioned - {each[1:3] for each in self._reading.reports})
        # "No findings, but ..." is no all-clear, and an open fence has been cut off.
        self._reading.has_rest |= is_fenced or (self._has_doubt and not self._reading.reports)

    def _take(self, line: str) -> None:
        bare, is_heading = _bare(line), bool(_HEADING.match(line))
        head = bare[:_HEAD]
        if _NONE.match(head):
            self._close()
            self._reading.says_none = True
            self._aside(bare)
        elif _NOTES.match(head):
            self._close()
            self._in_notes, self._severity = True, None
            self._in_summary = head.lower().startswith(("summary", "overall", "conclusion"))
            if "check" not in head[:20].lower():
                self._aside(bare)
        elif (only := _ONLY_SEVERITY.match(head)) and (is_heading or not self._item):
            self._close()
            self._in_notes, self._severity = False, SEVERITY_OF.get(only[1].lower())
        elif not line.lstrip().startswith("|") or not _TABLE_TOP.match(line[:_HEAD]):
            self._add(line, bare, is_heading)

    def _add(self, line: str, bare: str, is_heading: bool) -> None:
        indent, is_listed = len(line) - len(line.lstrip()), bool(_ITEM.match(line))
        marker = _MARKER.match(bare)
        new = _Item(indent, is_listed, bool(marker))
        label = self._fill(new, _bare(bare[marker.end() :]) if marker else bare, line)
        item = self._item
        if item and not marker and not is_heading and self._goes_on(item, new, label, bare):
            if item.severity and item.file and _GRAVE.search(bare):
                self._mention(bare)
            gives = (new.severity and not item.severity) or (new.file and not item.file)
            item.words += new.words if gives or (new.line and not item.line and not new.file) else [line]
            item.line = item.line or (None if item.file and new.file else new.line)
            item.severity, item.file = item.severity or new.severity, item.file or new.file
            return
        self._close()
        self._in_notes &= not (is_heading or marker)
        if self._in_notes and not new.severity:
            if self._in_summary or not is_listed:
                self._aside(bare)
            return
        if marker or new.severity or new.file or is_listed or is_heading:
            self._item = new
        else:
            self._aside(bare)

    def _aside(self, text: str) -> None:
        """Prose that is no part of a finding."""
        self._has_doubt |= bool(_DOUBT.search(text))
        self._reading.has_rest |= bool(_MORE.match(text))
        self._mention(text)

    def _mention(self, text: str) -> None:
        if place := place_in(text[:_HEAD], self._diff):
            self._mentioned.add((place.file, place.line))

    def _goes_on(self, item: _Item, new: _Item, label: bool, bare: str) -> bool:
        if new.severity and item.severity:
            return False
        if new.file and item.file:
            # Evidence may point at another place.
            is_inside = new.indent > item.indent or (item.is_marked and not item.is_listed)
            return is_inside and not (label or new.severity)
        if label or new.indent > item.indent:
            return True
        if not (item.severity or item.file or item.is_marked or item.is_listed):
            # Under a heading, a list or a whole finding stands by itself.
            return not (new.is_listed or (new.file and new.severity))
        return not (new.is_listed and item.is_listed) and not _MORE.match(bare)

    def _fill(self, item: _Item, text: str, line: str) -> bool:
        """With what one line gives. Say whether it is a labelled field."""
        label = _FIELD.match(text)
        if label and label[2] and (number := re.match(r"\W{0,3}(\d{1,9})(?:-\d+)?", text[label.end() :])):
            item.line, item.words = int(number[1]), [text[label.end() + number.end() :].lstrip(_GAP)]
            return True
        if label and not (label[1] or label[3]):
            item.words = [text[label.end() :]]
            return True
        text = _bare(text[label.end() :]) if label else text
        leading = _LEADING.match(text)
        rest = _bare(text[leading.end() :]) if leading else text
        place = place_in(rest[:_HEAD], self._diff)
        place_leads = place is not None and place.start == 0
        # "High memory use follows" is prose.
        if leading and (place_leads or item.is_marked or label or _SET_OFF.match(text, leading.end())):
            item.severity = SEVERITY_OF.get(leading[1].lower())
        elif leading:
            rest, place, place_leads = text, place_in(text[:_HEAD], self._diff), False
        if place and place_leads:
            rest = rest[place.end :].removeprefix("`").lstrip(_GAP)
            after = None if item.severity else _LEADING.match(bare := _bare(rest))
            if after and (after[0].isupper() or after[0] in SEVERITIES or _SET_OFF.match(bare, after.end())):
                item.severity, rest = SEVERITY_OF.get(after[1].lower()), bare[after.end() :].lstrip(_GAP)
        if not item.severity and (labelled := _LABELLED.search(line[:_HEAD]) or _LABELLED.search(line[-60:])):
            item.severity = SEVERITY_OF.get(next(filter(None, labelled.groups())).lower())
        if place and (place_leads or item.severity or item.is_marked or label or _HEADING.match(line)):
            item.file, item.line = place.file, place.line
        elif (label and label[1]) or (item.is_marked and item.severity):
            name, _, others = (rest, "", "") if label and file_in(rest, self._diff) else rest.partition(" ")
            if file := file_in(name, self._diff):
                item.file, rest = file, others.lstrip(_GAP)
                if number := re.match(r"(\d{1,9})[ :]", rest):
                    item.line, rest = int(number[1]), rest[number.end() :]
        item.words = [rest.rstrip(" |")]
        return bool(label)

    def _close(self) -> None:
        item, self._item = self._item, None
        if item is None:
            return
        evidence = re.sub(r"\n{3,}", "\n\n", "\n".join(item.words)).strip()
        severity = item.severity or self._severity
        if severity and not item.file and (place := place_in(evidence[:_HEAD], self._diff)):
            item.file, item.line = place.file, place.line
        if item.severity or item.file or item.is_marked or item.is_listed:
            self._reading.add(severity, item.file, item.line, evidence)
        elif "\n" in evidence and item.words[0] and not _PLAIN_TITLE.search(item.words[0]):
            self._reading.has_rest = True  # A title of its own, with text under it.
        else:
            self._aside(evidence)
