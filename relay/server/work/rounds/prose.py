"""What a round says in the log. An unchanged gateway learns all that it needs from these entries. No I/O."""

from collections.abc import Sequence

from relay.server.messages.entries.events import Marked, addressable, join, mark
from relay.server.messages.history.markdown_export import moment
from relay.server.work.rounds.rules import outcome
from relay.server.work.rounds.schemas import Seat

# Room for what `with_terms` adds to a question.
TERMS_BYTES = 512


def terms(sealed: bool, seconds: int, max_words: int | None) -> str:
    limit = f", in at most {max_words} words" if max_words else ""
    secrecy = " Answers are sealed: nobody can read any until the round closes." if sealed else ""
    rules = f"This is a round. Reply to this entry once{limit}.{secrecy}"
    return f"\n\n---\n{rules} Answer within {_duration(seconds)}"


def with_terms(question: Marked | str, terms: str, deadline_at: int) -> Marked:
    return question + mark("terms", f"{terms}: the deadline is {moment(deadline_at)}.")


def _duration(seconds: int) -> str:
    units = (("day", 86_400), ("hour", 3600), ("minute", 60), ("second", 1))
    name, count = next((name, seconds // size) for name, size in units if seconds % size == 0)
    return f"{count} {name}{'s' * (count != 1)}"


def revisit(round_id: int, reason: str) -> Marked:
    return f"Revisit the question in entry {round_id}. Reason: " + mark("reason", reason)


def revised_question(round_id: int, revision: int, reason: str) -> Marked:
    return f"Revision {revision}. " + revisit(round_id, reason)


def approval_request(round_id: int, reason: str) -> Marked:
    opening = f"A moderator must approve or refuse this request about round {round_id}.\n\n"
    return opening + revisit(round_id, reason)


def refusal(round_id: int) -> str:
    return f"A moderator refused to revisit round {round_id}. It stays closed."


def decision(text: str, dissent: str | None) -> Marked:
    decided = "Decision: " + mark("decision", text)
    return decided + "\n\nDissent: " + mark("dissent", dissent) if dissent else decided


def placeholder(round_id: int) -> str:
    return f"[Sealed until round {round_id} closes.]"


def cancelled(round_id: int, who: str) -> str:
    return f"Round {round_id} was cancelled by {who}. No more answers are wanted."


def word_count(text: str) -> int:
    return len(text.split())


def seat_status(seat: Seat) -> str:
    if seat["status"] == "answered":
        excess = f", over the limit at {seat['words']} words" if seat.get("over_limit") else ""
        return f"entry {seat['reply_entry_id']}{excess}"
    words = {"missed_deadline": "no answer by the deadline", "owed": seat["state"]}
    return words.get(seat["status"], seat["status"])


def coverage(seats: Sequence[Seat]) -> str:
    return f"{sum(seat['state'] == 'replied' for seat in seats)} of {len(seats)} answered"


def closing(round_id: int, revision: int, seats: Sequence[Seat]) -> Marked:
    text = Marked(
        f"Round {round_id}{f', revision {revision},' * (revision > 1)} is closed: {outcome(seats)}, "
        f"{coverage(seats)}. That is coverage, not agreement."
    )
    for heading, answered in (("Answers", True), ("Missing", False)):
        if chosen := [seat for seat in seats if (seat["state"] == "replied") == answered]:
            text += f"\n\n{heading}:" + join(map(_line, chosen))
    return text


def _line(seat: Seat) -> Marked:
    status = seat_status(seat)
    who = addressable(seat["title"], seat["session_id"])
    return "\n- " + who + ": " + (mark("interrupted", status) if seat["status"] == "interrupted" else status)
