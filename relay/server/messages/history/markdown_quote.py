"""A member's Markdown as a quotation that reads well, rendered or not. No I/O.

It keeps lists, tables, emphasis and code. It has no heading, HTML, link, image or terminal code.
"""

import re
from collections.abc import Iterator

from relay.server.messages.history.markdown_export import fenced, visible

_FENCE = re.compile(r"^([ \t]*)(`{3,}+|~{3,}+)([^`\n]*)$", re.MULTILINE)
_HEADING = re.compile(r"^ {0,3}#{1,6}[ \t]+(\S.*)$", re.MULTILINE)
# After the signs of any lists and quotations: a heading, a fence, or the line under a heading.
_OPENER = re.compile(
    r"^(?:([ \t>*+\d.)-]*)(?=#+(?:\s|$)|```|~~~)|([ \t>]*)(?=(?:=+|-+)[ \t]*$))", re.MULTILINE
)
# A pair that is already escaped, or what makes a tag, a link, an image or a link's definition.
_ACTIVE = re.compile(r"(\\.)|<(?![\s=]|$)|(?<=\])[(:]|(?<=!)\[")
# After a space, no renderer can take its backtick for a part of something else.
_CODE = re.compile(r"""((?<![^ \n])[*_("']{0,3}`[^`\n]+`)""")
_TABLE_RULE = re.compile(r"^[ \t>|:-]+$", re.MULTILINE)


def stretches(text: str) -> Iterator[tuple[str, re.Match[str] | None, int]]:
    """Prose and fenced code in turn. Each has the line that opened it, if it is code, and its start."""
    start, opening = 0, None
    for line in _FENCE.finditer(text):
        if opening is None or (line[2].startswith(opening[2]) and not line[3].strip()):
            yield text[start : line.start()], opening, start
            start, opening = line.end(), None if opening else line
    yield text[start:], opening, start


def _escaped(text: str) -> str:
    return _ACTIVE.sub(lambda found: found[1] or f"\\{found[0]}", text)


def _paragraph(text: str) -> str:
    """Code stays as typed only where every renderer must agree on what is code. A table cuts it at a bar."""
    pieces = _CODE.split(text)
    is_cut = any("|" in each for each in pieces[1::2]) and _TABLE_RULE.search(text)
    if is_cut or any("`" in each for each in pieces[::2]):
        return _escaped(text)
    return "".join(each if place % 2 else _escaped(each) for place, each in enumerate(pieces))


def _prose(text: str) -> str:
    text = _HEADING.sub(lambda line: f"**{line[1].strip('#*_ ')}**", text)
    text = _OPENER.sub(lambda signs: signs[0] + "\\", text)
    return "\n\n".join(map(_paragraph, text.split("\n\n")))


def quote(text: str) -> str:
    blocks = []
    # Without the spaces at their ends, what is a blank line here is one to a renderer.
    lines = "\n".join(visible(line).rstrip() for line in text.splitlines())
    for stretch, opening, _ in stretches(lines):
        if opening:
            code = (line.removeprefix(opening[1]) for line in stretch.strip("\n").split("\n"))
            blocks.append(fenced("\n".join(code), ""))
        elif stretch.strip():
            blocks.append(_prose(stretch.strip("\n")))
    return "".join(f"> {line}".rstrip() + "\n" for line in "\n\n".join(blocks).split("\n")) + "\n"
