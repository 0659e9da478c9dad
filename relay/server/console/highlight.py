"""Which files are diffs or code, and their text as coloured HTML, at a bounded cost. No I/O."""

import html
from contextlib import suppress

from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers import get_all_lexers, get_lexer_for_filename

from relay.server.console.time_limit import within

_PAGE_SECONDS = 0.75
_ONLY_DOWNLOADED = {"*.htm", "*.html", "*.xhtml", "*.svg", "*.txt"}
_PATTERNS = {each for _, _, patterns, _ in get_all_lexers(plugins=False) for each in patterns}
# A name is looked up, and not matched, so a pattern such as `*.[1-9]` is of no use.
_PATTERNS -= _ONLY_DOWNLOADED | {each for each in _PATTERNS if "[" in each}


def code_pattern(name: str) -> str | None:
    """What Pygments knows the file by, such as `Makefile` or `*.py`. None if it is no code."""
    _, dot, ending = name.rpartition(".")
    return next((each for each in (name, f"*{dot}{ending.lower()}") if each in _PATTERNS), None)


def render(pattern: str, text: str) -> str:
    """Only spans and text. What a lexer is slow on, or fails on, has no colour."""
    lexer, coloured = get_lexer_for_filename(pattern, stripnl=False), None
    with suppress(Exception):
        coloured = within(_PAGE_SECONDS, lambda: highlight(text, lexer, HtmlFormatter(nowrap=True)))
    if not coloured:
        return html.escape(text)
    # Pygments ends the last line, which may go on in the next page.
    return coloured if text.endswith("\n") else coloured.removesuffix("\n")
