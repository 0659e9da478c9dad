"""A room's log, roster and rules. Nothing here changes what has been read."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial
from types import EllipsisType
from typing import Any, Literal

from relay.client import search
from relay.client.calls import PAGE, Calls, given
from relay.client.home import Home, SavedRoom
from relay.client.shapes import (
    CatchUp,
    Contributor,
    Hit,
    Kind,
    Member,
    Message,
    Mode,
    Pin,
    Rules,
    Session,
    Thread,
)

_LONG_PAGE = 500


def milliseconds(moment: datetime | None) -> int | None:
    return None if moment is None else max(0, int(moment.timestamp() * 1000))


def _search_query(
    words: str,
    author: str | None,
    kind: Kind | None,
    since: datetime | None,
    until: datetime | None,
    exact: bool,
) -> dict[str, object]:
    period = {"since": milliseconds(since), "until": milliseconds(until)}
    match = None if exact else "best"
    return {"q": words, "author": author, "kind": kind, **period, "match": match, "limit": PAGE}


def _pins(answer: Any) -> list[Pin]:
    return [Pin.read(each) for each in answer["entries"]]


class Room:
    def __init__(self, calls: Calls, saved: SavedRoom, home: Home, credential: str) -> None:
        self._calls = calls
        self._in_every_room = partial(search.in_every_room, calls, home, credential)
        self.url = saved.origin
        self.room_id = saved.room_id
        self.name = saved.name

    def sessions(self) -> list[Session]:
        """Who is here now."""
        return [Session.read(each) for each in self._calls.get("/sessions")["sessions"]]

    def members(self) -> list[Member]:
        """The room's machines."""
        return [Member.read(each) for each in self._calls.get("/members")]

    def entry(self, entry_id: int) -> Message:
        return Message.read(self._calls.get(f"/entries/{entry_id}"))

    def redact(self, entry_id: int) -> Message:
        """Erase an entry's text, files and quotations elsewhere. For its machine or a moderator."""
        self._calls.change("POST", f"/entries/{entry_id}/redact")
        return self.entry(entry_id)

    def history(
        self, *, after: int = 0, since: datetime | None = None, thread_id: int | None = None
    ) -> Iterator[Message]:
        """The log or one thread, oldest first."""
        span = {"order": "oldest", "after": after, "since": milliseconds(since), "thread_id": thread_id}
        return map(Message.read, self._calls.pages("/entries", "after", "entry_id", **span))

    def latest(self, *, thread_id: int | None = None) -> Iterator[Message]:
        """The log or one thread, newest first."""
        return map(Message.read, self._calls.pages("/entries", "before", thread_id=thread_id))

    def transcript(
        self,
        *,
        thread: int | None = None,
        after: int = 0,
        since: datetime | None = None,
        newest_first: bool = False,
        expected: int | None = None,
    ) -> Iterator[Message]:
        """The log, or the thread of any entry, in few requests. `expected` is how many you will take."""
        order, cursor = ("newest", "before") if newest_first else ("oldest", "after")
        span = {"order": order, "after": after, "since": milliseconds(since), "thread_id": thread}
        limit = expected and min(expected, _LONG_PAGE)
        return map(Message.read, self._calls.pages("/transcript", cursor, "entry_id", **span, limit=limit))

    def threads(self) -> Iterator[Thread]:
        """By latest activity."""
        return map(Thread.read, self._calls.pages("/threads", "before", "last_entry_id"))

    def catch_up(self, since: datetime) -> CatchUp:
        """Decisions, the councils and rounds that ended, and the busiest threads."""
        return CatchUp.read(self._calls.get("/catch-up", since=milliseconds(since)))

    def search(
        self,
        words: str,
        *,
        author: str | None = None,
        kind: Kind | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        before: int | None = None,
        exact: bool = True,
    ) -> Iterator[Hit]:
        """Newest first. Unless `exact`, if none has all the words: the best 50 with some, each `partial`."""
        query = _search_query(words, author, kind, since, until, exact)
        return map(Hit.read, self._calls.pages("/search", "before", "entry_id", **query, before=before))

    def search_all_rooms(
        self,
        words: str,
        *,
        author: str | None = None,
        kind: Kind | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        exact: bool = True,
    ) -> Iterator[Hit]:
        """As `search`, in every room of this machine. Each hit has its `room_name`."""
        return self._in_every_room(_search_query(words, author, kind, since, until, exact))

    def who(self, words: str, *, limit: int | None = None) -> list[Contributor]:
        """Who has written or worked on this, best first."""
        return [Contributor.read(each) for each in self._calls.get("/who", q=words, limit=limit)["entries"]]

    def pins(self) -> list[Pin]:
        """The latest first."""
        return _pins(self._calls.get("/pins"))

    def pin(self, entry_id: int) -> list[Pin]:
        """For the entry's author, a person or a moderator. It gives the room's pins."""
        return _pins(self._calls.change("PUT", f"{self._calls.own}/pins/{entry_id}"))

    def unpin(self, entry_id: int) -> list[Pin]:
        return _pins(self._calls.change("DELETE", f"{self._calls.own}/pins/{entry_id}"))

    def export(self, form: Literal["jsonl", "markdown"] = "jsonl") -> Iterator[bytes]:
        """The whole log, a line at a time. One that is cut short ends in a `RelayError`."""
        return self._calls.connection.lines(self._calls.path(f"/export?format={form}"))

    def rules(self) -> Rules:
        return Rules.read(self._calls.get(""))

    def amend_policy(
        self,
        mode: Mode | None = None,
        *,
        director: str | None = None,
        ping_budget: int | EllipsisType | None = ...,
    ) -> Rules:
        """What is left out is kept. A `ping_budget` of None removes it."""
        budget = {} if ping_budget is ... else {"ping_budget": ping_budget}
        return Rules.read(
            self._calls.change("PATCH", "/policy", given(mode=mode, director=director) | budget)
        )

    def pause(self) -> Rules:
        return Rules.read(self._calls.change("POST", "/pause"))

    def resume(self) -> Rules:
        return Rules.read(self._calls.change("POST", "/resume"))

    def mark_person(self, name: str, *, remove: bool = False) -> Session:
        return Session.read(self._calls.change("POST", "/people", {"name": name, "remove": remove}))

    def dismiss(self, name: str) -> Session:
        """End a standing participant, until its owner joins under that name again."""
        return Session.read(self._calls.change("POST", "/dismissals", {"name": name}))

    def appoint_moderator(self, name: str, *, remove: bool = False) -> Rules:
        """`name` is a machine, or one of its sessions."""
        return Rules.read(self._calls.change("POST", "/moderators", {"name": name, "remove": remove}))
