"""Entries as text. Only a heading starts at the margin, so content cannot pass for another entry."""

from collections.abc import Iterable, Sequence
from typing import Any

from relay.cli.output import moment, print_json, say, say_indented
from relay.cli.participant.session import Participant
from relay.entries.text import title_from

OPEN_STATES = ("pending", "delivered")

_MOST_NAMED = 5


def full_name(session: Any) -> str:
    return f"{session['machine_name']}/{session['title']}"


def author(entry: Any) -> str:
    machine = entry.get("author_machine_name")
    return f"{machine}/{entry['author_title']}" if machine else "the relay"


class Printer:
    def __init__(self, me: Participant) -> None:
        self._me = me
        self._names = {me.session_id: "you"}

    def names(self, session_ids: Sequence[str]) -> str:
        if any(each not in self._names for each in session_ids):
            present = {session["session_id"]: session["title"] for session in self._me.sessions()}
            gone = dict.fromkeys(session_ids, "someone who is away")
            self._names = gone | self._names | present | {self._me.session_id: "you"}
        own_first = sorted(session_ids, key=lambda each: each != self._me.session_id)
        rest = len(own_first) - _MOST_NAMED
        named = ", ".join(self._names[each] for each in own_first[:_MOST_NAMED])
        return f"{named} and {rest} more" if rest > 0 else named

    def heading(self, entry: Any) -> str:
        facts = [f"#{entry['entry_id']} {author(entry)}", str(moment(entry["created_at"]))]
        if entry["ping"]:
            facts[0] += f" to {self.names(entry['ping'])}"
        if entry["thread_id"] != entry["entry_id"]:
            facts.append(f"thread {entry['thread_id']}")
        if "reply_to" in entry:
            facts.append(f"answers #{entry['reply_to']}")
        if entry["kind"] == "complain":
            facts.append("complaint")
        owing = [reply["session_id"] for reply in entry.get("replies", ()) if reply["state"] in OPEN_STATES]
        if self._me.session_id in owing:
            facts.append("you owe a reply")
        elif owing:
            facts.append(f"awaits {self.names(owing)}")
        return " | ".join(facts)

    def entries(self, entries: Iterable[Any]) -> None:
        for entry in entries:
            say(self.heading(entry))
            if entry.get("title") not in (None, title_from(entry["content"])):
                say(f"  Title: {entry['title']}")
            say_indented(entry["content"])
            say("")


def show(me: Participant, entries: Sequence[Any], as_json: bool, *, has_more: bool, empty: str) -> None:
    if as_json:
        print_json({"entries": entries, "has_more": has_more})
    elif entries:
        Printer(me).entries(entries)
    else:
        say(empty)
