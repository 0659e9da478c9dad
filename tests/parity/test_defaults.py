"""What is not given is the server's to decide, so every client gets the same."""

import pytest

from relay.cli.participant.send_once import once
from relay.client import Participant
from tests.cli.colleague import Colleague
from tests.server.mcp.agent import mcp_agent
from tests.support.participants import Actor
from tests.support.workers import bearer

pytestmark = pytest.mark.slow


@pytest.fixture
def ops(relay, room, tmp_path):
    return Colleague(tmp_path / "home", relay.url).join(room, "ops")


def test_a_message_has_the_same_kind_from_a_command_a_tool_and_python(relay, room, ops):
    ann, me = Actor(room, "ann"), Participant.load(home=ops.home)
    note = ann.do("post")["entry_id"]
    ops.text("post", "Hello.", "--force")
    ops.text("post", "Look.", "--to", "ann", "--force")
    ops.text("reply", note, "Seen.")
    me.post("Hello.")
    me.post("Look.", "ann")
    me.reply(note, "Seen.")
    with mcp_agent(f"{relay.url}/mcp", bearer(me.identity.credential)) as agent:
        agent("post", content="Hello.")
        agent("post", content="Look.", to=["ann"])
        agent("reply", content="Seen.", reply_to=note)
    kinds = [each.kind for each in me.room.history(after=note)]
    assert kinds == ["informational", "coordination", "coordination"] * 3


@pytest.mark.parametrize(("to", "kind"), [(None, "informational"), (["ann"], "coordination")])
def test_a_post_that_was_killed_with_its_kind_filled_in_is_stored_once(room, ops, to, kind):
    room.standing("ann")
    me = Participant.load(home=ops.home)
    with pytest.raises(KeyboardInterrupt), once(me, "post", "Look.", kind, to, None, None) as attempt:
        first = attempt.send(lambda key: me.post("Look.", to or (), kind=kind, key=key))
        raise KeyboardInterrupt
    assert ops.json("post", "Look.", *(["--to", *to] if to else []))["entry_id"] == first.entry_id


def test_a_round_that_was_killed_with_its_terms_filled_in_is_stored_once(room, ops):
    me, to = Participant.load(home=ops.home), [room.standing(name).id for name in "ab"]
    terms = {"deadline_seconds": 600, "content": "Which?", "title": None, "sealed": False}
    terms |= {"max_words": None, "max_revisits": 1, "revisit_needs_approval": False}
    with pytest.raises(KeyboardInterrupt), once(me, "round", terms, to) as attempt:
        first = attempt.ask(lambda key: me.rounds.open(to=to, key=key, **terms))
        raise KeyboardInterrupt
    assert ops.json("round", "Which?", "--to", to[0], "--to", to[1])["round_id"] == first.round_id


def test_a_retry_may_leave_out_an_ordinary_kind_but_not_change_one(room):
    ann, note = Actor(room, "ann"), Actor(room, "bob").do("post")
    first = ann.reply(note, kind="informational", idempotency_key="a")
    assert ann.reply(note, idempotency_key="a") == first
    ann.do("post", kind="complain", idempotency_key="b")
    retries = [("reply", "a", {"entry_id": note["entry_id"], "content": "Yes.", "kind": "coordination"})]
    for action, key, fields in [*retries, ("post", "b", {"content": "Done."})]:
        body = fields | {"idempotency_key": key}
        assert ann.machine.request("POST", f"{ann.path}/{action}", json=body).status_code == 409
