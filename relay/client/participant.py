"""One name in one room."""

import math
import os
from base64 import urlsafe_b64encode
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from datetime import datetime
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal, Self

from relay.client import given_key, known_relays
from relay.client.calls import PAGE, WRITING_PATIENCE_SECONDS, Calls
from relay.client.choose import name_meant, room_meant, room_to_enter, rooms_called
from relay.client.councils import Councils
from relay.client.errors import Conflict, Forbidden, Invalid, RelayError, TimedOut
from relay.client.files import Attach, Files, write_with_files
from relay.client.home import Home, Identity, SavedKey, SavedName, SavedRoom, State
from relay.client.keys import Keys
from relay.client.notifications import Notifications
from relay.client.overlaps import Overlaps
from relay.client.read_marker import Marker, Scope, seconds_of
from relay.client.room import Room
from relay.client.rounds import Rounds, as_list
from relay.client.shapes import (
    Attention,
    Council,
    Decision,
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
from relay.client.status import Status, needs_from, read_status, sent_before
from relay.client.tasks import Tasks
from relay.shared.headers import OWN_ID
from relay.shared.usage import Failure, Usage

# What only joining, leaving and keys need is imported where it is used, so that commands start quickly.
if TYPE_CHECKING:
    from relay.client.agent_keys import Purpose
    from relay.client.leave_room import Departure

Folder = str | os.PathLike[str] | None


_NEW_KEY = "The key is the one in RELAY_KEY or that you gave. Make another with `relay key create`."
_NEW_DEVICE = "To sign in again, give `relay join` a new link from `relay device`. `relay leave` forgets it."


class Participant:
    """Get one with `join`, `load` or `from_key`. Give each thread its own."""

    def __init__(
        self,
        home: Home,
        state: State,
        saved: SavedName,
        *,
        key: SavedKey | None = None,
        fingerprint: str | None = None,
    ) -> None:
        """With `key`, it acts through that, and not with what `state` has for the name."""
        self.home = home
        self._state, self._fingerprint = state, fingerprint
        self._key = key or state.held_keys.get(saved.session_id)
        self._is_held = key is None and self._key is not None
        self._is_given_alone = bool(key and key.is_given)
        self.identity = (
            Identity(self._key.machine_id, self._key.bearer) if self._key else state.identities[saved.origin]
        )
        self.credential = self.identity.credential
        self.has_key = self._key is not None
        self.name = saved.name
        self.session_id = saved.session_id
        is_saved, room = saved in state.names, next(filter(saved.is_in, state.rooms))
        self._calls = Calls(home, self.credential, saved, is_saved=is_saved, fingerprint=fingerprint)
        if self._key and (self._key.is_given or self._is_held):
            self._calls.if_ended = _NEW_KEY if self._key.is_given else _NEW_DEVICE
        self.connection = self._calls.connection
        self._marker = Marker(self._calls, home)
        self.room = Room(self._calls, room, home, self.credential)
        self.files = Files(self._calls)
        self.rounds = Rounds(self._calls, self._marker)
        self.councils = Councils(self._calls, self._marker)
        self.tasks = Tasks(self._calls)
        self.notifications = Notifications(self._calls)
        self.overlaps = Overlaps(self._calls)
        self.keys = Keys(self._calls, home, room, self.identity.machine_id)

    def __repr__(self) -> str:
        return f"<Participant {self.name!r} in {self.room.name!r}>"

    @classmethod
    def join(
        cls,
        link: str,
        name: str | None = None,
        *,
        machine: str | None = None,
        home: Folder = None,
        default: bool = True,
        rejoin: bool = True,
        person: bool = False,
        about: str | None = None,
    ) -> Self:
        """Enter by an invitation link, or a room that this machine is in by its name. Safe to repeat.

        Unless `default` is false, `load` and the command line then mean this name. Unless `rejoin` is false,
        it brings back a name that a moderator dismissed. `person` counts only for a name that is new.
        A device link needs no name, since it makes this computer the participant who made it.
        """
        from relay.client import devices, join_room, links

        place = Home(home)
        state = place.load()
        known = rooms_called(state, link)
        if device_link := None if known else links.parse_device(link):
            saved = devices.sign_in(place, device_link, machine, default)
            return cls(place, place.load(), saved).set_about(about)
        if name is None:
            raise RelayError("Give your name in the room, with --as NAME. Only a device link needs none.")
        name = join_room.own_name(name)
        if known:
            room = room_to_enter(state, link, name)
        else:
            room = join_room.redeem(place, links.parse(link), machine)
        try:
            saved = join_room.take_name(place, room, name, default, rejoin, person, about)
        except (Conflict, Invalid) as refusal:
            refusal.add_note(f"This machine is in the room. Run `relay join {room.room_id} --as NAME`.")
            for before in rooms_called(state, room.room_id):
                if before.origin != room.origin:
                    refusal.add_note(f"To keep your names, run `relay moved {before.origin} {room.origin}`.")
            raise
        me = cls(place, place.load(), saved)
        if machine is None and not any(each.origin == room.origin for each in state.names):
            join_room.tell_machine_apart(place, me.identity, saved)
        return me

    @classmethod
    def load(cls, name: str | None = None, *, room: str | None = None, home: Folder = None) -> Self:
        """A name from RELAY_HOME. With no `room`, the working folder chooses, or else the last join.

        If RELAY_KEY is set and no `home` is given, it is that key's participant.
        """
        if home is None and given_key.is_set():
            return cls.load_unasked(name, room).identify()
        place = Home(home)
        state = place.load()
        choice = name_meant(place, state, room, name)
        me = cls(place, state, choice.saved)
        me._calls.doubt = choice.doubt
        return me

    @classmethod
    def from_key(cls, key: str | None = None, *, home: Folder = None) -> Self:
        """The participant of a key, by default RELAY_KEY. It needs no join, and saves nothing."""
        return cls._of_key(key, home, None, None).identify()

    @classmethod
    def load_unasked(cls, name: str | None, room: str | None) -> Self:
        """As `load`, with no request. RELAY_KEY has no name or room until `identify`, or a page's extras."""
        return cls._of_key(None, None, name, room) if given_key.is_set() else cls.load(name, room=room)

    @classmethod
    def _of_key(cls, key: str | None, home: Folder, name: str | None, room_meant: str | None) -> Self:
        text = given_key.read(key)
        held, state = SavedKey(text.secret, is_given=True), State()
        state.rooms.append(room := SavedRoom(text.origin, OWN_ID, ""))
        saved = state.add_name(room, OWN_ID, "", default=True)
        me = cls(Home(home), state, saved, key=held, fingerprint=text.fingerprint)

        def learn(found: Any) -> None:
            given_key.check_means(found["name"], found["room_id"], found["room_name"], name, room_meant)
            held.key_id, held.moderator = found["key_id"], found["moderates"]
            me.identity.machine_id = held.machine_id = found["machine_id"]
            me.room.room_id = room.room_id = saved.room_id = found["room_id"]
            me.room.name = room.name = found["room_name"]
            me.session_id = saved.session_id = found["session_id"]
            me.name = saved.name = found["name"]
            me.keys, me._calls.on_key = Keys(me._calls, me.home, room, held.machine_id), None

        me._calls.on_key = learn
        return me

    def identify(self) -> Self:
        """Ask the relay whose the key is, unless that is known."""
        calls = self._calls
        if learn := calls.on_key:
            with calls.patiently(WRITING_PATIENCE_SECONDS):
                found = calls.again(
                    lambda: calls.connection.call("GET", "/relay/v1/key", headers=calls.asking())
                )
            learn(calls.without_extras(found))
        return self

    def with_extras(self) -> Self:
        """Have answers bring what is shown beside them, into `extras`."""
        self._calls.wants_extras = True
        return self

    @property
    def extras(self) -> Mapping[str, Any]:
        """The latest of each part of the API's `Extras`."""
        return self._calls.extras

    @classmethod
    def enter(
        cls,
        link: str | None,
        name: str | None,
        *,
        room: str | None = None,
        machine: str | None = None,
        rejoin: bool = True,
        home: Folder = None,
        about: str | None = None,
    ) -> Self:
        """The name for an agent: that of RELAY_KEY, or else one that this machine takes beside its own."""
        from relay.client import links

        if home is None and given_key.is_set():
            if link:
                given_key.check_is_unset("join by a link")
            return cls.load(name, room=room).set_about(about)
        if link and links.parse_device(link):
            raise RelayError("A device link is for a person. Give an agent an invitation: `relay invite`.")
        place = Home(home)
        link = link or room_meant(place, place.load(), room).room_id
        return cls.join(
            link, name, machine=machine, home=place.folder, default=False, rejoin=rejoin, about=about
        )

    def with_key(
        self, moderator: bool | None = None, *, check: bool = True, purpose: "Purpose" = "agent"
    ) -> Self:
        """This name with an agent's rights, through a key that RELAY_HOME keeps for it.

        One is made if there is none, if `moderator` has changed, or with `check` if it has ended.
        """
        from relay.client import agent_keys

        if self._key and (self._key.is_given or not self._is_held):
            if moderator and not self._key.moderator:
                raise RelayError("This key cannot moderate. Make one with `relay key create --moderator`.")
            return self
        key = agent_keys.kept(self.home, self._calls, purpose, moderator, check)
        agent = type(self)(self.home, self._state, self._calls.saved, key=key)
        return agent.notify(self._calls.on_notice)

    def borrow(self, name: str, occasion: str) -> Self:
        """A new agent whose name begins with this key's own and a hyphen. It ends with this key.

        The same `occasion` gives the same agent again, though nothing was saved.
        """
        import hmac

        digest = hmac.digest(self.credential.encode(), f"{occasion} {name}".encode(), "sha256")
        secret = urlsafe_b64encode(digest).decode().rstrip("=")
        made = self._calls.call("POST", "/keys", {"name": name, "moderator": False, "secret": secret})
        key = SavedKey(secret, made["key_id"], made["machine_id"])
        saved = SavedName(self.room.url, self.room.room_id, made["session_id"], made["name"])
        return type(self)(self.home, self._state, saved, key=key, fingerprint=self._fingerprint)

    def drop_key(self) -> None:
        """Revoke what `with_key` made, and forget what `keep` saved."""
        from relay.client import agent_keys

        if self._key and self._key.is_given and self._is_held:
            with self.home.changing() as state:
                state.forget(self._calls.saved)
        else:
            agent_keys.drop(self.home, self._calls)

    def keep(self) -> Self:
        """Save a key's name in RELAY_HOME, for programs that will run without RELAY_KEY."""
        if self._key and self._is_given_alone:
            self.home.check_writable()
            known_relays.remember(self.home, self.room.url, self._fingerprint)
            with self.home.changing() as state:
                state.hold(self._state.rooms[0], self.session_id, self.name, self._key, default=False)
                state.agent_keys[self.session_id] = self._key
        return self

    @property
    def state(self) -> State:
        """The rooms and names that it was chosen from. A given key knows only its own."""
        return self._state

    def notify(self, on_notice: Callable[[str], None]) -> Self:
        """Have retries and a lapsed name told to this, and not to the logger `relay.client`."""
        self._calls.on_notice = on_notice
        return self

    def patiently(self, seconds: float = math.inf) -> AbstractContextManager[None]:
        """Within this block, calls outlast an outage of the relay for up to `seconds`."""
        return self._calls.patiently(seconds)

    def guarded(self, guard: Callable[[], AbstractContextManager[None]]) -> AbstractContextManager[None]:
        """Within this block, each try at a call is made inside `guard()`, which may raise to prevent it."""
        return self._calls.guarded(guard)

    def renew(self) -> None:
        """Keep the name for seven more days. Any call does that by itself, once an hour."""
        self._calls.renew()

    def set_about(self, about: str | None) -> Self:
        """Say in one line what this name is for. An empty text clears that, and None leaves it."""
        if about is not None:
            entrance = {"name": self.name, "session_id": self.session_id, "about": about}
            self._calls.change("POST", "/participants", entrance)
        return self

    def post(
        self,
        content: str = "",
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
            write_with_files(self._calls, "post", key, attach, content=content or None, kind=kind, **place)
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
        place = {"to": as_list(to), "thread": thread, "title": title, "content": content or None}
        question = Question.read(write_with_files(self._calls, "ask", key, attach, **place))
        return question if wait is False else self.wait_for_answers(question.entry_id, seconds_of(wait))

    def question(self, entry_id: int, *, timeout: float | None = 0) -> Question:
        """With its answers so far, once nobody owes one or `timeout` has passed. It marks nothing as read."""

        def is_settled(sent: Any) -> bool:
            return not (sent["reply_required"] and any(each.is_open for each in Sent.read(sent).recipients))

        path = f"/entries/{entry_id}/recipients"
        recipients = self._calls.hold(path, is_settled, timeout, extras=True)["recipients"]
        given = {each["entry_id"]: each for each in self._calls.extras.pop("entries")}

        def said(among: Iterable[Any], field: str) -> list[Any]:
            ids = sorted(each[field] for each in among if field in each)
            return [given.get(each) or self.room.entry(each).json for each in ids]

        entry = given[entry_id]
        answers = said(entry.get("replies", ()), "reply_entry_id")
        declines = said(recipients, "decline_entry_id")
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

    def reply(
        self,
        entry_id: int,
        content: str = "",
        *,
        attach: Attach = (),
        usage: Usage | None = None,
        not_shown: str | None = None,
        key: str | None = None,
    ) -> Entry:
        """Answer an entry, in its thread and to its author. A round keeps `usage` and `not_shown`."""
        said = {"content": content or None, "usage": usage or None, "not_shown": not_shown or None}
        return Entry.read(write_with_files(self._calls, "reply", key, attach, entry_id=entry_id, **said))

    def decline(
        self,
        entry_id: int,
        reason: str = "",
        *,
        failure: Failure | None = None,
        usage: Usage | None = None,
        not_shown: str | None = None,
        key: str | None = None,
    ) -> Entry:
        """Tell the asker why no answer will come: a reason or a failure. A `Conflict` if you owe none."""
        why = {"content": reason or None, "failure": failure}
        report = {"usage": usage or None, "not_shown": not_shown or None}
        return Entry.read(
            self._calls.write(f"{self._calls.own}/decline", key, entry_id=entry_id, **why, **report)
        )

    def decide(
        self, entry_id: int, decision: str, *, dissent: str | None = None, key: str | None = None
    ) -> Decision:
        """Record the decision on an entry's thread, round or council. `rounds.decisions` lists them."""
        said = {"session_id": self.session_id, "decision": decision, "dissent": dissent or None}
        return Decision.read(self._calls.write(f"/threads/{entry_id}/decision", key, **said))

    def check_in(self, attention: Attention | Literal["copy"], shown: Iterable[int] = ()) -> Unread:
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
        after: int = 0,
    ) -> Unread:
        """What is unread, once there is any or `timeout` has passed. It stays so until `mark_read`."""
        return self._marker.unread(scope, limit, timeout, during_pause, after)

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

    def search(
        self, words: str, *, limit: int = 20, exact: bool = False, all_rooms: bool = False
    ) -> list[Hit]:
        """Newest first. If none has all the words, those with some, best first and each `partial`.

        `room.search` also filters, and has no limit.
        """
        search = self.room.search_all_rooms if all_rooms else self.room.search
        return list(islice(search(words, exact=exact), limit))

    def sent(self) -> list[Sent]:
        """Your open questions and latest pings, newest first, with who has read or answered."""
        return [Sent.read(each) for each in sent_before(self._calls, None)]

    def needs(self) -> list[Need]:
        """What waits for any name of this machine on this participant's relay, or for a key's one name."""
        return needs_from(self._calls, self._calls.connection.get("/relay/v1/needs"))

    def unread_counts(self) -> list[UnreadCount]:
        """For every name of this machine on this participant's relay, or for a key's one name."""
        self._send_positions()
        return [UnreadCount.read(each) for each in self._calls.connection.get("/relay/v1/participants")]

    def status(self, since: datetime | None = None) -> Status:
        """What `relay status` shows of this relay."""
        self._marker.send_position()
        self._send_positions()
        return read_status(self._calls, since)

    def _send_positions(self) -> None:
        state = State() if self.has_key else self.home.load()
        for room in state.rooms:
            for saved in state.names_in(room) if room.origin == self.room.url else ():
                Participant(self.home, state, saved)._send_position_if_member()

    def _send_position_if_member(self) -> None:
        with suppress(Forbidden, Conflict):
            self._marker.send_position()

    def invite(self, *, uses: int = 1, hours: int = 24, moderator: bool = False) -> Invitation:
        """For the machine that owns the room."""
        from relay.client import invitations, join_room, links

        self._calls.say_where()
        made = invitations.invite(self._calls.connection, self.room.room_id, uses, hours, moderator=moderator)
        if not self.has_key:
            with self.home.if_writable():
                join_room.note_link(self.home, links.parse(made.invite_url), self.room.url, self.room.room_id)
        return made

    def leave(self) -> "Departure":
        """Give up this name and the replies that it owes. A device is only signed out."""
        from relay.client import leave_room

        if self.has_key:
            is_saved = not self._is_given_alone and self._calls.saved in self._state.names
            return leave_room.leave_by_key(self.home, self._calls, self._is_held, is_saved)
        return leave_room.leave(self.home, self._calls, self.room, self.identity.machine_id)
