"""Machines, rooms, invitations and sessions, made through the public API.

    room = make_room(api, members=1)
    author, reviewer = room.session(room.owner), room.session(room.members[0])
    request = author.ask(reviewer)
    reviewer.publish("Yes.", reply_to=request["entry_id"])

Methods return the answer's JSON and raise `Refusal` for an error.
"""

import secrets
import time
from dataclasses import dataclass, field
from uuid import uuid4

from tests.support.api import Caller

DAY_MS = 86_400_000


def new_id():
    return str(uuid4())


def new_secret():
    return secrets.token_urlsafe(32)


def now_ms():
    return time.time_ns() // 1_000_000


def make_machine(api, name="laptop", *, can_create_rooms=False, admin=None):
    """A registered machine. `admin` is the `Caller` that registers it, the operator by default."""
    machine = Machine(api, name)
    machine.register(admin, can_create_rooms=can_create_rooms)
    return machine


def make_room(api, name="review", *, owner=None, members=0):
    """A room, with a new owner unless one is given, and this many new machines that joined by invitation."""
    owner = owner or make_machine(api, can_create_rooms=True)
    room = Room(owner, name)
    owner.post("/v1/rooms", room.creation())
    for _ in range(members):
        room.admit()
    return room


class Machine(Caller):
    """An identity. The relay does not know it until it registers or joins."""

    def __init__(self, api, name="desktop", *, id=None, token=None):
        super().__init__(api, token or new_secret())
        self.id = id or new_id()
        self.name = name
        self.path = f"/v1/rooms/machines/{self.id}"

    def register(self, admin=None, **fields):
        body = {"machine_id": self.id, "name": self.name, "credential": self.token} | fields
        return (admin or self.api.admin).post("/v1/rooms/machines", body)

    def join(self, invitation, **fields):
        body = {
            "request_id": new_id(),
            "invite_token": invitation.token,
            "machine_id": self.id,
            "machine_name": self.name,
        }
        return self.post("/v1/rooms/join", body | fields)

    def describe(self):
        return self.get("/v1/rooms/machine")

    def room_ids(self):
        return [room["room_id"] for room in self.get("/v1/rooms")]


class Room:
    """A room as its owner sees it. `members` holds the machines that `admit` let in, so not the owner."""

    def __init__(self, owner, name="review", *, id=None):
        self.owner = owner
        self.name = name
        self.id = id or new_id()
        self.path = f"/v1/rooms/{self.id}"
        self.relay_path = f"/relay/v1/rooms/{self.id}"
        self.members = []
        self._shown = {}

    def creation(self):
        return {"room_id": self.id, "name": self.name, "owner_machine_id": self.owner.id}

    def invite(self, **fields):
        body = {"invite_id": new_id(), "token": new_secret(), "expires_at": now_ms() + DAY_MS} | fields
        invitation = Invitation(self, body)
        invitation.answer = invitation.create()
        return invitation

    def admit(self, machine=None):
        """Let in a machine, a new one by default, with an invitation of its own."""
        machine = machine or Machine(self.owner.api)
        machine.join(self.invite())
        self.members.append(machine)
        return machine

    def remove(self, machine, *, by=None):
        answer = (by or self.owner).delete(f"{self.path}/members/{machine.id}")
        self._shown.pop(machine.id, None)
        return answer

    def member_ids(self):
        return [member["machine_id"] for member in self.owner.get(f"{self.path}/members")]

    def session(self, machine=None, **fields):
        """A present session, beside those that the machine (the owner by default) already shows."""
        return Session(self, machine or self.owner, **fields).show()

    def standing(self, name, machine=None, **fields):
        """A standing participant."""
        session = Session(self, machine or self.owner, title=name)
        session.machine.put(f"{self.relay_path}/standing/{session.id}", {"name": name} | fields)
        return session

    def mark_person(self, session):
        self.owner.put(f"{self.relay_path}/people/{session.id}")
        return session

    def dismiss(self, name, *, by=None):
        return (by or self.owner).post(f"{self.relay_path}/dismissals", {"name": name})

    def set_policy(self, mode, **fields):
        return self.owner.put(f"{self.relay_path}/policy", {"mode": mode} | fields)

    def present(self, machine, sessions, **fields):
        """Make these the machine's only sessions in the room, and renew their lease."""
        body = {"sessions": [session.presence() for session in sessions]} | fields
        lease = machine.post(f"{self.path}/presence", body)
        self._shown[machine.id] = list(sessions)
        return lease

    def shown_by(self, machine):
        return self._shown.get(machine.id, [])

    def sessions(self):
        return self.owner.get(f"{self.path}/sessions")

    def entries(self, **query):
        return self.owner.get(f"{self.path}/entries", **query)

    def threads(self, **query):
        return self.owner.get(f"{self.path}/threads", **query)

    def entry(self, entry_id):
        return self.owner.get(f"{self.path}/entries/{entry_id}")

    def states(self, request):
        """The current state of each delivery of a `reply_required` entry, by session id."""
        return {reply["session_id"]: reply["state"] for reply in self.entry(request["entry_id"])["replies"]}


