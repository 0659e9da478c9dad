"""A message's Markdown as HTML, in which nothing can run or load, at a bounded cost. No I/O.

People approve what they see, and code is often sent without a fence. So most of Markdown's rules are replaced
by ones that drop no sign from it.
"""

import html
import time
from collections.abc import Iterable, Sequence

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from relay.server.console import markup_blocks as blocks
from relay.server.console import markup_inline as inline
from relay.server.console.time_limit import TooCostly, within

# Past any of these, a message is shown as plain text. The library would drop what is nested 100 deep.
_MOST_LEVELS = 90
# Of processor time.
_MESSAGE_SECONDS = 0.75
_PAGE_SECONDS = 1.5

# These cannot be seen, and show what follows them in another order than it runs.
_REORDERING = {each: f"\\u{each:04x}" for each in (*range(0x202A, 0x202F), *range(0x2066, 0x206A))}


def _check_depth(state: StateBlock, *_: object) -> bool:
    """A rule that matches nothing, and is tried before every other."""
    if state.level > _MOST_LEVELS:
        raise TooCostly
    return False


def _fit_the_page(state: StateCore) -> None:
    for token in state.tokens:
        # A column's alignment is an inline style, which the page's policy forbids.
        token.attrs.pop("style", None)
        if token.type.startswith("heading_"):
            token.tag = "h3" if token.tag in ("h1", "h2") else "h4"
        for child in token.children or ():
            if child.type == "link_open":
                child.attrs |= {"rel": "noopener noreferrer", "target": "_blank"}


def _open_item(_renderer: object, tokens: Sequence[Token], place: int, *_: object) -> str:
    item = tokens[place]
    sign = item.meta.get("sign", item.info + item.markup)
    return f'<li class="typed"><span class="sign">{html.escape(sign)}</span>'


class _Markdown(MarkdownIt):
    def normalizeLinkText(self, link: str) -> str:
        """The library would decode `%2F`."""
        return link


# What is not enabled here stays text: HTML, images, entities, link definitions and underlined headings.
_markdown = _Markdown("zero", {"linkify": True, "maxNesting": 100})
_markdown.block.ruler.enable(["table", "code", "fence", "blockquote", "hr", "list", "heading"])
_markdown.block.ruler.at("code", blocks.indented)
_markdown.block.ruler.at("paragraph", blocks.paragraph)
for _name, _rule in {
    "table": blocks.table,
    "fence": blocks.fence,
    "blockquote": blocks.quotation,
    "hr": blocks.rule,
    "heading": blocks.heading,
}.items():
    _markdown.block.ruler.at(_name, _rule, {"alt": ["paragraph"]})
_markdown.block.ruler.before("table", "check_depth", _check_depth)
_markdown.block.ruler.before("table", "item_sign", blocks.item_sign)
_markdown.block.ruler.before("table", "diff", blocks.diff)
_markdown.add_render_rule("list_item_open", _open_item)

for _each in (inline.code_span, inline.emphasis, inline.link, inline.unpaired):
    _markdown.inline.ruler.push(f"typed_{_each.__name__}", _each)

# Only a whole URL is a link, since `setup.py` is also a host in Paraguay.
assert _markdown.linkify
_markdown.linkify.set({"fuzzy_link": False, "fuzzy_email": False}).add("//", None)
_markdown.core.ruler.enable("linkify")
_markdown.core.ruler.push("fit_the_page", _fit_the_page)


# This brief is standard Markdown, in which the relay has escaped each name and fenced each member's text.
_brief = MarkdownIt("zero").enable(["heading", "list", "fence", "hr", "emphasis", "escape", "newline"])
_brief.core.ruler.push("fit_the_page", _fit_the_page)


def _formatted(text: str, seconds: float) -> str | None:
    if seconds <= 0:
        return None
    return within(seconds, lambda: str(_markdown.render(text)))


def render(texts: Iterable[str]) -> list[str]:
    until, page = time.process_time() + _PAGE_SECONDS, []
    for text in texts:
        formatted = _formatted(text, min(_MESSAGE_SECONDS, until - time.process_time()))
        shown = f"<pre>{html.escape(text)}</pre>" if formatted is None else formatted
        page.append(shown.translate(_REORDERING))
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
