"""A review as callers see it. It is made on each reading, so a redaction shows in it."""

from typing import cast

from relay.server.access.rooms.access import require_member
from relay.server.messages.attachments import contents
from relay.server.platform.db.sql import Db, Sql
from relay.server.platform.jobs import process_pool
from relay.server.platform.requester import Requester
from relay.server.work.councils import prose
from relay.server.work.councils.review.diff import changed_files
from relay.server.work.councils.review.merge import Said, merged
from relay.server.work.councils.review.schemas import Review, ReviewedChange
from relay.server.work.councils.state import Council
from relay.server.work.rounds import view as rounds
from relay.server.work.rounds.schemas import Seat
from relay.shared.answer_marks import AS_FILE
from relay.shared.errors import Code, Refusal
from relay.shared.reviews import CHANGE_BYTES

_FILES = Sql(
    f"SELECT {contents.OF_ENTRY} FROM entries entry WHERE room_id = :room_id AND entry_id = :entry_id"
)
_CONTENT = Sql("SELECT content FROM entries WHERE room_id = :room_id AND entry_id = :entry_id")


def is_review(council: Council) -> bool:
    return council.terms.agenda.preset == "review"


async def read_change(requester: Requester, council: Council) -> ReviewedChange:
    _, change = await requester.read(_change, council)
    return {"files": await process_pool.run(requester.lane, changed_files, change or "")}


async def read(requester: Requester, council: Council) -> Review:
    name, change = await requester.read(_change, council)
    answers, saw_all = list[Said](), False
    for run in council.runs:
        requester.restart_deadline()
        for seat, text in await requester.read(
            _answers, requester.credential, council.room_id, run.thread_id
        ):
            is_namesake = sum(each.title == seat["title"] for each in council.terms.cast) > 1
            who = seat["display_name"] if is_namesake else seat["title"][:80]
            answers.append(Said(who, seat["reply_entry_id"], text, run.step == 0))
            saw_all |= run.step == 0 and seat.get("not_shown") in (None, name + AS_FILE)
    findings, unparsed = await process_pool.run(requester.lane, merged, answers, change)
    requester.restart_deadline()
    gaps = [f"The answer of {each.name} could not be read as findings, or only in part." for each in unparsed]
    if council.outcome is None:
        gaps.append("The review is still running.")
    elif council.cancelled_by:
        gaps.append("The review was cancelled.")
    elif council.outcome == "blocked":
        gaps.append(f"The review did not finish: {prose.why_withheld(council)}.")
    elif not answers:
        gaps.append("Its answers are no longer kept.")
    if change is None:
        gaps.append("No diff of up to 1 MB is attached, so the reviewers may not have seen the change.")
    elif answers and not saw_all:
        gaps.append("No reviewer who answered was shown the whole change.")
    kept = [{"name": each.name, "entry_id": each.entry_id, "text": each.text} for each in unparsed]
    review = cast(Review, {"findings": findings, "unparsed": kept, "gaps": [*dict.fromkeys(gaps)]})
    if council.outcome:
        review["outcome"] = "partial" if gaps and council.outcome == "complete" else council.outcome
    return review


async def _change(db: Db, council: Council) -> tuple[str, str | None]:
    """The name and text of the question's first diff."""
    if not is_review(council):
        raise Refusal(Code.NOT_FOUND, "Only a council with the agenda `review` has findings. Read its brief.")
    place = council.room_id, council.family_id
    listed = await _FILES.value(db, room_id=council.room_id, entry_id=council.family_id)
    for file in contents.attachments_of(council.family_id, listed):
        if file["size"] > CHANGE_BYTES or not (stored := await contents.stored(db, *place, file["number"])):
            continue
        data = bytearray(await contents.chunk(db, stored.attachment_id, 0))
        if file["name"].lower().endswith((".diff", ".patch")) or data.startswith(b"diff --git "):
            while chunk := await contents.chunk(db, stored.attachment_id, len(data)):
                data += chunk
            return file["name"], data.decode("utf-8-sig", "backslashreplace")
    return "", None


async def _answers(db: Db, credential: bytes, room_id: str, round_id: int) -> list[tuple[Seat, str]]:
    await require_member(db, credential, room_id)
    round = await rounds.find(db, room_id, round_id)
    return [
        (seat, await _CONTENT.value(db, room_id=room_id, entry_id=seat["reply_entry_id"]) or "")
        for seat in (round["members"] if round else ())
        if "reply_entry_id" in seat
    ]
