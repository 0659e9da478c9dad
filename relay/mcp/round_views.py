"""Rounds and decisions as a model reads them."""

from typing import Any

from relay.history import operations as history
from relay.mcp import views
from relay.mcp.context import Context
from relay.participants.schemas import ShownRound
from relay.rounds import wording
from relay.rounds.schemas import Decision, Revision, Round, RoundSummary


def _revision(revision: Revision) -> dict[str, Any]:
    return views.compact(
        revision=revision["revision"],
        entry_id=revision["entry_id"],
        state=revision["state"],
        outcome=revision.get("outcome"),
        coverage=wording.coverage(revision["members"]),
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


def progress(round: Round) -> dict[str, Any]:
    members = [
        views.compact(
            name=views.full_name(each["machine_name"], each["title"]),
            state="skipped" if each["skipped"] else each["state"],
            missed_deadline=each.get("missed_deadline"),
            reply_entry_id=each.get("reply_entry_id"),
            over_limit=each.get("over_limit"),
        )
        for each in round["members"]
    ]
    return summary(round) | views.compact(
        members=sorted(members, key=lambda each: each["name"]),
        max_words=round.get("max_words"),
        earlier_revisions=[_revision(each) for each in round["earlier_revisions"]],
    )


async def with_answers(context: Context, round: Round) -> dict[str, Any]:
    if round["state"] == "open":
        return progress(round)
    entry_ids = [each["reply_entry_id"] for each in round["members"] if "reply_entry_id" in each]
    answers = await context.call.read(history.chosen, context.room.room_id, entry_ids, "oldest")
    outcome = ShownRound(round_id=round["round_id"], revision=round["revision"])
    return (
        progress(round)
        | {"answers": await views.shown(context, answers, round=outcome)}
        | views.compact(cut=len(answers) < len(entry_ids) and "Call read with each other reply_entry_id.")
    )


def of_decision(decision: Decision) -> dict[str, Any]:
    texts = {"decision": decision["decision"], "dissent": decision.get("dissent", "")}
    shown = {name: text[: views.EXCERPT_CHARACTERS] for name, text in texts.items()}
    return views.compact(
        entry_id=decision["entry_id"],
        round_id=decision["round_id"],
        revision=decision["revision"],
        title=decision["title"],
        author=decision["author_title"],
        at=views.moment(decision["created_at"]),
        superseded=decision["superseded"],
        **shown,
        cut=shown != texts and views.CUT,
    )
