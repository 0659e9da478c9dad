import pytest

from relay.server.access.rooms.lock import LockedRoom


def test_a_locked_room_cannot_be_made_without_taking_the_lock():
    with pytest.raises(TypeError, match="taking the lock"):
        LockedRoom(object(), None, "room", "tenant", "owner", False, False)
