"""Today's hook, which makes its call by itself, on the released relay."""

import pytest

from relay.agents import hook_client
from relay.client import RelayError
from tests.support.builders import make_room

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]


def call_as_a_hook(relay):
    room = make_room(relay.api)
    scout = room.standing("scout")
    window = {"origin": relay.url, "room_id": room.id, "credential": room.owner.token, "proxied": False}
    return hook_client.post(window, f"/{scout.id}/check-in", {"attention": "working"})


def test_it_says_that_the_relay_must_be_upgraded(release, scratch, postgres):
    database = postgres.create_database()
    with release.server(scratch, database) as old, pytest.raises(RelayError, match="to upgrade it"):
        call_as_a_hook(old)


def test_on_todays_relay_it_needs_no_second_call(relay, monkeypatch):
    monkeypatch.delattr("relay.client.connection.Connection")
    assert call_as_a_hook(relay)["entries"] == []
