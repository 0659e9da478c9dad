"""The name in the room that `relay connect` takes, and the key that the agent acts through."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from relay.agents.responder import ledger
from relay.agents.setups import Setup
from relay.client import Conflict, Participant, RelayError, given_key
from relay.client.choose import choose
from relay.client.home import Home, SavedKey, State
from relay.shared.errors import Code


def key_of(state: State, setup: Setup) -> SavedKey | None:
    with suppress(RelayError):  # Its name may have left.
        return state.agent_keys.get(choose(state, setup.room_id, setup.name)[1].session_id)
    return None


@contextmanager
def entered(
    link: str | None, name: str | None, room: str | None, machine: str | None, moderator: bool | None
) -> Iterator[Participant]:
    """If the block fails, the name and its key are as they were before."""
    before = Home().load()
    try:
        me = Participant.enter(link, name, room=room, machine=machine)
    except Conflict as refusal:
        if refusal.code == Code.CONFLICT:
            refusal.__notes__ = ["Repeat this command with another --as. It needs no new invitation."]
        raise
    try:
        ledger.check_is_free(me)
        me.with_key(moderator)
        if moderator is False and me.keep().home.load().agent_keys[me.session_id].moderator:
            raise RelayError("This key moderates. Make one that does not, with `relay key create`.")
        me.keep().unread(limit=1)  # So that the relay has what `state.json` says was read.
        yield me
    except BaseException as failure:
        with suppress(RelayError):
            _undo(me, before, failure)
        raise


def _undo(me: Participant, before: State, failure: BaseException) -> None:
    key, is_new = (
        before.agent_keys.get(me.session_id),
        all(each.session_id != me.session_id for each in before.names),
    )
    if given_key.is_set():
        if is_new:
            Participant.load(me.name, room=me.room.room_id, home=me.home.folder).drop_key()
    elif key:
        me.with_key(key.moderator, check=False)
    else:
        me.drop_key()
        # With its last name the machine would leave the room, and its link is used.
        if is_new and any(each.room_id == me.room.room_id for each in before.names):
            me.leave()
        elif is_new:
            failure.add_note(f"{me.name} stays in the room, so repeating this needs no new invitation.")
