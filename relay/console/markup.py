"""A message's Markdown as HTML, in which nothing can run or load, at a bounded cost. No I/O."""

import html
import re
import time
from collections.abc import Iterable

from markdown_it import MarkdownIt
from markdown_it.parser_inline import ParserInline
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.rules_inline import StateInline

from relay.console.time_limit import TooCostly, within

# Past any of these, a message is shown as plain text.
_MOST_CELLS = 10_000
# Ordinary Markdown takes well under one step a character. Nesting can make it take thousands.
_STEPS_A_CHARACTER = 3
_STEPS_TO_SPARE = 200
# Processor time, for whatever is slow within one step.
_MESSAGE_SECONDS = 0.75
_PAGE_SECONDS = 1.5

_MEANT = re.compile(r"_+|\\[!-~]?")


def _count_step(state: StateBlock | StateInline, *_: object) -> bool:
    """A rule that matches nothing, and is tried before every other."""
    state.env["steps"] -= 1
    if state.env["steps"] < 0:
        raise TooCostly
    return False


class _CountingInline(ParserInline):
    def skipToken(self, state: StateInline) -> None:
        """Each bracket looks ahead for its end, mostly without trying a rule."""
        _count_step(state)
        super().skipToken(state)


def _keep_as_typed(state: StateInline, silent: bool) -> bool:
    """In `__init__.py`, a path or a pattern, these are meant. A backslash still disarms what follows it."""
    if not (found := _MEANT.match(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        state.pending += found[0]
    state.pos = found.end()
    return True


def _fit_the_page(state: StateCore) -> None:
    for token in state.tokens:
        # A column's alignment is an inline style, which the page's policy forbids.
        token.attrs.pop("style", None)
        if token.type.startswith("heading_"):
            token.tag = "h3" if token.tag in ("h1", "h2") else "h4"
        for child in token.children or ():
            if child.type == "link_open":
                child.attrs |= {"rel": "noopener noreferrer", "target": "_blank"}


# Without its rule, an image is a link. The library itself leaves a `javascript:` link as text.
# Reference links are off, because one long address could be repeated thousands of times.
_markdown = MarkdownIt("js-default", {"html": False, "breaks": True, "linkify": True})
# Only a whole URL is a link, since `setup.py` is also a host in Paraguay.
assert _markdown.linkify
_markdown.linkify.set({"fuzzy_link": False, "fuzzy_email": False}).add("//", None)
_markdown.inline = _CountingInline()
_markdown.disable(["image", "reference", "entity"])
_markdown.inline.ruler.at("escape", _keep_as_typed)
_markdown.core.ruler.push("fit_the_page", _fit_the_page)
_markdown.inline.ruler.before("text", "count_step", _count_step)
# With `alt`, it is also tried wherever a block looks ahead for its end.
_markdown.block.ruler.before("table", "count_step", _count_step, {"alt": ["paragraph", "blockquote", "list"]})


# A brief is standard Markdown, in which the relay has escaped each name and fenced each member's text.
_brief = MarkdownIt("zero").enable(["heading", "list", "fence", "hr", "emphasis", "escape", "newline"])
_brief.core.ruler.push("fit_the_page", _fit_the_page)


def _has_huge_table(text: str) -> bool:
    """A table pads every row to its header's width, and its rows end at a blank line."""
    blocks = (block.split("\n") for block in text.replace("\r\n", "\n").replace("\r", "\n").split("\n\n"))
    cells = sum(len(lines) * max(line.count("|") for line in lines) for lines in blocks)
    return cells > _MOST_CELLS


def _formatted(text: str, seconds: float) -> str | None:
    if seconds <= 0 or _has_huge_table(text):
        return None
    steps = _STEPS_TO_SPARE + _STEPS_A_CHARACTER * len(text)
    return within(seconds, lambda: str(_markdown.render(text, {"steps": steps})))


def render(texts: Iterable[str]) -> list[str]:
    until, page = time.process_time() + _PAGE_SECONDS, []
    for text in texts:
        formatted = _formatted(text, min(_MESSAGE_SECONDS, until - time.process_time()))
        page.append(f"<pre>{html.escape(text)}</pre>" if formatted is None else formatted)
    return page


def render_brief(text: str) -> str:
    """What it has in a fence is a message, and is shown as one, in a quotation that it cannot leave."""
    tokens = within(_PAGE_SECONDS, lambda: _brief.parse(text))
    if tokens is None:
        return f"<pre>{html.escape(text)}</pre>"
    fences = [token for token in tokens if token.type == "fence"]
    for fence, message in zip(fences, render([each.content for each in fences]), strict=True):
        fence.type, fence.content = "html_block", f'<blockquote dir="auto">{message}</blockquote>'
    return str(_brief.renderer.render(tokens, _brief.options, {}))
