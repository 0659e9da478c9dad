"""Entries as Markdown, in which nothing that users wrote can become markup or pass for another entry."""

import re
from datetime import UTC, datetime

from relay.server.messages.history.schemas import NamedEntry

_MARKUP = re.compile(r"[\\`*_\[\]<>&#|~!@:$]")
# Of those, what means nothing where it stands in a heading. A lone `*` or `$` has nothing to pair with.
_INERT = re.compile(r"[!|>]|:(?!/|[\w+-]+:)|(?<=[^\W_])_++(?=[^\W_])|(?<=\S)#(?!\w)|#(?=\d)|[&<@](?=[\s=])")
_PAIRED = "*~$`"
# What a terminal would obey, and what shows a text in another order than it runs.
_UNSEEN = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def visible(line: str) -> str:
    return _UNSEEN.sub(lambda found: found[0].encode("unicode_escape").decode(), line)


def inline(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", visible(" ".join(text.split())))


def heading(title: str) -> str:
    """A title is often read unrendered, so only what could be markup is escaped."""
    line = visible(" ".join(title.split()))
    inert = {place for found in _INERT.finditer(line) for place in range(*found.span())}
    inert |= {line.index(sign) for sign in _PAIRED if line.count(sign) == 1}
    return _MARKUP.sub(lambda found: found[0] if found.start() in inert else f"\\{found[0]}", line)


def fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def block(text: str) -> str:
    return fenced(text, "text") + "\n\n"


def moment(milliseconds: int) -> str:
    return datetime.fromtimestamp(milliseconds // 1000, UTC).strftime("%Y-%m-%d %H:%M:%S UTC")


def author(entry: NamedEntry) -> str:
    return inline(f"{entry.get('author_machine_name', 'The relay')} / {entry['author_title']}")


def of_entry(entry: NamedEntry) -> str:
    title = f"## {heading(entry['title'])}\n\n" if "title" in entry else ""
    facts = [f"#{entry['entry_id']}", author(entry), moment(entry["created_at"]), entry["kind"]]
    if "reply_to" in entry:
        facts.append(f"answers #{entry['reply_to']}")
    if replies := entry.get("replies"):
        facts.append(f"answered by {sum(reply['state'] == 'replied' for reply in replies)} of {len(replies)}")
    return f"{title}### {' · '.join(facts)}\n\n{block(entry['content'])}"
