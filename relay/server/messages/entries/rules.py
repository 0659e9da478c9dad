"""Where a publication goes, whom it pings and what it answers. Values in, values out, no I/O."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import orjson

from relay.server.messages.attachments.rules import Held
from relay.server.messages.entries import text
from relay.server.messages.entries.events import Marked, with_parts
from relay.server.messages.entries.schemas import DeliveryState, EntryEvent, Event, Kind, Publication
from relay.server.platform.secret_hash import digest
from relay.server.platform.shapes import ID_PATTERN
from relay.shared.errors import Code, Refusal

PINGS_PER_ENTRY = 256

_TARGET = re.compile(f"(?:vis_session_id#)?({ID_PATTERN})")


# An entry of a council's step is unread only to whom it pings. The `frame` is what the relay puts around
# the answers. It only repeats other entries, so search leaves it out unless nothing else matches.
StepPart = Literal["frame", "answer"]


@dataclass(frozen=True, slots=True)
class Post:
    """A publication or wake whose text and ping targets are well formed."""

    kind: Kind
    content: str
    title: str | None = None
    thread_id: int | None = None
    reply_to: int | None = None
    reply_required: bool = False
    ping: Sequence[str] | Literal["all"] = ()
    wake: bool = False
    key_hash: bytes | None = None
    fingerprint: bytes | None = None
    # What search can pick it out as.
    role: str | None = None
    # It replies to whom it pings, so like an answer it waits for a session that is idle or lapsed.
    patient: bool = False
    # A job will give it its words.
    indexed_later: bool = False
    # Its entry will claim them, and name them after its text.
    files: Sequence[Held] = ()
    # Its author has said that it answers nothing.
    comment: bool = False
    # What it tells, if the relay worded it.
    event: EntryEvent | None = None
    in_step: StepPart | None = None

    def worded(self, text: Marked | str, event: EntryEvent) -> "Post":
        whole = Marked() + text
        return replace(self, content=whole.text, event=with_parts(event, whole))

    @property
    def may_answer_by_itself(self) -> bool:
        said_otherwise = self.reply_to or self.ping or self.reply_required or self.comment
        return self.thread_id is not None and not said_otherwise


class Session(NamedTuple):
    machine_id: str
    state: str
    wake_allowed: bool
    live: bool
    person: bool = False
    # Its beginning, for a refusal.
    title: str = ""

    @property
    def active(self) -> bool:
        return self.live and self.state != "idle"

    @property
    def reachable(self) -> bool:
        return self.live and (self.state != "idle" or self.wake_allowed)


class Policy(NamedTuple):
    mode: str = "open"
    director: str | None = None


OPEN_ROOM = Policy()


class Request(NamedTuple):
    """An entry that a post may be answering, with its delivery to the post's author, if it has one."""

    entry_id: int
    thread_id: int
    author_session_id: str
    is_reply: bool
    reply_required: bool
    state: DeliveryState | None


class Delivery(NamedTuple):
    session_id: str
    machine_id: str | None
    state: DeliveryState


@dataclass(frozen=True, slots=True)
class Placement:
    thread_id: int | None
    deliveries: Sequence[Delivery] = ()
    answers: Request | None = None

    @property
    def owed(self) -> bool:
        """An agent cannot end its turn while it owes a reply, so nothing may refuse this one."""
        return self.answers is not None and self.answers.reply_required


def check_may_publish(state: str, wake_allowed: bool, *, wake: bool) -> None:
    if wake and (not wake_allowed or state == "held"):
        raise Refusal(Code.INACTIVE_SESSION, "A wake needs a session that has wake_allowed and is not held.")
    if not wake and state not in ("running", "queued"):
        raise Refusal(Code.INACTIVE_SESSION, "Only a running or queued session can publish.")


def check_group(group_id: str | None, room_id: str) -> None:
    if group_id not in (None, room_id):
        raise Refusal(Code.FORBIDDEN, "group_id must be this room's id.")


def not_a_thread() -> Refusal:
    return Refusal(Code.INVALID_THREAD, "thread_id must name the first entry of a thread in this room.")


def normalise(event: Event, room_id: str, session_id: str, terms: object = None) -> Post:
    """A bare `Event` is a wake, which pings its own session. `terms` is whatever else a retry must repeat."""
    check_group(event.group_id, room_id)
    text.check_text("The message", event.content, text.CONTENT_BYTES)
    title = None if event.title is None else text.clean_title(event.title)
    key = event.idempotency_key
    if key is not None:
        text.check_text("idempotency_key", key, text.KEY_BYTES)
    ping: Sequence[str] | Literal["all"]
    if isinstance(event, Publication):
        wake, reply_to, required = False, event.reply_to, event.reply_required
        ping = "all" if event.ping == "all" else _targets(event.ping or ())
    else:
        wake, reply_to, required, ping = True, None, False, [session_id]
    request = (event.kind, event.content, event.title, event.thread_id, reply_to, required, ping, wake, terms)
    key_hash, fingerprint = (
        (None, None) if key is None else (digest(key), hashlib.sha256(orjson.dumps(request)).digest())
    )
    return Post(
        event.kind,
        event.content,
        title,
        event.thread_id,
        reply_to,
        required,
        ping,
        wake,
        key_hash,
        fingerprint,
    )


