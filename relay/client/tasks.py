"""Tasks: work that is given, taken, finished and accepted."""

from collections.abc import Iterator, Sequence

from relay.client.calls import Calls
from relay.client.files import Attach, write_with_files
from relay.client.rounds import as_list
from relay.client.shapes import Message, Task

_PAGE = 200


def _ids(after: int | Sequence[int]) -> list[int]:
    return [after] if isinstance(after, int) else list(after)


class Tasks:
    """Each change gives the task as it then is. One that is repeated with its `key` changes nothing."""

    def __init__(self, calls: Calls) -> None:
        self._calls = calls

    def add(
        self,
        content: str,
        to: str | None = None,
        *,
        files: str | Sequence[str] = (),
        done_when: str | None = None,
        after: int | Sequence[int] = (),
        attach: Attach = (),
        key: str | None = None,
    ) -> Task:
        """Its first line is its title. It claims the globs `files`, and waits for the tasks `after`."""
        terms = {"to": to, "files": as_list(files), "done_when": done_when or None, "after": _ids(after)}
        return Task.read(write_with_files(self._calls, "tasks", key, attach, content=content, **terms))

    def get(self, task_id: int) -> Task:
        """Its text and history are in its thread: `room.history(thread_id=task_id)`."""
        return Task.read(self._calls.get(f"/tasks/{task_id}"))

    def with_thread(self, task_id: int) -> tuple[Task, Sequence[Message]]:
        page = self._calls.get("/transcript", task_id=task_id, order="oldest")
        entries = page["entries"]
        if page["has_more"]:
            rest = {"thread_id": task_id, "order": "oldest", "after": entries[-1]["entry_id"]}
            entries += self._calls.pages("/transcript", "after", "entry_id", **rest)
        return Task.read(page["task"]), [*map(Message.read, entries)]

    def list(self, *, all: bool = False, mine: bool = False, after: int | None = None) -> Iterator[Task]:
        """The unfinished ones, oldest first. `mine` keeps those that you hold or are offered."""
        scope, holder = "all" if all else "unfinished", self._calls.saved.session_id if mine else None
        while True:
            board = self._calls.get("/tasks", scope=scope, holder=holder, after=after, limit=_PAGE)
            yield from map(Task.read, board["tasks"])
            if not board["has_more"]:
                return
            after = board["tasks"][-1]["task_id"]

    def take(self, task_id: int | None = None, *, as_question: bool = False, key: str | None = None) -> Task:
        """By default the oldest that is ready. With `as_question`, your reply to its offer is the result."""
        return self._change("take", task_id, key, as_question=as_question or None)

    def block(self, task_id: int, why: str, *, attach: Attach = (), key: str | None = None) -> Task:
        return self._change("block", task_id, key, attach, content=why)

    def finish(self, task_id: int, result: str, *, attach: Attach = (), key: str | None = None) -> Task:
        """It is then in review, and done once its requester accepts it."""
        return self._change("finish", task_id, key, attach, content=result)

    def drop(self, task_id: int, why: str, *, attach: Attach = (), key: str | None = None) -> Task:
        """Give it up, or decline its offer."""
        return self._change("drop", task_id, key, attach, content=why)

    def accept(self, task_id: int, note: str | None = None, *, key: str | None = None) -> Task:
        return self._change("accept", task_id, key, content=note or None)

    def send_back(self, task_id: int, why: str, *, attach: Attach = (), key: str | None = None) -> Task:
        """What the command line calls `return`: its holder is working on it again."""
        return self._change("return", task_id, key, attach, content=why)

    def assign(
        self,
        task_id: int,
        to: str | None = None,
        *,
        after: int | Sequence[int] | None = None,
        key: str | None = None,
    ) -> Task:
        """`after` replaces what it waits for."""
        return self._change("assign", task_id, key, to=to, after=None if after is None else _ids(after))

    def cancel(self, task_id: int, why: str | None = None, *, key: str | None = None) -> Task:
        return self._change("cancel", task_id, key, content=why or None)

    def _change(
        self, action: str, task_id: int | None, key: str | None, attach: Attach = (), **fields: object
    ) -> Task:
        change = {"action": action, "task_id": task_id} | fields
        return Task.read(write_with_files(self._calls, "tasks/change", key, attach, **change))
