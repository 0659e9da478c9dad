"""The name in the room that `relay connect` takes."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from relay.agents.responder import ledger
from relay.cli.participant.membership import typed_link
from relay.client import Conflict, Participant, RelayError
from relay.client.choose import room_meant
from relay.client.home import Home
from relay.shared.errors import Code


@contextmanager
def entered(
    home: Home, link: str | None, name: str, room: str | None, machine: str | None
) -> Iterator[Participant]:
    """If the block fails, a new name is given up again."""
    held = {each.session_id for each in home.load().names}
    place = typed_link(link) if link else room_meant(home, home.load(), room).room_id
    try:
        me = Participant.join(place, name, machine=machine, default=False)
    except Conflict as refusal:
        if refusal.code == Code.CONFLICT:
            refusal.__notes__ = ["Repeat this command with another --as. It needs no new invitation."]
        raise
    try:
        ledger.check_is_free(me)
        me.unread(limit=1)  # So that the relay has what `state.json` says was read.
        yield me
    except BaseException as failure:
        if me.session_id not in held:
            # With its last name the machine would leave the room, and its link is used.
            if any(each.room_id == me.room.room_id and each.session_id in held for each in home.load().names):
                with suppress(RelayError):
                    me.leave()
            else:
                failure.add_note(f"{me.name} stays in the room, so repeating this needs no new invitation.")
        raise
