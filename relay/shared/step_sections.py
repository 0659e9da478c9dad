"""A council's step, as the job that it sets and the words that it quotes. Hooks load this. No I/O."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

_QUOTED = ("question", "answer", "correction", "brief", "files")


class Section(NamedTuple):
    # `job`, or what is quoted.
    role: str
    # None if it was left out.
    text: str | None
    source: str = ""
    is_own: bool = False

    @property
    def facts(self) -> dict[str, Any]:
        """Of a quotation."""
        known = {"quoted": self.role, "from": self.source, "yours": self.is_own}
        text = {"left_out": True} if self.text is None else {"text": self.text}
        return {name: value for name, value in known.items() if value} | text


def sections(entry: Mapping[str, Any], reader: str | None) -> list[Section]:
    """`entry` is the relay's JSON, and `reader` a session's id. Empty unless the entry sets a job."""
    content, parts = entry["content"], entry.get("event", {}).get("parts", ())
    if not any(part["role"] == "job" for part in parts):
        return []
    found, job, heading, done = [], "", "", 0
    for part in parts:
        role, text = part["role"], content[part["start"] : part["end"]]
        is_own = bool(reader) and part.get("session_id") == reader
        job += content[done : part["start"]]
        done = part["end"]
        if role == "heading":
            heading = text.strip().removesuffix(":")
        elif role in _QUOTED:
            if role != "question":
                text = text.removeprefix("> ").replace("\n> ", "\n")
            found += [Section("job", job.strip()), Section(role, text, heading, is_own)]
            job, heading = "", ""
        else:
            job += text + " (This one is yours.)" * is_own
    found.append(Section("job", (job + content[done:]).strip()))
    return [each for each in found if each.text]


def fitting(whole: Sequence[Section], fits: Callable[[Sequence[Section]], bool]) -> Sequence[Section]:
    """Half an answer would mislead, so the longest are left out whole. Empty if even the job is too long."""
    kept = [*whole]
    quoted = [place for place, each in enumerate(kept) if each.role != "job"]
    quoted.sort(key=lambda place: (kept[place].role == "answer", len(kept[place].text or "")))
    while not fits(kept):
        if not quoted:
            return []
        place = quoted.pop()
        kept[place] = kept[place]._replace(text=None)
    return kept
