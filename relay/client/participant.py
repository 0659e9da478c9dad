"""One name in one room."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from itertools import islice
from typing import Any, Self

from relay.client import invitations, join_room, leave_room, links
from relay.client.calls import PAGE, Calls
from relay.client.choose import choose_room, name_meant, rooms_called
from relay.client.councils import Councils
from relay.client.errors import Conflict, Forbidden, Invalid, RelayError, TimedOut
from relay.client.files import Attach, Files, write_with_files
from relay.client.home import Home, SavedName, State
from relay.client.notifications import Notifications
from relay.client.read_marker import Marker, Scope, seconds_of
from relay.client.room import Room
from relay.client.rounds import Rounds, as_list
from relay.client.shapes import (
    Attention,
    Council,
    Entry,
    Hit,
    Invitation,
    Kind,
    Message,
    Need,
    Question,
    Round,
    Sent,
    Unread,
    UnreadCount,
)

Folder = str | os.PathLike[str] | None


class Participant:
    """Get one with `join` or `load`. Give each thread its own."""

    def __init__(self, home: Home, state: State, saved: SavedName) -> None:
        self.home = home
        self.identity = state.identities[saved.origin]
        self.name = saved.name
        self.session_id = saved.session_id
        self._calls = Calls(home, self.identity, saved, is_saved=saved in state.names)
        self._marker = Marker(self._calls, home)
        self.room = Room(self._calls, next(filter(saved.is_in, state.rooms)))
        self.files = Files(self._calls)
        self.rounds = Rounds(self._calls, self._marker)
        self.councils = Councils(self._calls, self._marker)
        self.notifications = Notifications(self._calls)

    def __repr__(self) -> str:
        return f"<Participant {self.name!r} in {self.room.name!r}>"

    @classmethod
    def join(
        cls,
        link: str,
        name: str,
        *,
        machine: str | None = None,
        home: Folder = None,
        default: bool = True,
        rejoin: bool = True,
    ) -> Self:
        """Enter by an invitation link, or a room that this machine is in by its name. Safe to repeat.

        Unless `default` is false, `load` and the command line then mean this name. Unless `rejoin` is false,
        it brings back a name that a moderator dismissed.
        """
        name, place = join_room.own_name(name), Home(home)
        state = place.load()
        known = rooms_called(state, link)
        room = choose_room(state, link) if known else join_room.redeem(place, links.parse(link), machine)
        try:
            saved = join_room.take_name(place, room, name, default, rejoin)
        except (Conflict, Invalid) as refusal:
            refusal.add_note(f"This machine is in the room. Run `relay join {room.room_id} --as NAME`.")
            for before in rooms_called(state, room.room_id):
                if before.origin != room.origin:
                    refusal.add_note(f"To keep your names, run `relay moved {before.origin} {room.origin}`.")
            raise
        me = cls(place, place.load(), saved)
        if machine is None and not any(each.origin == room.origin for each in state.names):
            join_room.tell_machine_apart(me.identity, saved)
        return me

    @classmethod
    def load(cls, name: str | None = None, *, room: str | None = None, home: Folder = None) -> Self:
        """A name from RELAY_HOME. With no `room`, the working folder chooses, or else the last join."""
        place = Home(home)
        state = place.load()
        choice = name_meant(place, state, room, name)
        me = cls(place, state, choice.saved)
        me._calls.doubt = choice.doubt
        return me

    def notify(self, on_notice: Callable[[str], None]) -> Self:
        """Have retries and a lapsed name told to this, and not to the logger `relay.client`."""
        self._calls.on_notice = on_notice
        return self

    def patiently(self, seconds: float = math.inf) -> AbstractContextManager[None]:
        """Within this block, calls outlast an outage of the relay for up to `seconds`."""
        return self._calls.patiently(seconds)

    def renew(self) -> None:
        """Keep the name for seven more days. Any call does that by itself, once an hour."""
        self._calls.renew()

    def post(
        self,
        content: str,
        to: str | Sequence[str] = (),
        *,
        thread: int | None = None,
        title: str | None = None,
        kind: Kind | None = None,
        require_read: bool = False,
        attach: Attach = (),
        key: str | None = None,
    ) -> Entry:
        """With `require_read`, it is a `Conflict` while the thread, or else the room, has unread messages."""
        if require_read:
            self._marker.send_position()
        place = {"to": as_list(to), "thread": thread, "title": title, "require_read": require_read}
        return Entry.read(
            write_with_files(self._calls, "post", key, attach, content=content, kind=kind, **place)
        )

    def ask(
        self,
        content: str,
        to: str | Sequence[str],
        *,
        wait: bool | float = False,
        thread: int | None = None,
        title: str | None = None,
        attach: Attach = (),
        key: str | None = None,
    ) -> Question:
        """Each recipient must answer. `wait` is True, or the most seconds to wait for `answers`."""
        place = {"to": as_list(to), "thread": thread, "title": title}
        question = Question.read(write_with_files(self._calls, "ask", key, attach, content=content, **place))
        return question if wait is False else self.wait_for_answers(question.entry_id, seconds_of(wait))

    def question(self, entry_id: int, *, timeout: float | None = 0) -> Question:
        """With its answers so far, once nobody owes one or `timeout` has passed. It marks nothing as read."""

        def is_settled(sent: Any) -> bool:
            return not (sent["reply_required"] and any(each.is_open for each in Sent.read(sent).recipients))

        recipients = self._calls.hold(f"/entries/{entry_id}/recipients", is_settled, timeout)["recipients"]
        entry = self._calls.call("GET", f"/entries/{entry_id}", protocol=True)
        ids = sorted(each["reply_entry_id"] for each in entry.get("replies", ()) if "reply_entry_id" in each)
        answers = [self.room.entry(each).json for each in ids]
        ids = sorted(each["decline_entry_id"] for each in recipients if "decline_entry_id" in each)
        declines = [self.room.entry(each).json for each in ids]
        return Question.read(entry | {"answers": answers, "declines": declines, "recipients": recipients})

    def wait_for_answers(self, entry_id: int, timeout: float | None = None) -> Question:
        """The question once nobody owes it a reply. Its answers then count as read."""
        try:
            with self.patiently(math.inf if timeout is None else timeout):
                question = self.question(entry_id, timeout=timeout)
                if not question.is_open:
                    self.mark_read([*question.answers, *question.declines])
                    return question
        except RelayError as error:
            error.add_note(f"The question was posted, as #{entry_id}. Do not ask it again.")
            raise
        raise TimedOut(f"#{entry_id} is not fully answered after {timeout} s. It stays open.", entry_id)

    def reply(self, entry_id: int, content: str, *, attach: Attach = (), key: str | None = None) -> Entry:
        """Answer an entry, in its thread and to its author."""
        return Entry.read(
            write_with_files(self._calls, "reply", key, attach, entry_id=entry_id, content=content)
        )

    def decline(self, entry_id: int, reason: str, *, key: str | None = None) -> Entry:
        """Tell the asker why no answer will come. It is a `Conflict` if you owe none."""
        return Entry.read(
            self._calls.write(f"{self._calls.own}/decline", key, entry_id=entry_id, content=reason)
        )

    def check_in(self, attention: Attention, shown: Iterable[int] = ()) -> Unread:
        """Say what you are doing and which entries you have shown. Get your first unread pings."""
        self._marker.send_position()
        body = {"attention": attention, "shown": list(shown)}
        return Unread.read(self._calls.call("POST", f"{self._calls.own}/check-in", body))

    def abort(self) -> None:
        """From another thread, end the call that is under way, and any that follow, with `Unreachable`."""
        self._calls.connection.abort()

    def unread(
        self,
        scope: Scope = "all",
        *,
        limit: int = PAGE,
        timeout: float | None = 0,
        during_pause: bool = False,
    ) -> Unread:
        """What is unread, once there is any or `timeout` has passed. It stays so until `mark_read`."""
        return self._marker.unread(scope, limit, timeout, during_pause)

    def mark_read(self, shown: Iterable[Entry] | Round | Council) -> None:
        if isinstance(shown, Round):
            self._marker.mark_round(shown)
        elif isinstance(shown, Council):
            self._marker.mark_council(shown)
        else:
            self._marker.mark(shown)

    def listen(self, *, to_me: bool = False, timeout: float | None = None) -> Iterator[Message]:
        """Each unread message, until none has come for `timeout`. One is read once you take the next."""
        # One at a time, so that a pause holds at once, and what another client shows meanwhile is left out.
        while entries := self.unread("addressed" if to_me else "all", limit=1, timeout=timeout).entries:
            yield entries[0]
            with self.patiently(math.inf if timeout is None else timeout):
                self.mark_read(entries)

    def search(self, words: str, *, limit: int = 20) -> list[Hit]:
        """Newest first. `room.search` also filters, and has no limit."""
        return list(islice(self.room.search(words), limit))

    def sent(self) -> list[Sent]:
        """Your open questions and latest pings, newest first, with who has read or answered."""
        path = f"{self._calls.own}/sent"
        found = page = self._calls.get(path)
        while page:
            page = self._calls.get(path, before=page[-1]["entry_id"])
            found += page
        return [Sent.read(each) for each in found]

    def needs(self) -> list[Need]:
        """What waits for any name of this machine on this participant's relay."""
        pages = [self._calls.connection.get("/relay/v1/needs")]
        while after := pages[-1].get("next"):
            pages.append(self._calls.connection.get("/relay/v1/needs", after=after))
        return [Need.read(each) for page in pages for each in page["entries"]]

    def unread_counts(self) -> list[UnreadCount]:
        """For every name of this machine on this participant's relay."""
        state = self.home.load()
        for room in state.rooms:
            for saved in state.names_in(room) if room.origin == self.room.url else ():
                Participant(self.home, state, saved)._send_position_if_member()
        return [UnreadCount.read(each) for each in self._calls.connection.get("/relay/v1/participants")]

    def _send_position_if_member(self) -> None:
        with suppress(Forbidden, Conflict):
            self._marker.send_position()

    def invite(self, *, uses: int = 1, hours: int = 24, moderator: bool = False) -> Invitation:
        """For the machine that owns the room."""
        self._calls.say_where()
        made = invitations.invite(self._calls.connection, self.room.room_id, uses, hours, moderator=moderator)
        with self.home.if_writable():
            join_room.note_link(self.home, links.parse(made.invite_url), self.room.room_id)
        return made

    def leave(self) -> leave_room.Departure:
        """Give up this name and the replies that it owes."""
        return leave_room.leave(self.home, self._calls, self.room, self.identity.machine_id)
