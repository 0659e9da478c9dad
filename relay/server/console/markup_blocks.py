"""Markdown's blocks. The sign that begins a line stays, as does its indentation: it may be a diff's, a
comment's or a redirect's."""

import html
import re
from collections.abc import Callable

from markdown_it import rules_block
from markdown_it.rules_block import StateBlock

from relay.server.console.markup_inline import is_code

_HEADING = re.compile(r"#{1,6}[ \t]+(?=\S)")
_RULE = re.compile(r"(?:-{3,}|\*{3,}|_{3,})[ \t]*")
_QUOTED = re.compile(r">(?: |$)")
_QUOTED_BLOCK = re.compile(r"> +(?:```|\|[ :]*-)")
_PIPE = re.compile(r"(?<!\\)\|")
_DIFF_HEADER = re.compile(r"diff -|@@ |--- \S|\+\+\+ \S")
# `+1` is a vote.
_ADDED = re.compile(r"\+(?!\d)")
_IN_DIFF = re.compile(r"[-+ @\\]|diff -|index |(?:new|deleted|old) (?:file )?mode ")


def _line(state: StateBlock, number: int) -> str:
    """With the indentation that it has within its list item."""
    return state.getLines(number, number + 1, state.blkIndent, False)


def _run_ends(state: StateBlock, start: int, end: int, goes_on: Callable[[int], object]) -> int:
    """The first line from `start` that is blank, outside the list item, or does not go on."""
    while start < end and not state.isEmpty(start) and state.sCount[start] >= state.blkIndent:
        if not goes_on(start):
            break
        start += 1
    return start


def _push_html(state: StateBlock, markup: str) -> None:
    state.push("html_inline", "", 0).content = markup


def _push_sign(state: StateBlock, sign: str) -> None:
    _push_html(state, f'<span class="sign">{html.escape(sign)}</span>')


def _push_lines(
    state: StateBlock, tag: str, start: int, end: int, sign: re.Pattern[str] | None = None
) -> None:
    """Each line is parsed alone, so that a sign cannot pair with one on another line."""
    _push_html(state, f"<{tag}>")
    for number in range(start, end):
        line = _line(state, number)
        if number > start:
            _push_html(state, "<br>")
        if found := sign and sign.match(line):
            _push_sign(state, found[0])
            line = line[found.end() :]
        state.push("inline", "", 0).content = line
    _push_html(state, f"</{tag}>\n")
    state.line = end


def _push_as_typed(state: StateBlock, start: int, end: int) -> None:
    lines = html.escape(state.getLines(start, end, state.blkIndent, False))
    _push_html(state, f'<pre class="typed">{lines}</pre>\n')
    state.line = end


def item_sign(state: StateBlock, start: int, _end: int, _silent: bool) -> bool:
    """It matches nothing, and notes the bullet or number of the item that has just begun."""
    item = state.tokens[-1] if state.tokens else None
    if item and item.type == "list_item_open" and item.map and item.map[0] == start:
        line = state.src[state.bMarks[start] : state.bMarks[start] + state.tShift[start]]
        item.meta["sign"] = line.expandtabs(4)[state.listIndent : state.blkIndent]
    return False


def diff(state: StateBlock, start: int, end: int, _silent: bool) -> bool:
    """Lines up to a blank one, if any has a diff's header or a plus. After a header it may have blanks."""
    if state.level or start < state.env.get("no_diff_before", 0):
        return False
    last = _run_ends(state, start, end, lambda each: not _line(state, each).lstrip().startswith("```"))
    lines = [_line(state, each) for each in range(start, last)]
    if any(map(_DIFF_HEADER.match, lines)):
        while (after := state.skipEmptyLines(last)) < end and _IN_DIFF.match(_line(state, after)):
            last = after + 1
    elif not any(map(_ADDED.match, lines)):
        state.env["no_diff_before"] = last
        return False
    _push_as_typed(state, start, last)
    return True


def indented(state: StateBlock, start: int, end: int, _silent: bool) -> bool:
    if not state.is_code_block(start):
        return False
    last = start + 1
    while (after := state.skipEmptyLines(last)) < end and state.is_code_block(after):
        last = after + 1
    _push_as_typed(state, start, last)
    return True


def fence(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Tildes underline in a traceback. What follows the backticks is shown, since it may be anything."""
    if not (_line(state, start).lstrip().startswith("```") and rules_block.fence(state, start, end, True)):
        return False
    if not silent:
        if label := _line(state, start).strip().lstrip("`"):
            _push_html(state, f'<p class="sign language">{html.escape(label)}</p>')
        rules_block.fence(state, start, end, False)
    return True


def _shape(row: str) -> tuple[int, bool, bool] | None:
    cells = _PIPE.split(row.strip())
    cuts_code = any(cell.count("`") % 2 for cell in cells)
    return None if cuts_code or len(cells) == 1 else (len(cells), not cells[0], not cells[-1])


def table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """It ends at a row that is unlike its header, whose last cells would be dropped."""
    if not (rules_block.table(state, start, end, True) and (shape := _shape(_line(state, start)))):
        return False
    if _shape(_line(state, start + 1)) != shape:
        return False
    if not silent:
        first = len(state.tokens)
        last = _run_ends(state, start + 2, end, lambda each: _shape(_line(state, each)) == shape)
        rules_block.table(state, start, last, False)
        for token in state.tokens[first:]:
            token.content = token.content.replace("|", r"\|")
    return True


def quotation(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Only one that has a fence or a table is surely Markdown, and has a bar in place of its signs."""
    if not _QUOTED.match(_line(state, start)):
        return False
    if silent:
        return True
    last = _run_ends(state, start, end, lambda each: _QUOTED.match(_line(state, each)))
    if any(_QUOTED_BLOCK.match(_line(state, each)) for each in range(start, last)):
        return rules_block.blockquote(state, start, last, False)
    _push_html(state, '<blockquote class="typed">')
    _push_lines(state, "p", start, last, _QUOTED)
    _push_html(state, "</blockquote>\n")
    return True


def rule(state: StateBlock, start: int, _end: int, silent: bool) -> bool:
    if not _RULE.fullmatch(line := _line(state, start)):
        return False
    if not silent:
        _push_html(state, f'<p class="sign">{line}</p>\n')
        state.line = start + 1
    return True


def heading(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    if not (found := _HEADING.match(line := _line(state, start))):
        return False
    level, before_code = found[0].count("#"), start + 1 < end and is_code(_line(state, start + 1))
    if level == 1 and (line[found.end()].islower() or before_code):
        return False
    if not silent:
        _push_lines(state, "h3" if level <= 2 else "h4", start, start + 1, _HEADING)
    return True


def paragraph(state: StateBlock, start: int, end: int, _silent: bool) -> bool:
    """A line that is less indented than its list item is no part of it."""
    others = state.md.block.ruler.getRules("paragraph")
    outer, state.parentType = state.parentType, "paragraph"
    last = _run_ends(state, start + 1, end, lambda each: not any(it(state, each, end, True) for it in others))
    state.parentType = outer
    _push_lines(state, "p", start, last)
    return True