@dataclass
class Invitation:
    room: Room
    body: dict
    answer: dict | None = None

    @property
    def id(self):
        return self.body["invite_id"]

    @property
    def token(self):
        return self.body["token"]

    def create(self):
        return self.room.owner.post(f"{self.room.path}/invites", self.body)

    def uses(self):
        """The uses taken so far, which creating a live invitation again reports."""
        return self.create()["invite"]["uses"]

    def revoke(self):
        return self.room.owner.delete(f"{self.room.path}/invites/{self.id}")


@dataclass(eq=False)
class Session:
    room: Room
    machine: Machine
    id: str = field(default_factory=new_id)
    title: str = "reviewer"
    state: str = "running"
    wake_allowed: bool = False

    def presence(self):
        return {
            "session_id": self.id,
            "title": self.title,
            "state": self.state,
            "wake_allowed": self.wake_allowed,
        }

    def show(self, **changes):
        """Send presence with this session in it, as changed. That renews all its machine's sessions."""
        vars(self).update(changes)
        self.room.present(self.machine, [*self._siblings(), self])
        return self

    def drop(self):
        self.room.present(self.machine, self._siblings())

    def publish(self, content="The build is green.", *, kind="coordination", headers=None, **fields):
        """Publish an entry. A `ping` list may hold sessions as well as strings."""
        if isinstance(fields.get("ping"), list):
            fields["ping"] = [
                target.id if isinstance(target, Session) else target for target in fields["ping"]
            ]
        body = {"session_id": self.id, "publication": {"content": content, "kind": kind} | fields}
        return self.machine.call("POST", f"{self.room.path}/entries", json=body, headers=headers)

    def ask(self, *recipients, content="May I merge?", **fields):
        """Publish an entry that each recipient must answer."""
        return self.publish(content, ping=list(recipients), reply_required=True, **fields)

    def wake(self, content="The build has finished.", *, kind="informational", **fields):
        body = {"session_id": self.id, "event": {"content": content, "kind": kind} | fields}
        return self.machine.post(f"{self.room.path}/wake", body)

    def inbox(self, **query):
        return self.machine.get(f"{self.room.path}/inbox", session_id=self.id, **query)

    def pending(self):
        return self.machine.get(f"{self.room.path}/pending", session_id=self.id)

    def receipt(self, entry, state):
        body = {"receipts": [{"session_id": self.id, "entry_id": entry["entry_id"], "state": state}]}
        return self.machine.post(f"{self.room.path}/receipts", body)

    def _siblings(self):
        return [session for session in self.room.shown_by(self.machine) if session.id != self.id]


def ids(entries):
    """The ids in a list of entries, or in a page of them."""
    return [entry["entry_id"] for entry in (entries["entries"] if isinstance(entries, dict) else entries)]
