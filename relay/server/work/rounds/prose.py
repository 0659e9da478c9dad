"""What a round says in the log. An unchanged gateway learns all that it needs from these entries. No I/O."""

from collections import Counter
from collections.abc import Mapping, Sequence

from relay.server.messages.entries.text import quoted_title
from relay.server.messages.history.markdown_export import moment
from relay.server.work.rounds.rules import outcome
from relay.server.work.rounds.schemas import Seat

DECISION = "Decision: "
DISSENT = "\n\nDissent: "

# Room for what `terms` and `deadline` add to a question.
TERMS_BYTES = 512

_BREAK = "\n\n"
_TERMS = "\n\n---\n"


def terms(sealed: bool, seconds: int, max_words: int | None) -> str:
    limit = f", in at most {max_words} words" if max_words else ""
    secrecy = " Answers are sealed: nobody can read any until the round closes." if sealed else ""
    rules = f"This is a round. Reply to this entry once{limit}.{secrecy}"
    return f"{_TERMS}{rules} Answer within {_duration(seconds)}"


def deadline(at: int) -> str:
    return f": the deadline is {moment(at)}."


def _duration(seconds: int) -> str:
    units = (("day", 86_400), ("hour", 3600), ("minute", 60), ("second", 1))
    name, count = next((name, seconds // size) for name, size in units if seconds % size == 0)
    return f"{count} {name}{'s' * (count != 1)}"


def reason(round_id: int, text: str) -> str:
    return f"Revisit the question in entry {round_id}. Reason: {text}"


def revised_question(revision: int, request: str) -> str:
    return f"Revision {revision}. {request}"


def request_behind(revision: int, question: str) -> str:
    return question.removeprefix(revised_question(revision, "")).rpartition(_TERMS)[0]


def approval_request(round_id: int, request: str) -> str:
    return f"A moderator must approve or refuse this request about round {round_id}.{_BREAK}{request}"


def request_in(approval_request: str) -> str:
    return approval_request.split(_BREAK, 1)[-1]


def placeholder(round_id: int) -> str:
    return f"[Sealed until round {round_id} closes.]"


def cancelled(round_id: int, who: str) -> str:
    return f"Round {round_id} was cancelled by {who}. No more answers are wanted."


def word_count(text: str) -> int:
    return len(text.split())


def told_apart(names: Mapping[str, str]) -> dict[str, str]:
    """Names by session. Only namesakes need any of their ids."""
    count = Counter(names.values())
    return {key: f"{name} ({key[:8]})" if count[name] > 1 else name for key, name in names.items()}


def seat_status(seat: Seat) -> str:
    if "missed_deadline" in seat:
        return "no answer by the deadline"
    if seat["state"] != "replied":
        return "skipped" if seat["skipped"] else seat["state"]
    if "reply_entry_id" not in seat:
        return "sealed"
    return f"entry {seat['reply_entry_id']}" + (
        f", over the limit at {seat['words']} words" if seat.get("over_limit") else ""
    )


def coverage(seats: Sequence[Seat]) -> str:
    return f"{sum(seat['state'] == 'replied' for seat in seats)} of {len(seats)} answered"


def closing(round_id: int, revision: int, seats: Sequence[Seat]) -> str:
    lines = [
        f"Round {round_id}{f', revision {revision},' * (revision > 1)} is closed: {outcome(seats)}, "
        f"{coverage(seats)}. That is coverage, not agreement."
    ]
    # A gateway's agent addresses a member by its id. The console leaves that out.
    names = {seat["session_id"]: f"{quoted_title(seat['title'])} ({seat['session_id']})" for seat in seats}
    for heading, answered in (("Answers", True), ("Missing", False)):
        if chosen := [seat for seat in seats if (seat["state"] == "replied") == answered]:
            lines.append(f"\n{heading}:")
            lines += (f"- {names[seat['session_id']]}: {seat_status(seat)}" for seat in chosen)
    return "\n".join(lines)
