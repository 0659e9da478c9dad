"""A round as one Markdown document: question, coverage, answers by revision, decision."""

from collections.abc import AsyncIterator

from relay.server.access.presence import display_name
from relay.server.messages.history import operations as history
from relay.server.messages.history.markdown_export import block, heading, inline, moment
from relay.server.platform.db.sql import Db
from relay.server.platform.requester import Requester
from relay.server.work.rounds import decision_log, prose, rules
from relay.server.work.rounds.schemas import Revision, Round


def _coverage(revision: Revision) -> str:
    return f"{revision.get('outcome', 'still open')}, {prose.coverage(revision['members'])}"


async def _decision(db: Db, credential: bytes, room_id: str, entry_id: int) -> str:
    entry = await history.entry(db, credential, room_id, entry_id)
    return "".join(
        f"By {inline(decision['author_title'])}, after revision {decision['revision']}, on "
        f"{moment(decision['created_at'])}.\n\n{block(decision['decision'])}### Dissent\n\n"
        + (block(decision["dissent"]) if "dissent" in decision else "None recorded.\n")
        for decision in await decision_log.of_entries(db, room_id, [entry])
    )


async def parts(requester: Requester, room_id: str, round: Round) -> AsyncIterator[str]:
    async def quoted(entry_id: int) -> str:
        requester.restart_deadline()
        entry = await requester.read(history.entry, requester.credential, room_id, entry_id)
        return block(entry["content"])

    revisions = rules.revisions(round)
    yield f"# {heading(round['title'])}\n\n"
    yield f"Round {round['round_id']}, convened by {inline(round['convener_title'])}.\n\n"
    yield f"## Question\n\n{await quoted(round['round_id'])}## Coverage\n\n"
    yield "".join(f"- Revision {each['revision']}: {_coverage(each)}.\n" for each in revisions)
    yield "\nCoverage says who answered, not whether they agree.\n\n"
    for revision in revisions:
        yield f"## Answers, revision {revision['revision']}\n\n"
        if revision["revision"] > 1:
            yield await quoted(revision["entry_id"])
        names = display_name.of_sessions(revision["members"], " / ")
        for seat in revision["members"]:
            yield f"### {inline(names[seat['session_id']])}: {prose.seat_status(seat)}\n\n"
            if "reply_entry_id" in seat:
                yield await quoted(seat["reply_entry_id"])
    yield "## Decision\n\n"
    if "decision_entry_id" in round:
        requester.restart_deadline()
        yield await requester.read(_decision, requester.credential, room_id, round["decision_entry_id"])
    else:
        yield "None recorded.\n"
