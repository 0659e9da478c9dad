"""`relay status`."""

import threading
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Annotated, NamedTuple

import typer

from relay.cli.output import AsJson, counted, print_json, say, warn
from relay.cli.participant.actor import AsName, InRoom, chosen, command, describe
from relay.cli.participant.options import moment_since
from relay.cli.participant.printer import attention, listed, progress
from relay.cli.participant.room_rules import describe_moderators, describe_pause, describe_policy
from relay.cli.participant.status_needs import describe_catch_up, describe_needs, describe_rest
from relay.cli.participant.status_tasks import describe_board
from relay.cli.participant.task_text import Advice
from relay.client import Busy, Participant, RelayError, Unreachable
from relay.client.home import SavedName, SavedRoom
from relay.client.shapes import Need, Sent, Shape, Thread, UnreadCount
from relay.client.status import Status

_SENT = 25


class _Waiting(NamedTuple):
    counts: list[UnreadCount]
    needs: list[Need]
    unanswered: list[str]
    """The relays that could not say."""


def status(
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="Add what has happened since 8h ago, or a date in UTC.")
    ] = None,
    room: InRoom = None,
    name: AsName = None,
    as_json: AsJson = False,
) -> None:
    """Show who you are, what needs you, who is here, and the latest threads."""
    moment, me = None if since is None else moment_since(since), chosen(room, name)
    elsewhere = _ask_elsewhere(me)
    try:
        found = me.status(moment)
    except (Busy, Unreachable):
        if not as_json and (needs := elsewhere().needs):
            say(*describe_needs(needs, several=True))
        raise
    _show(me, found, elsewhere(), moment, as_json)


def _show(
    me: Participant, found: Status, elsewhere: _Waiting, moment: datetime | None, as_json: bool
) -> None:
    rules, members, sessions, state = found.rules, found.members, found.sessions, me.state
    sent, threads, overlaps, caught_up = found.sent, found.threads, found.overlaps, found.catch_up
    counts, needs = found.counts + elsewhere.counts, found.needs + elsewhere.needs
    own = next((each for each in counts if each.session_id == me.session_id), None)
    if as_json:
        facts = describe(me) | {
            "unread": own.unread if own else 0,
            "more_unread": bool(own and own.more_unread),
        }
        listings: dict[str, Sequence[Shape]] = {
            "needs": needs,
            "sent": sent,
            "members": members,
            "sessions": sessions,
            "threads": threads,
            "overlaps": overlaps,
        }
        facts |= {key: [each.json for each in items] for key, items in listings.items()}
        facts |= {
            "tasks": [*map(Advice(me).json, found.held_tasks + found.other_tasks)],
            "more_tasks": found.more_tasks,
        }
        rooms = [
            {"url": each.origin, "room_id": each.room_id, "room_name": each.name}
            | {"names": [saved.name for saved in state.names_in(each)]}
            | {"counts": [count.json for count in counts if count.room_id == each.room_id]}
            for each in state.rooms
        ]
        facts |= {"catch_up": caught_up.json} if caught_up else {}
        facts |= {"owed": found.owed, "more_owed": found.more_owed}
        print_json(facts | {"room": rules.json, "rooms": rooms, "unanswered": elsewhere.unanswered})
        return
    say(
        f"You are {me.name} in {me.room.name}, on {me.room.url}.",
        f"Unread: {_unread(own) if own else 'unknown'}",
    )
    rest = f" and {found.more_owed} more, which {command(me, 'inbox --owed')} lists" * bool(found.more_owed)
    say(f"You owe a reply to: {', '.join(f'#{each}' for each in found.owed) or 'nothing'}{rest}", "")
    say(
        *describe_needs(
            needs, found.held_tasks, several=len(state.names) > 1, is_whole=not elsewhere.unanswered
        )
    )
    say("", *describe_board(me, found))
    if moment and caught_up:
        say(*describe_catch_up(caught_up, moment), "")
    if sent:
        say("You sent:", *map(_sent, sent[:_SENT]), *describe_rest(len(sent) - _SENT), "")
    say(describe_policy(rules, sessions), *describe_pause(me, rules))
    say(describe_moderators(rules, members, sessions), "", "Here:")
    for session in sorted(sessions, key=lambda each: each.display_name):
        kind = "standing" if session.standing else session.state
        marks, doing = (["you"], "") if session.session_id == me.session_id else ([kind], attention(session))
        # An agent's key has its machine's rights only if it was given them.
        if session.person:
            marks += ["person"] + ["moderator"] * (session.machine_id in rules.moderators)
        say(f"  {session.display_name} ({', '.join(marks)}) {doing}".rstrip())
        if session.about:
            say(f"      about: {session.about}")
        if task := session.task:
            say(f"      task #{task.task_id} [{task.status}] {task.title}")
    if overlaps:
        pairs = (f"  {' and '.join(each.names)}: {counted(each.files, 'file')}" for each in overlaps)
        say("", "Changed by both:", *pairs)
    if threads:
        say("", "Latest threads:", *map(_thread, threads))
    if len(state.rooms) > 1 or len(counts) > 1:
        say("", "On this machine:", *(_room(each, counts) for each in state.rooms))


