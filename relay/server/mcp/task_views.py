"""A task as a model reads it."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from relay.server.mcp import views
from relay.server.mcp.context import Context, task_reader
from relay.server.mcp.results import excerpt, few
from relay.server.mcp.tools import Everywhere
from relay.server.participants.needs import Need
from relay.server.platform.db.sql import Db
from relay.server.work.tasks import board
from relay.server.work.tasks.schemas import Task
from relay.shared.errors import Refusal
from relay.shared.task_standing import standing

_TEXT_BYTES = 1500


def of_task(context: Context, task: Task) -> dict[str, Any]:
    is_over = task["state"] in ("done", "cancelled")
    return views.compact(
        task_id=task["task_id"],
        title=task["title"],
        state=task["state"],
        status=task["status"] != task["state"] and task["status"],
        holder=task.get("holder_display_name"),
        **{"from": task["requester_display_name"]},
        standing=not is_over and standing(task, context.reader),
        waits_for=task["waits_for"],
        files=few([excerpt(each, _TEXT_BYTES) for each in task["files"]]),
        done_when=excerpt(task.get("done_when", ""), _TEXT_BYTES),
        note=task.get("note"),
        last_entry_id=task["entry_id"] != task["task_id"] and task["entry_id"],
    )


async def standings(db: Db, caller: Everywhere, needs: Sequence[Need]) -> dict[int, str]:
    """For each offer among them, by its place."""
    found = {}
    for place, need in enumerate(needs):
        if need["kind"] == "question" and "task_id" in need:
            with suppress(Refusal):  # It may have gone since it was listed.
                task = await board.one(db, caller.call.credential, need["room_id"], need["task_id"])
                found[place] = standing(task, task_reader(*caller, need["session_id"]))
    return found
