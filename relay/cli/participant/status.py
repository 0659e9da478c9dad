"""`relay status`."""

from typing import Any

from relay.cli.output import AsJson, counted, print_json, say
from relay.cli.participant import home, unread
from relay.cli.participant.choosing import AsName, InRoom
from relay.cli.participant.rules import describe_moderators, describe_pause, describe_policy
from relay.cli.participant.session import Participant
from relay.cli.participant.showing import full_name

_MOST_COUNTED = 200
_THREADS = 10


def status(room: InRoom = None, name: AsName = None, as_json: AsJson = False) -> None:
    """Show who you are, what waits for you, who is here, and the latest threads."""
    me = Participant.chosen(room, name)
    owed = [entry["entry_id"] for entry in me.get(f"{me.path}/pending", session_id=me.session_id)]
    found, state = unread.find(me, _MOST_COUNTED), home.load()
    facts: dict[str, Any] = {
        **me.describe(),
        "unread": len(found.entries),
        "more_unread": found.has_more,
        "owed": owed,
        "room": me.get(me.beyond),
        "members": me.get(f"{me.path}/members"),
        "sessions": me.sessions(),
        "threads": me.get(f"{me.beyond}/threads", limit=_THREADS)["entries"],
        "rooms": [
            {
                "url": each.origin,
                "room_id": each.room_id,
                "room_name": each.name,
                "names": [saved.name for saved in state.names_in(each)],
            }
            for each in state.rooms
        ],
    }
    if as_json:
        print_json(facts)
    else:
        _print(me, facts)


def _print(me: Participant, facts: dict[str, Any]) -> None:
    say(f"You are {me.name} in {me.room.name}, on {me.room.origin}.")
    say(f"Unread: {'over ' if facts['more_unread'] else ''}{facts['unread']}")
    say(f"You owe a reply to: {', '.join(f'#{each}' for each in facts['owed']) or 'nothing'}", "")
    room = facts["room"]
    say(describe_policy(room, facts["sessions"]), *describe_pause(me, room))
    say(describe_moderators(room, facts["members"], facts["sessions"]), "", "Here:")
    for session in sorted(facts["sessions"], key=full_name):
        state = "standing" if session["standing"] else session["state"]
        marks = ["you" if session["session_id"] == me.session_id else state]
        marks += ["person"] * session["person"] + ["moderator"] * (
            session["machine_id"] in room["moderators"]
        )
        say(f"  {full_name(session)} ({', '.join(marks)})")
    if facts["threads"]:
        say("", "Latest threads:", *map(_thread, facts["threads"]))
    if len(facts["rooms"]) > 1 or len(facts["rooms"][0]["names"]) > 1:
        say("", "On this machine:")
        for each in facts["rooms"]:
            say(f"  {each['room_name']} ({each['room_id']}): {', '.join(each['names']) or 'no name'}")


def _thread(thread: Any) -> str:
    owing = ", ".join(debt["title"] for debt in thread["owed"])
    size = counted(thread["entry_count"], "entry", "entries")
    return f"  #{thread['thread_id']} {thread['title']} ({size}{f', awaits {owing}' if owing else ''})"