def _ask_elsewhere(me: Participant) -> Callable[[], _Waiting]:
    """Ask them all at once, and give what waits for their answers. One that is down hides no other."""
    state = me.state

    def asker(origin: str, session_id: str) -> str:
        """A machine is told of all its names on a relay, and a key of its one."""
        return session_id if session_id in state.held_keys else origin

    names = [each for room in state.rooms for each in state.names_in(room)]
    elsewhere = {asker(each.origin, each.session_id): each for each in names}
    elsewhere.pop(asker(me.room.url, me.session_id), None)
    answers: dict[str, _Waiting | Exception] = {}

    def ask(saved: SavedName) -> None:
        try:
            there = Participant(me.home, state, saved)
            answers[saved.session_id] = _Waiting(there.unread_counts(), there.needs(), [])
        except Exception as error:
            answers[saved.session_id] = error

    # Daemons, so that neither Ctrl-C nor a refusal here waits for a silent relay.
    asking = [threading.Thread(target=ask, args=[each], daemon=True) for each in elsewhere.values()]
    for each in asking:
        each.start()

    def gather() -> _Waiting:
        waiting = _Waiting([], [], [])
        for thread, saved in zip(asking, elsewhere.values(), strict=True):
            thread.join()
            match answers[saved.session_id]:
                case _Waiting(counts, needs):
                    waiting.counts.extend(counts)
                    waiting.needs.extend(needs)
                case RelayError() as error:
                    waiting.unanswered.append(saved.origin)
                    warn(f"relay: What needs you on {saved.origin} is not listed. {error}")
                case Exception() as error:
                    raise error
        return waiting

    return gather


def _unread(count: UnreadCount) -> str:
    return f"{'over ' * count.more_unread}{count.unread}"


def _room(room: SavedRoom, counts: list[UnreadCount]) -> str:
    names = [
        f"{each.name} ({_unread(each)} unread, {each.owed} owed)"
        for each in counts
        if each.room_id == room.room_id
    ]
    return (
        f"  {room.name} ({room.room_id}): {', '.join(names) or f'no name, or no answer from {room.origin}'}"
    )


def _sent(sent: Sent) -> str:
    waiting_first = sorted(sent.recipients, key=lambda each: (not each.is_open, bool(each.has_read)))
    names = listed([*map(progress, waiting_first)])
    return f"  #{sent.entry_id} {'asked' if sent.reply_required else 'to'} {names}"


def _thread(thread: Thread) -> str:
    owing = ", ".join(debt.title for debt in thread.owed)
    size = counted(thread.entry_count, "entry", "entries")
    return f"  #{thread.thread_id} {thread.title} ({size}{f', awaits {owing}' if owing else ''})"
