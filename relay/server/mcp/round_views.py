"""Rounds and decisions as a model reads them."""

from typing import Any

from relay.server.mcp import views
from relay.server.mcp.context import Context
from relay.server.mcp.results import RESULT_BYTES, Paged, Result, Shown, excerpt, few, size
from relay.server.messages.history import operations as history
from relay.server.participants.schemas import ShownRound
from relay.server.work.rounds import prose
from relay.server.work.rounds.schemas import Decision, Revision, Round, RoundSummary

_MEMBERS_BYTES = 8000
# The most that a round takes without its members and answers.
_REST_BYTES = 3000
# For each of a decision's two texts.
_DECISION_BYTES = 8100


def _revision(revision: Revision) -> dict[str, Any]:
    return views.compact(
        revision=revision["revision"],
        entry_id=revision["entry_id"],
        state=revision["state"],
        outcome=revision.get("outcome"),
        coverage=prose.coverage(revision["members"]),
        deadline=revision["state"] == "open" and views.moment(revision["deadline_at"]),
    )


def summary(round: RoundSummary) -> dict[str, Any]:
    return views.compact(
        round_id=round["round_id"],
        title=round["title"],
        convener=round["convener_title"],
        council_id=round.get("council_id"),
        sealed=round["sealed"],
        **_revision(round),
        revisit_awaiting_approval=round.get("request_entry_id"),
        decision_entry_id=round.get("decision_entry_id"),
    )


def progress(round: Round, members_bytes: int = _MEMBERS_BYTES) -> dict[str, Any]:
    members = [
        views.compact(
            name=each["display_name"],
            state="skipped" if each["status"] == "skipped" else each["state"],
            missed_deadline=each["status"] == "missed_deadline",
            reply_entry_id=each.get("reply_entry_id"),
            over_limit=each.get("over_limit"),
            reason=each.get("reason"),
            not_shown=each.get("not_shown"),
        )
        for each in round["members"]
    ]
    return summary(round) | views.compact(
        members=few(sorted(members, key=lambda each: each["name"]), members_bytes),
        max_words=round.get("max_words"),
        earlier_revisions=few([_revision(each) for each in round["earlier_revisions"]]),
    )


async def with_answers(context: Context, round: Round, after: int = 0) -> Result | Paged:
    if round["state"] == "open":
        return progress(round)
    entry_ids = [each["reply_entry_id"] for each in round["members"] if each.get("reply_entry_id", 0) > after]
    answers = await context.call.read(history.chosen, context.room.room_id, entry_ids, "oldest")
    found = await views.of_entries(context, answers)
    state = progress(round, min(_MEMBERS_BYTES, RESULT_BYTES - _REST_BYTES - size(found[:1])))
    outcome = ShownRound(round_id=round["round_id"], revision=round["revision"])

    def first(count: int) -> Result:
        if not 0 < count < len(entry_ids):
            return state | {"answers": found[:count]}
        rest = {"round_id": round["round_id"], "after": found[count - 1]["entry_id"]}
        return state | {"answers": found[:count], "next": rest, "cut": "Give next to round for more answers."}

    def shown(count: int) -> Shown:
        ids = [each["entry_id"] for each in answers[:count]]
        if count < len(entry_ids):
            return Shown(ids)
        return Shown([*ids, round["closing_entry_id"]] if "closing_entry_id" in round else ids, outcome)

    return Paged(len(found), first, shown)


def of_decision(decision: Decision) -> dict[str, Any]:
    texts = {"decision": decision["decision"], "dissent": decision.get("dissent", "")}
    shown = {name: excerpt(text, _DECISION_BYTES) for name, text in texts.items()}
    return views.compact(
        entry_id=decision["entry_id"],
        round_id=decision["round_id"],
        council_id=decision.get("council_id"),
        advice=decision.get("advice"),
        revision=decision["revision"],
        title=decision["title"],
        author=decision["author_title"],
        at=views.moment(decision["created_at"]),
        superseded=decision["superseded"],
        **shown,
        cut=shown != texts and "Call read with this entry_id for the whole text.",
    )
