"""Today's hook on the released relay."""

import pytest

from relay.agents import window_names
from relay.agents.windows import Place
from relay.client import RelayError
from tests.support.builders import make_room

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]


def call_as_a_hook(relay, home):
    room = make_room(relay.api)
    window = {"origin": relay.url, "room_id": room.id, "credential": room.owner.token, "unsent": []}
    window["session_id"] = room.standing("scout").id
    return window_names.check_in(Place(home, "claude", "one"), window, "working")


def test_it_says_that_the_relay_must_be_upgraded(release, scratch, postgres):
    database = postgres.create_database()
    with release.server(scratch, database) as old, pytest.raises(RelayError, match="to upgrade it"):
        call_as_a_hook(old, scratch)


def test_todays_relay_answers_the_same_call(relay, scratch):
    assert call_as_a_hook(relay, scratch)["entries"] == []
