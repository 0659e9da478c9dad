"""A message's Markdown as HTML, in which nothing can run or load, at a bounded cost. No I/O."""

import html
import time
from collections.abc import Iterable

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore

# Past these, the parser takes seconds over a few kilobytes, so the message is shown as plain text.
_MOST_BRACKETS = 1000
_MOST_CELLS = 10_000
_PAGE_SECONDS = 1.5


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
_markdown = MarkdownIt("js-default", {"html": False, "breaks": True}).disable(["image", "reference"])
_markdown.core.ruler.push("fit_the_page", _fit_the_page)


def _is_costly(text: str) -> bool:
    """A table pads every row to its header's width, and its rows end at a blank line."""
    blocks = (block.split("\n") for block in text.replace("\r\n", "\n").replace("\r", "\n").split("\n\n"))
    cells = sum(len(lines) * max(line.count("|") for line in lines) for lines in blocks)
    return cells > _MOST_CELLS or text.count("[") > _MOST_BRACKETS


def render(texts: Iterable[str]) -> list[str]:
    until = time.thread_time() + _PAGE_SECONDS
    return [
        f"<pre>{html.escape(text)}</pre>"
        if _is_costly(text) or time.thread_time() > until
        else _markdown.render(text)
        for text in texts
    ]
