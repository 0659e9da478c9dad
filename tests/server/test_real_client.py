"""The published Vis client, unchanged, against a real relay."""

from urllib.parse import urlsplit
from urllib.request import BaseHandler

import pytest
from blockether.vis.rooms import MachineIdentity, RoomsClient, RoomsError

from tests.support.builders import new_id
from tests.support.contract import OPERATIONS, find_operation


class Recorder(BaseHandler):
    """Notes each operation that the relay answered with a success."""

    def __init__(self, used):
        self.used = used

    def http_response(self, request, response):
        if response.status == 200:
            operation = find_operation(request.get_method(), urlsplit(request.full_url).path)
            self.used.add((operation["method"], operation["path"]))
        return response


def presence(session_id, title, state="running"):
    return [{"session_id": session_id, "title": title, "state": state, "wake_allowed": True}]


def test_two_machines_hold_a_conversation_that_uses_all_23_operations(relay):
    used = set()

    def connect(credential):
        client = RoomsClient(relay.url, credential)
        client._opener.add_handler(Recorder(used))
        return client

    laptop_identity, desktop_identity = (
        MachineIdentity.generate("laptop"),
        MachineIdentity.generate("desktop"),
    )
    admin, laptop = connect(relay.admin_token), connect(laptop_identity.credential)
    desktop = connect(desktop_identity.credential)
    author, reviewer = new_id(), new_id()

    # The operator sets up the laptop, which makes a room and invites the desktop.
    assert not admin.register(laptop_identity).can_create_rooms
    assert admin.set_moderator(laptop_identity.machine_id, True).can_create_rooms
    assert laptop.rename("work laptop") == laptop.machine()
    room = laptop.create_room("Release", laptop_identity.machine_id)
    room_id = room.room_id
    withdrawn = laptop.create_invite(room_id)
    laptop.revoke_invite(room_id, withdrawn.invite_id)
    with pytest.raises(RoomsError, match=r"410 \(invite_unavailable\)"):
        desktop.join(withdrawn.invite_url, desktop_identity)
    assert desktop.join(laptop.create_invite(room_id).invite_url, desktop_identity).room == room
    assert desktop.rooms() == (room,)
    assert {m.name: m.role for m in desktop.members(room_id)} == {"work laptop": "owner", "desktop": "member"}

    # The author asks, and the reviewer finds the request, acknowledges it and answers.
    laptop.presence(room_id, presence(author, "author"))
    desktop.presence(room_id, presence(reviewer, "reviewer"), lease_seconds=90)
    assert {s.title: s.session_id for s in laptop.sessions(room_id)} == {
        "author": author,
        "reviewer": reviewer,
    }
    request = laptop.publish(
        room_id,
        author,
        "Czy mogę scalić? 🐢",
        kind="coordination",
        title="Merge",
        ping="all",
        reply_required=True,
    )
    assert desktop.pending(room_id, reviewer) == desktop.inbox(room_id, reviewer).entries == (request,)
    desktop.receipts(room_id, [{"session_id": reviewer, "entry_id": request.entry_id, "state": "delivered"}])
    assert laptop.get(room_id, request.entry_id).replies[0].state == "delivered"
    reply = desktop.publish(room_id, reviewer, "Yes.", kind="informational", reply_to=request.entry_id)
    assert laptop.inbox(room_id, author).entries == (reply,)
    assert desktop.pending(room_id, reviewer) == ()
    answered = laptop.get(room_id, request.entry_id)
    assert [(r.state, r.reply_entry_id) for r in answered.replies] == [("replied", reply.entry_id)]

    # The reviewer goes idle and is woken. The log holds it all.
    desktop.presence(room_id, presence(reviewer, "reviewer", "idle"))
    wake = desktop.wake(room_id, reviewer, "The build has finished.", kind="informational")
    assert desktop.inbox(room_id, reviewer, after=request.entry_id).entries == (wake,)
    assert [thread.title for thread in laptop.threads(room_id).entries] == [
        "Merge",
        "The build has finished.",
    ]
    assert laptop.read(room_id).entries == (answered, reply, wake)
    assert laptop.read(room_id, thread_id=request.thread_id).entries == (answered, reply)

    # The desktop leaves and disconnects, and the laptop closes the room.
    desktop.remove_member(room_id, desktop_identity.machine_id)
    assert desktop.delete_machine(desktop_identity.machine_id).retained_history
    with pytest.raises(RoomsError, match=r"401 \(unauthorized\)"):
        desktop.machine()
    laptop.delete_room(room_id)
    assert laptop.rooms() == ()

    assert used == {(operation["method"], operation["path"]) for operation in OPERATIONS}
    assert len(used) == 23
