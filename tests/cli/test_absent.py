"""Whom `relay ask` says will not answer."""

import pytest

from tests.cli.colleague import Colleague


@pytest.mark.slow
def test_one_who_is_dismissed_during_the_wait_is_named(relay, room, tmp_path):
    me = Colleague(tmp_path, relay.url).join(room, "ada")
    room.standing("flaky")
    with me.started("ask", "Ready?", "--to", "flaky", "--wait") as asking:
        assert "Posted" in asking.stdout.readline()
        room.owner.post(f"{room.relay_path}/dismissals", {"name": "flaky"})
        assert "No answer will come from flaky: not available." in asking.stderr.read()
        assert asking.wait() == 1
