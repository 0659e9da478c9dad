"""An everyday command takes one connection and at most two requests, however it is signed in."""

import threading

import pytest

from relay.agents.adapters import SHELL_VARIABLES
from relay.client import Participant, idle_connections
from relay.client.home import Home
from relay.shared.keys import read_key
from tests.cli.colleague import Colleague, link_to
from tests.cli.everyday import everyday_commands
from tests.support.builders import make_room
from tests.support.counting_proxy import CountingProxy

NO_AGENT = dict.fromkeys(SHELL_VARIABLES.values())


@pytest.fixture
def line(relay):
    with CountingProxy(relay.url) as proxy:
        yield proxy


def requests(me, line, *arguments, exit_code=0):
    idle_connections.close()  # As a new process has none.
    line.take()
    done = me.run(*arguments)
    assert done.exit_code == exit_code, done.stderr
    [made] = line.take()
    return made


def live_in(room, bo, ada):
    """More than a page of pings and of one thread, and some of all that `status` shows."""
    room.standing("cy")
    thread = bo.post("Notes").entry_id
    for _ in range(55):
        last = bo.ask("Have you seen this?", "ada", thread=thread).entry_id
    for _ in range(25):
        ada.ask("And you?", "cy")
    bo.rounds.open("Postgres or Redis?", ["ada", "cy"])
    bo.councils.open("One queue or two?", ["ada", "cy"])
    bo.room.pin(thread)
    for each in (ada, bo):
        each.overlaps.report("0" * 32, {"1" * 24: each.session_id[:8]})
    return last


@pytest.mark.parametrize("signed_in", ["machine", "due for renewal", "lapsed", "key"])
def test_no_everyday_command_takes_more_than_three_round_trips(relay, room, line, tmp_path, signed_in):
    other = Colleague(tmp_path / "bo", relay.url, **NO_AGENT).join(room, "bo")
    ada = Participant.join(link_to(room).replace(relay.url, line.url), "ada", home=tmp_path / "ada")
    me = Colleague(ada.home.folder, line.url, **NO_AGENT)
    if signed_in == "key":
        key = read_key(ada.keys.create("ada").key)._replace(origin=line.url)
        me = Colleague(tmp_path / "job", line.url, RELAY_KEY=key.text, **NO_AGENT)
    last = live_in(room, Participant.load(home=other.home), ada)

    def check(*arguments):
        if signed_in in ("due for renewal", "lapsed"):
            lapse = "UPDATE sessions SET expires_at = relay_now() - 1 WHERE session_id = $1"
            relay.database.value(lapse, ada.session_id)
        if signed_in == "due for renewal":
            with Home(me.home).changing() as state:
                state.name(ada.session_id).renewed_at = 1
        made = requests(me, line, *arguments)
        assert 1 <= len(made) <= 2, (arguments, made)

    check("status", "--since", "8h")
    check("inbox")
    check("read", "--thread", last)
    check("read", "--last", 100)
    check("post", "--thread", last, "--force", "Seen.")
    check("search", "seen", "--exact")
    check("search", "seen", "--all-rooms")
    ada.mark_read(ada.unread(limit=1000).entries)
    for _, arguments in everyday_commands(other, "ada"):
        check(*arguments)
    waited = requests(me, line, "ask", "Now?", "--to", "bo", "--timeout", 0, exit_code=124)
    assert any("/recipients" in each for each in waited[:3]), waited
    assert not any("/entries?" in each for each in waited), waited


def test_status_asks_all_of_a_homes_relays_at_once(relay, room, line, tmp_path):
    me = Colleague(tmp_path / "ada", line.url, **NO_AGENT)
    with CountingProxy(relay.url) as second:
        for proxy, each in ((second, make_room(relay.api)), (line, make_room(relay.api)), (line, room)):
            me.text("join", link_to(each).replace(relay.url, proxy.url), "--as", "ada")
        second.take()
        both = threading.Barrier(2, timeout=25)
        line.on_connection = second.on_connection = both.wait
        assert len(requests(me, line, "status")) == 1
        assert [len(each) for each in second.take()] == [2] and not both.broken
