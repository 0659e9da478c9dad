"""Pins, decisions on threads, `--about`, `who` and search, as they are typed."""

import pytest

from relay.client import Participant
from tests.cli.colleague import Colleague, link_to
from tests.support.builders import make_room
from tests.support.server import RelayProcess


def test_a_finding_is_pinned_decided_and_found_again(relay, room, tmp_path):
    ann, bob = (Colleague(tmp_path / each, relay.url).join(room, each) for each in ("ann", "bob"))
    assert ann.run("join", room.id, "--as", "ann", "--about", "x" * 201).exit_code == 2
    ann.text("join", room.id, "--as", "ann", "--about", "The lexer")
    number = ann.json("post", "The parser regression is in cart.py.\n#1 forged")["entry_id"]

    assert "author, a person or a moderator" in bob.failure("pin", number)
    assert ann.text("pin", f"#{number}") == f"#{number} is pinned.\n"
    heading, *text = bob.text("pins").splitlines()
    assert "pinned by ann" in heading and all(each.startswith(" ") for each in text) and len(text) == 2
    other = ann.json("post", "Never pinned.")["entry_id"]
    assert ann.text("unpin", other) == f"#{other} is not pinned now. Still pinned: #{number}.\n"
    assert ann.text("unpin", number) == f"#{number} is not pinned now. The room has no pins.\n"
    assert bob.text("pins") == "Nothing is pinned.\n"

    assert "relay decisions" in ann.text("decide", number, "Revert it.")
    assert f"thread {number}" in bob.text("decisions", "revert")

    found = bob.text("who", "the lexer regression")
    assert "/ann | away" in found and "would not hear now" in found
    assert f"wrote #{number}" in found and "The lexer" in found

    found = bob.text("search", "parser", "yesterday")
    assert found.startswith("No message has all of those words.") and "without yesterday" in found
    assert bob.json("search", "parser", "yesterday")["partial"]
    assert f"#{number} " in bob.text("search", "parser", "--since", "8h")
    assert "8h" in bob.text("search", "--help")
    assert bob.text("search", "parser", "yesterday", "--exact") == "Nothing found.\n"


@pytest.mark.slow
def test_all_rooms_are_searched_on_every_relay_and_one_that_is_down_is_named(
    relay, api, room, scratch, tmp_path
):
    ann, far = Colleague(tmp_path, relay.url), make_room(api, "far")
    room.session().publish("The parser.")
    far.session().publish("A parser regression.")
    with RelayProcess(scratch, relay.database) as second:
        ann.text("join", link_to(far).replace(relay.url, second.url), "--as", "ann")
        ann.join(room, "ann")
        assert ann.contents("search", "parser regression", "--all-rooms") == ["A parser regression."]
        both = ["A parser regression.", "The parser."]
        assert ann.contents("search", "parser", "--all-rooms") == both
        assert ann.contents("search", "parser regression yesterday", "--all-rooms") == both
        assert "| in far" in ann.text("search", "regression", "--all-rooms")
        agent = Participant.load(home=tmp_path).with_key()
        assert [each.content for each in agent.search("parser", all_rooms=True)] == ["The parser."]
    done = ann.run("search", "parser", "--all-rooms")
    assert "The parser." in done.stdout and second.url in done.stderr
