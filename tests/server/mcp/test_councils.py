"""Councils through the official MCP client."""

import pytest

from tests.server.mcp.agent import ToolFailed
from tests.server.mcp.test_rounds import chair, join
from tests.support.councils import agenda, step

__all__ = ["chair", "join"]


def owed(agent):
    return agent("wait", seconds=10)["entries"][-1]


def test_an_agent_convenes_a_council_and_gets_its_brief(chair, join):
    ann, bob = join("ann"), join("bob")
    steps = agenda(
        step("one", sealed=True), step("two", "scribe", sees=["one"], may=["finish"]), step("never")
    )
    opening = {"content": "Which queue?", "members": ["ann", "bob"], "agenda": steps}
    ending = chair.start("open_council", **opening, roles="scribe=bob", lenses=["ann=cost"], wait_seconds=12)
    question = owed(ann)
    assert "cost" in question["content"]
    ann("reply", reply_to=question["entry_id"], content="Postgres.")
    number = ann("council")["councils"][0]["council_id"]
    assert ann("council", council_id=number)["still_thinking"] == ["bob-box/bob"]
    bob("reply", reply_to=owed(bob)["entry_id"], content="Redis.")
    bob("move", entry_id=owed(bob)["entry_id"], move="finish", content="Postgres it is.")
    ended = ending()
    assert (ended["outcome"], ended["steps"]) == ("complete", ["one.1: complete", "two.1: complete"])
    assert "Postgres it is." in ended["brief"] == ann("brief", round_id=number)["markdown"]
    assert not chair("wait", seconds=0, everything=True).get("entries")


def test_an_agent_skips_and_cancels_but_cannot_rule_even_under_a_persons_name(chair, join):
    ann, _ = join("ann"), join("bob")
    chair("moderate", action="person", name="chair")
    gated = step("one", may=["finish"], gate=True)
    number = chair("open_council", content="Why?", members=["ann", "bob"], agenda=gated)["council_id"]
    ann("move", entry_id=number, move="finish", content="Because.")
    chair("manage_round", round_id=number, action="skip", member="bob")
    assert "must rule" in owed(chair)["content"]
    with pytest.raises(ToolFailed, match="Only a person"):
        chair("manage_round", round_id=number, action="approve")
    assert chair("manage_round", round_id=number, action="cancel")["cancelled"]


def test_roles_and_lenses_may_come_as_objects(chair, join):
    join("ann"), join("bob")
    terms = {"roles": {"chair": "bob"}, "lenses": {"ann": "cost=money"}}
    number = chair("open_council", content="Why?", members=["ann", "bob"], **terms)["council_id"]
    brief = chair("brief", round_id=number)["markdown"]
    assert "bob: held 2 roles: member, chair." in brief and "critic. Lens: cost=money" in brief


def test_redacting_a_step_that_only_quotes_names_where_the_text_stays(chair, join):
    ann, bob = join("ann"), join("bob")
    steps = agenda(step("one", sealed=True), step("two", "chair", sees=["one"]))
    chair("open_council", content="Why?", members=["ann", "bob"], agenda=steps)
    for member, text in ((ann, "Use hunter2."), (bob, "Kept.")):
        member("reply", reply_to=owed(member)["entry_id"], content=text)
    result = chair("moderate", action="redact", entry_id=owed(ann)["entry_id"])
    left = [chair("read", entry_id=each)["entries"][0]["content"] for each in result["still_in"]]
    assert "Use hunter2." in left and "briefs" in result["note"]


@pytest.mark.parametrize(("length", "is_whole"), [(7000, True), (12_000, False)])
def test_a_chair_is_given_each_answer_whole_or_told_to_read_it(chair, join, length, is_whole):
    ann, bob = join("ann"), join("bob")
    steps = agenda(step("one"), step("two", "chair", sees=["one"]))
    chair("open_council", content="Which queue?", members=["ann", "bob"], agenda=steps, roles="chair=bob")
    for member, answer in ((ann, "a" * (length + 1)), (bob, "b" * length)):
        member("reply", reply_to=owed(member)["entry_id"], content=answer)
    question = owed(bob)
    assert f"> {'b' * length}\n" in question["content"] and "your job" in question["note"]
    assert question["content"].count("aaaaaaaaaa") == is_whole * length // 10
    assert ("cut" in question) != is_whole
