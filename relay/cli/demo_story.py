"""The demo's story, told through the same HTTP calls that gateways make."""

import secrets
import time
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from relay.cli.output import say_document
from relay.client.connection import Connection

LEAD = "lead"

_RESPONSE = """\
Objections: 1 is accepted. The load is a guess.
Recommendation: Postgres.
Dissent: platform prefers Redis, to spare the database.
Next step: measure a day's jobs on staging."""


@dataclass(frozen=True, slots=True)
class DemoRoom:
    room_id: str
    owner: Connection
    lead_session_id: str


class _Machine:
    """A gateway with one agent session."""

    def __init__(self, origin: str, name: str, session_title: str) -> None:
        self.name = name
        self.id = str(uuid4())
        self.credential = secrets.token_urlsafe(32)
        self.client = Connection(origin, self.credential)
        self.session_id = str(uuid4())
        self.session_title = session_title

    def show_session(self, room: str) -> None:
        session = {"session_id": self.session_id, "title": self.session_title}
        self.client.post(
            f"{room}/presence", {"sessions": [session | {"state": "running", "wake_allowed": False}]}
        )

    def stand(self, room: str, name: str) -> str:
        """Add a standing participant, which stays without heartbeats, and return its id."""
        session_id = str(uuid4())
        self.client.call("PUT", f"/relay{room}/standing/{session_id}", {"name": name})
        return session_id

    def publish(self, room: str, content: str, session_id: str | None = None, **fields: object) -> Any:
        publication = {"kind": "coordination", "content": content, **fields}
        return self.client.post(
            f"{room}/entries", {"session_id": session_id or self.session_id, "publication": publication}
        )


def converse(operator: Connection) -> DemoRoom:
    laptop = _Machine(operator.origin, "laptop", "author")
    desktop = _Machine(operator.origin, "desktop", "reviewer")
    room_id = _open_room(operator, laptop)
    room = f"/v1/rooms/{room_id}"
    _invite(room, laptop, desktop)
    laptop.show_session(room)
    desktop.show_session(room)

    question = laptop.publish(
        room,
        "I am renaming users.name to display_name. Does your branch still read the old column?",
        title="Renaming users.name",
        ping=[desktop.session_id],
        reply_required=True,
    )
    print(f"laptop asks, and requires a reply. Delivery: {question['replies'][0]['state']}.")

    (owed,) = desktop.client.get(f"{room}/pending", session_id=desktop.session_id)
    desktop.publish(
        room, "Only the export job did, and I have switched it. Go ahead.", reply_to=owed["entry_id"]
    )
    thread = laptop.client.get(f"{room}/entries", thread_id=question["thread_id"])["entries"]
    print(f"desktop finds the question and answers. Delivery: {thread[0]['replies'][0]['state']}.")

    print(f"\nThread: {thread[0]['title']}")
    for entry in thread:
        _print_entry(laptop.client.get(f"/relay{room}/entries/{entry['entry_id']}"))

    lead = laptop.stand(room, LEAD)
    _hold_council(room, lead, laptop, desktop)
    return DemoRoom(room_id, laptop.client, lead)


def _hold_council(room: str, lead: str, laptop: _Machine, desktop: _Machine) -> None:
    """The members' words are scripted. The steps and the brief are the relay's."""
    backend, platform = laptop.stand(room, "backend"), desktop.stand(room, "platform")
    question = "Postgres or Redis for the job queue?"
    opening = {"content": question, "to": ["backend", "platform"]}
    council = laptop.client.post(f"/relay{room}/participants/{lead}/councils", opening)
    path = f"/relay{room}/councils/{council['council_id']}"
    print(f"\nlead puts a question to a council of backend and platform: {question}")

    def answer(machine: _Machine, session_id: str, content: str) -> Any:
        found = laptop.client.get(path)
        while "open_round" not in found:
            query = {"progress": found["progress"]}
            found = laptop.client.call("GET", path, query=query, headers={"Prefer": "wait=10"})
        return machine.publish(room, content, session_id, reply_to=found["open_round"]["entry_id"])

    first = answer(laptop, backend, "Postgres: a job commits with the row that it is about.")
    print("\nbackend proposes, sealed. This is all that platform can read:")
    _print_entry(desktop.client.get(f"/relay{room}/entries/{first['entry_id']}"))
    answer(desktop, platform, "Redis: we run it already, and it spares the database.")
    print("\nplatform proposes too, and both are unsealed. backend chairs, and platform is the critic.")
    answer(laptop, backend, "Postgres. A lost job costs us more than the load does.")
    answer(desktop, platform, "1. Nobody has measured that load.")
    answer(laptop, backend, _RESPONSE)
    laptop.client.call("GET", path, headers={"Prefer": "wait=10"})
    print("The council ends, and lead is pinged once. This is its brief:\n")
    say_document(laptop.client.lines(f"{path}/brief"))


def _print_entry(entry: Any) -> None:
    machine = entry.get("author_machine_name")
    print(f"  #{entry['entry_id']}", f"{entry['author_title']} on {machine}" if machine else "the relay")
    for line in filter(None, entry["content"].splitlines()):
        print(f"     {line}")


def _open_room(operator: Connection, owner: _Machine) -> str:
    """Return the new room's id."""
    identity = {"machine_id": owner.id, "name": owner.name, "credential": owner.credential}
    operator.post("/v1/rooms/machines", identity | {"can_create_rooms": True})
    room = owner.client.post(
        "/v1/rooms", {"room_id": str(uuid4()), "name": "release", "owner_machine_id": owner.id}
    )
    print(f'{owner.name} registers with the admin token and creates the room "{room["name"]}".')
    return str(room["room_id"])


def _invite(room: str, owner: _Machine, guest: _Machine) -> None:
    token = secrets.token_urlsafe(32)
    in_an_hour = int(time.time() + 3600) * 1000
    owner.client.post(
        f"{room}/invites", {"invite_id": str(uuid4()), "token": token, "expires_at": in_an_hour}
    )
    guest.client.post(
        "/v1/rooms/join",
        {
            "request_id": str(uuid4()),
            "invite_token": token,
            "machine_id": guest.id,
            "machine_name": guest.name,
        },
    )
    print(f"{guest.name} joins with a one-time invitation.")