def _targets(ping: Sequence[str]) -> list[str]:
    targets = set()
    for target in ping:
        if (match := _TARGET.fullmatch(target)) is None:
            raise Refusal(
                Code.INVALID_RECIPIENT, "A ping target is a session's UUID, or vis_session_id#UUID."
            )
        targets.add(match[1])
    return sorted(targets)


def place(
    post: Post,
    author: str,
    *,
    thread_exists: bool,
    request: Request | None,
    sessions: Mapping[str, Session],
    policy: Policy = OPEN_ROOM,
) -> Placement:
    """`request` is the entry that `reply_to` names, or else the thread's latest that pinged the author."""
    if post.thread_id is not None and not thread_exists:
        raise not_a_thread()
    thread_id = post.thread_id
    if post.reply_to is not None:
        request = _check_reply(post, author, request)
        if request.state != "replied":
            return _answer(request, sessions)
        # A second answer is a reply too, which no policy redirects or refuses.
        thread_id, policy = request.thread_id, OPEN_ROOM
    elif post.may_answer_by_itself and request and request.reply_required and request.state != "replied":
        return _answer(request, sessions)
    return Placement(thread_id, address(post, author, sessions, policy))


def _check_reply(post: Post, author: str, request: Request | None) -> Request:
    if request is None:
        raise Refusal(Code.NOT_FOUND, "reply_to names no entry in this room.")
    if request.state is None:
        rule = "reply_to must name an entry that pinged this session."
    elif request.is_reply:
        rule = "reply_to names a reply. Continue its thread instead."
    elif post.reply_required:
        rule = "A reply cannot have reply_required."
    elif post.thread_id not in (None, request.thread_id):
        rule = "A reply stays in its request's thread."
    elif post.ping and post.ping != [request.author_session_id]:
        rule = "A reply can ping only the requester."
    elif request.author_session_id == author:
        raise Refusal(Code.INVALID_RECIPIENT, "A session cannot answer its own wake.")
    else:
        return request
    raise Refusal(Code.INVALID_REPLY, rule)


def _answer(request: Request, sessions: Mapping[str, Session]) -> Placement:
    return Placement(request.thread_id, [patient_delivery(request.author_session_id, sessions)], request)


def patient_delivery(session_id: str, sessions: Mapping[str, Session]) -> Delivery:
    """It waits for a session that is idle or lapsed, and fails only if the session has left the room."""
    session = sessions.get(session_id)
    if session is None:
        return Delivery(session_id, None, "unavailable")
    return Delivery(session_id, session.machine_id, "pending")


def delivery(session_id: str, sessions: Mapping[str, Session]) -> Delivery:
    session = sessions.get(session_id)
    if session is None:
        return Delivery(session_id, None, "unavailable")
    return Delivery(session_id, session.machine_id, "pending" if session.reachable else "unavailable")


def _under_policy(
    named: Sequence[str], post: Post, author: str, sessions: Mapping[str, Session], policy: Policy
) -> Sequence[str]:
    if policy.mode == "open" or post.wake:
        return named
    if policy.director in (None, author):
        agents = (each for each, session in sessions.items() if session.reachable and not session.person)
        return named if post.ping else sorted(each for each in agents if each != author)
    assert policy.director
    if any(each != policy.director and not (each in sessions and sessions[each].person) for each in named):
        director = sessions.get(policy.director)
        name = f", {director.title}," if director and director.title else ""
        message = f"This room is directed. You may address only its director{name} or a person."
        raise Refusal(Code.INVALID_RECIPIENT, message)
    return named if post.ping else [policy.director]


def address(post: Post, author: str, sessions: Mapping[str, Session], policy: Policy) -> list[Delivery]:
    targets = post.ping
    if targets == "all":
        targets = sorted(
            target for target, session in sessions.items() if session.active and target != author
        )
    targets = _under_policy(targets, post, author, sessions, policy)
    if len(targets) > PINGS_PER_ENTRY:
        raise Refusal(Code.INVALID_RECIPIENT, f"An entry can ping {PINGS_PER_ENTRY} sessions.")
    if post.reply_required and not targets:
        raise Refusal(Code.INVALID_RECIPIENT, "A message that requires a reply needs somebody to ping.")
    if any(target not in sessions or (target == author and not post.wake) for target in targets):
        raise Refusal(Code.INVALID_RECIPIENT, "You can ping only others who are still in this room.")
    return [(patient_delivery if post.patient else delivery)(target, sessions) for target in targets]
