"""The demo's story, told through the same HTTP calls that gateways make."""

import secrets
import time
from typing import Any
from uuid import uuid4

from relay.cli.client import Client


class _Machine:
    """A gateway with one agent session."""

    def __init__(self, origin: str, name: str, session_title: str) -> None:
        self.name = name
        self.id = str(uuid4())
        self.credential = secrets.token_urlsafe(32)
        self.client = Client(origin, self.credential)
        self.session_id = str(uuid4())
        self.session_title = session_title

    def show_session(self, room: str) -> None:
        session = {"session_id": self.session_id, "title": self.session_title}
        self.client.post(
            f"{room}/presence", {"sessions": [session | {"state": "running", "wake_allowed": False}]}
        )

    def publish(self, room: str, content: str, **fields: object) -> Any:
        publication = {"kind": "coordination", "content": content, **fields}
        return self.client.post(
            f"{room}/entries", {"session_id": self.session_id, "publication": publication}
        )


def converse(operator: Client) -> None:
    laptop = _Machine(operator.origin, "laptop", "author")
    desktop = _Machine(operator.origin, "desktop", "reviewer")
    room = _open_room(operator, laptop)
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

    authors = {machine.session_id: machine for machine in (laptop, desktop)}
    print(f"\nThread: {thread[0]['title']}")
    for entry in thread:
        author = authors[entry["author_session_id"]]
        print(f"  #{entry['entry_id']} {author.session_title} on {author.name}\n     {entry['content']}")


def _open_room(operator: Client, owner: _Machine) -> str:
    """Return the new room's path."""
    identity = {"machine_id": owner.id, "name": owner.name, "credential": owner.credential}
    operator.post("/v1/rooms/machines", identity | {"can_create_rooms": True})
    room = owner.client.post(
        "/v1/rooms", {"room_id": str(uuid4()), "name": "release", "owner_machine_id": owner.id}
    )
    print(f'{owner.name} registers with the admin token and creates the room "{room["name"]}".')
    return f"/v1/rooms/{room['room_id']}"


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
