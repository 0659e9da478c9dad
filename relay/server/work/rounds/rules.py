"""What a post in a round's thread is, when a round closes and who may ask it again. No I/O."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, NotRequired, TypedDict

from relay.server.messages.entries.rules import (
    OPEN_ROOM,
    Placement,
    Policy,
    Post,
    Request,
    Session,
    StepPart,
    address,
)
from relay.server.messages.entries.tables import OPEN_STATES
from relay.server.work.rounds.schemas import Outcome, Revision, Round, Seat, SeatStatus
from relay.shared.errors import Code, Refusal


class Answer(NamedTuple):
    """A member's answer. A late one does not count, but a sealed round still hides it."""

    placement: Placement
    sealed: bool

    @property
    def late(self) -> bool:
        return self.placement.answers is None


def revisions(round: Round) -> list[Revision]:
    return [*round["earlier_revisions"], round]


def owes_answer(seat: Seat) -> bool:
    return seat["state"] in OPEN_STATES


def seat_status(seat: Seat) -> SeatStatus:
    if owes_answer(seat):
        return "owed"
    if seat["state"] == "replied":
        return "answered" if "reply_entry_id" in seat else "sealed"
    if seat["skipped"]:
        return "skipped"
    if "missed_deadline" in seat:
        return "missed_deadline"
    return "unavailable" if seat["state"] == "unavailable" else "interrupted"


def is_owed_by(round: Round, session_id: str) -> bool:
    return any(seat["session_id"] == session_id and owes_answer(seat) for seat in round["members"])


def is_overdue(round: Round, now: int) -> bool:
    return round["state"] == "open" and now >= round["deadline_at"]


def is_due(round: Round, now: int) -> bool:
    """An open round closes when nobody owes it an answer any more, or its time is up."""
    return round["state"] == "open" and (
        is_overdue(round, now) or not any(map(owes_answer, round["members"]))
    )


def outcome(seats: Sequence[Seat]) -> Outcome:
    answered = sum(seat["state"] == "replied" for seat in seats)
    return "complete" if answered == len(seats) else "partial" if answered else "blocked"


def pings_convener(round: Round) -> bool:
    """A council's step does not, because a council's convener is pinged once, at its end."""
    return "council_id" not in round


def step_part(round: Round, part: StepPart) -> StepPart | None:
    return part if "council_id" in round else None


def _open_seats(round: Round) -> dict[str, Seat]:
    return {seat["session_id"]: seat for seat in round["members"]} if round["state"] == "open" else {}


def as_answer(round: Round, post: Post, author: str, now: int) -> Answer | None:
    """None if the post is an ordinary one."""
    seat = _open_seats(round).get(author)
    if seat is None or seat["state"] == "replied":
        return None
    # A reminder in the thread must not turn a member's automatic answer into something else.
    if not (post.reply_to == round["entry_id"] or post.may_answer_by_itself):
        return None
    question = Request(
        round["entry_id"], round["round_id"], round["convener_session_id"], False, True, seat["state"]
    )
    late = seat["skipped"] or is_overdue(round, now)
    return Answer(Placement(round["round_id"], answers=None if late else question), round["sealed"])


def replies_to_a_question(round: Round, placement: Placement) -> bool:
    request = placement.answers
    return request is not None and any(request.entry_id == each["entry_id"] for each in revisions(round))


def place_as_ordinary_post(
    round: Round, post: Post, author: str, sessions: Mapping[str, Session], policy: Policy
) -> Placement:
    """An answer after the close continues the thread as a second answer does, and changes no state."""
    if not pings_convener(round):
        return Placement(round["round_id"])
    post = replace(post, ping=[each for each in post.ping if each in sessions])
    return Placement(
        round["round_id"], address(post, author, sessions, OPEN_ROOM if post.reply_to else policy)
    )


def only_one_answer(round: Round) -> Refusal:
    message = (
        f"Until this sealed round closes, a member can post only one answer, to entry {round['entry_id']}."
    )
    return Refusal(Code.CONFLICT, message)


def is_bound(round: Round, author: str, placement: Placement) -> bool:
    """Whether the seal forbids this post. A question that was declined or given up is no longer owed."""
    request = placement.answers
    is_owed = request is not None and request.reply_required and request.state in OPEN_STATES
    return round["sealed"] and author in _open_seats(round) and not is_owed


def check_ordinary_post(round: Round, post: Post, author: str, placement: Placement) -> None:
    if is_bound(round, author, placement):
        raise only_one_answer(round)
    check_asks_no_member(round, post, placement)


def check_asks_no_member(round: Round, post: Post, placement: Placement) -> None:
    seats = _open_seats(round) if round["sealed"] else {}
    if post.reply_required and any(each.session_id in seats for each in placement.deliveries):
        # The member would owe a reply, which nothing may refuse and everyone could read.
        raise Refusal(
            Code.CONFLICT, "While this round is sealed, its thread cannot require a reply of a member."
        )


class Convened(TypedDict):
    """A round or a council."""

    convener_session_id: str
    convener_machine_id: str
    convener_gone: NotRequired[bool]


def _convened(round: Convened, machine_id: str | None, session_id: str) -> bool:
    """Once a machine has left the room, another may take its session's id."""
    return (machine_id, session_id) == (round["convener_machine_id"], round["convener_session_id"])


def may_decide(held: Convened, machine_id: str | None, session_id: str, moderates: bool) -> bool:
    return _convened(held, machine_id, session_id) or (moderates and "convener_gone" in held)


def check_may_decide(round: Round, machine_id: str | None, session_id: str, moderates: bool) -> None:
    if not may_decide(round, machine_id, session_id, moderates):
        raise Refusal(
            Code.FORBIDDEN,
            "Only this round's convener may decide it, or a moderator once the convener is gone.",
        )
    _check_closed(round)


def _check_closed(round: Round) -> None:
    if round["state"] == "open":
        raise Refusal(
            Code.CONFLICT, "This round is still open. Wait for it to close, or skip who is missing."
        )


def check_may_revisit(round: Round, machine_id: str | None, session_id: str) -> None:
    if not _convened(round, machine_id, session_id):
        raise Refusal(Code.FORBIDDEN, "Only the session that convened this round may revisit it.")
    _check_closed(round)
    if round["revision"] > round["max_revisits"]:
        raise Refusal(Code.CONFLICT, f"This round's budget of revisits ({round['max_revisits']}) is used up.")
    if "request_entry_id" in round:
        raise Refusal(Code.CONFLICT, "A revisit of this round already awaits a moderator's approval.")
