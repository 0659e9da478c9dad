"""Entries as Markdown, in which nothing that users wrote can become markup or pass for another entry."""

import re
from datetime import UTC, datetime

from relay.server.messages.history.schemas import NamedEntry

_MARKUP = re.compile(r"[\\`*_\[\]<>&#|~!@:$]")


def inline(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def block(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text.rstrip()}\n{fence}\n\n"


def moment(milliseconds: int) -> str:
    return datetime.fromtimestamp(milliseconds // 1000, UTC).strftime("%Y-%m-%d %H:%M:%S UTC")


def author(entry: NamedEntry) -> str:
    return inline(f"{entry.get('author_machine_name', 'The relay')} / {entry['author_title']}")


def of_entry(entry: NamedEntry) -> str:
    heading = f"## {inline(entry['title'])}\n\n" if "title" in entry else ""
    facts = [f"#{entry['entry_id']}", author(entry), moment(entry["created_at"]), entry["kind"]]
    if "reply_to" in entry:
        facts.append(f"answers #{entry['reply_to']}")
    if replies := entry.get("replies"):
        facts.append(f"answered by {sum(reply['state'] == 'replied' for reply in replies)} of {len(replies)}")
    return f"{heading}### {' · '.join(facts)}\n\n{block(entry['content'])}"
