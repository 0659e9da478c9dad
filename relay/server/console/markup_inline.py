"""Markdown within one line. Its signs are dropped only from prose, and only where they stand around words."""

import re
from functools import lru_cache

from markdown_it.rules_inline import StateInline

_CODE_SPAN = re.compile(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)")
_UNPAIRED = re.compile(r"`+|\*+|\\[!-~]?")
_WORDS = r"""(?=[\w`"(\[$#~<+@\u2000-\U0010ffff])((?:[^*`]|`[^`]*`%s)+?)(?<![\s/\\])\1(?!\*)"""
_ITALIC = re.compile(r"(\*)" + _WORDS % "")
_BOLD = re.compile(r"(\*\*)" + _WORDS % r"|\*(?!\*)")
_LINK = re.compile(r"\[(?!\s*\])([^\[\]]+)\]\(((?:https?://|mailto:)(?:[^\s()]|\([^\s()]*\))+)\)")

# Scripts from U+2000 on, and dashes and curly quotes, need no space beside a word.
_BEFORE_WORDS = re.compile(r"(?:^|[\s\u2000-\U0010ffff])[(\[*]*!?$")
_AFTER_WORDS = re.compile(r"""[.,;:!?)\]*"]{0,6}(?:$|[\s\u2000-\U0010ffff])|['-][a-z]|s\b|/`|\]\(""")
_COMMANDS = "cat|cd|chmod|chown|cp|echo|eval|git|grep|kill|ls|mv|rm|rmdir|scp|ssh|sudo|tar|xargs"
_CODE = re.compile(
    rf"""
    (?:^|\s)--?[a-zA-Z] | && | \|\| | \s[|<>=]\s | \w=[`*\[] | \$[({{a-zA-Z] | [{{}}]\s*$ | \w\([^()]*\);
    | ^\s*[$%]\s | (?:^|[\s;(])(?:{_COMMANDS})\s+(?:[`*\[]|\S*[/.]\w|(?:add|checkout|rm)\s)
    | ^\s*(?:return|for\s\w+\sin)\s
    """,
    re.VERBOSE,
)


# Each sign in a line asks about that line.
@lru_cache(maxsize=1)
def is_code(line: str) -> bool:
    """Whether it has an option, an operator or a command outside its backticks."""
    return bool(_CODE.search(_CODE_SPAN.sub("``", line)))


def _stands_around_words(state: StateInline, found: re.Match[str]) -> bool:
    start, end = found.span()
    before = state.src[max(0, start - 6) : start]
    opens = _BEFORE_WORDS.search(before) or (found[0][0] == "`" and before.endswith("`/"))
    return bool(opens and _AFTER_WORDS.match(state.src, end)) and not is_code(state.src)


def _enclose(state: StateInline, found: re.Match[str], group: int, tag: str, sign: str = "") -> None:
    limit = state.posMax
    opening = state.push("link_open" if tag == "a" else f"{tag}_open", tag, 1)
    if tag == "a":
        opening.attrs["href"] = state.md.normalizeLink(found[2])
    state.pending += sign
    state.pos, state.posMax = found.span(group)
    state.md.inline.tokenize(state)
    state.pending += sign
    state.push(opening.type.replace("_open", "_close"), tag, -1)
    state.pos, state.posMax = found.end(), limit


def code_span(state: StateInline, _silent: bool) -> bool:
    """In a command, backticks run what is between them, so there they stay."""
    if not (found := _CODE_SPAN.match(state.src, state.pos, state.posMax)):
        return False
    state.push("code_inline", "code", 0).content = found[2 if _stands_around_words(state, found) else 0]
    state.pos = found.end()
    return True


def emphasis(state: StateInline, _silent: bool) -> bool:
    """Single stars always stay, since `*test*` is also a glob."""
    for pattern, tag, sign in ((_BOLD, "strong", ""), (_ITALIC, "em", "*")):
        found = pattern.match(state.src, state.pos, state.posMax)
        if found and _stands_around_words(state, found):
            _enclose(state, found, 2, tag, sign)
            return True
    return False


def link(state: StateInline, _silent: bool) -> bool:
    """Only to a whole address, with no title, which would be hidden, and not under another address."""
    found = _LINK.match(state.src, state.pos, state.posMax)
    if not (found and _stands_around_words(state, found)):
        return False
    if "://" in found[1] and found[1] != found[2]:
        return False
    _enclose(state, found, 1, "a")
    return True


def unpaired(state: StateInline, _silent: bool) -> bool:
    """Signs that enclose nothing are text. So is a backslash, which still disarms what follows it."""
    if not (found := _UNPAIRED.match(state.src, state.pos, state.posMax)):
        return False
    state.pending += found[0]
    state.pos = found.end()
    return True
