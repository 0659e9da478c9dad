"""Rounds and moderation through the official MCP client."""

import json

import pytest

from tests.server.mcp.agent import ToolFailed
from tests.support.builders import Machine, ids


@pytest.fixture
def join(connect, room):
    def join(name, machine=None):
        machine = machine or room.admit(Machine(room.owner.api, f"{name}-box"))
        room.standing(name, machine)
        return connect(machine)

    return join


@pytest.fixture
def chair(join, room):
    return join("chair", room.owner)


def states(round):
    return {member["name"].split("/")[1]: member["state"] for member in round["members"]}


def all_that_shows(agent, round_id):
    calls = [
        ("members", {}),
        ("threads", {}),
        ("read", {}),
        ("read", {"thread_id": round_id}),
        *(("read", {"entry_id": each}) for each in ids(agent("read"))),
        ("search", {"q": "zebra or sealed"}),
        ("wait", {"seconds": 0}),
        ("wait", {"seconds": 0, "everything": True, "after": 0}),
        ("round", {}),
        ("round", {"round_id": round_id}),
        ("decisions", {}),
        ("brief", {"round_id": round_id}),
    ]
    return [tool for tool, arguments in calls if "zebra" in json.dumps(agent(tool, **arguments))]


def test_a_sealed_round_shows_no_answer_until_it_closes_and_ends_in_a_brief(chair, join):
    ann, bob = join("ann"), join("bob")
    opening = {"content": "Which queue?", "members": ["bob", "ann"], "max_words": 3, "idempotency_key": "q"}
    round_id = chair("open_round", **opening)["round_id"]
    assert ann("wait", seconds=0)["you_owe"] == [round_id]
    ann("reply", reply_to=round_id, content="Postgres, says the zebra.")
    assert [all_that_shows(agent, round_id) for agent in (chair, ann, bob)] == [[]] * 3
    assert states(chair("round", round_id=round_id)) == {"ann": "replied", "bob": "delivered"}
    with pytest.raises(ToolFailed, match=r"^conflict: This round is still open"):
        chair("decide", round_id=round_id, decision="Early.")

    waits = [
        chair.start("round", round_id=round_id, wait_seconds=60),
        chair.start("open_round", **opening, wait_seconds=60),
    ]
    bob("reply", reply_to=round_id, content="Redis.")
    closed, retried = (wait() for wait in waits)
    assert (closed["outcome"], retried) == ("complete", closed)
    assert [(each["author"], each["content"]) for each in closed["answers"]] == [
        ("ann-box/ann", "Postgres, says the zebra."),
        ("bob-box/bob", "Redis."),
    ]
    assert [member.get("over_limit") for member in closed["members"]] == [True, None]
    assert {"read", "search", "wait", "round", "brief"} <= set(all_that_shows(bob, round_id))
    assert chair("wait", seconds=0)["entries"] == []

    with pytest.raises(ToolFailed, match=r"^forbidden"):
        bob("decide", round_id=round_id, decision="Redis.")
    chair("decide", round_id=round_id, decision="Use Postgres.", dissent="Bob fears latency.")
    (decision,) = bob("decisions", q="latency")["decisions"]
    assert (decision["decision"], decision["dissent"]) == ("Use Postgres.", "Bob fears latency.")
    assert (bob("decisions")["decisions"], bob("decisions", q="kafka")["decisions"]) == ([decision], [])
    assert "Use Postgres." in ann("brief", round_id=round_id)["markdown"]


def test_a_member_is_skipped_and_a_revisit_awaits_a_moderator(chair, join, room):
    ann, bob = join("ann"), room.standing("bob", room.admit())
    opening = {"content": "Ship?", "members": ["chair", "bob"], "revisit_needs_approval": True}
    round_id = ann("open_round", **opening, idempotency_key="once")["round_id"]
    chair("reply", reply_to=round_id, content="word " * 9000)
    skipped = ann("manage_round", round_id=round_id, action="skip", member="bob")
    assert (skipped["outcome"], states(skipped)) == ("partial", {"chair": "replied", "bob": "skipped"})
    first = ann("brief", round_id=round_id)
    second = ann("brief", **first["next"])
    whole = first["markdown"] + second["markdown"] + ann("brief", **second["next"])["markdown"]
    assert whole == room.owner.request("GET", f"/relay/v1/rooms/{room.id}/rounds/{round_id}/brief").text

    for verdict, after in (("refuse", ("closed", 1)), ("approve", ("open", 2))):
        asked = ann("manage_round", round_id=round_id, action="revisit", reason="New facts.")
        assert "revisit_awaiting_approval" in asked
        with pytest.raises(ToolFailed, match=r"^forbidden"):
            ann("manage_round", round_id=round_id, action=verdict)
        judged = chair("manage_round", round_id=round_id, action=verdict)
        assert (judged["state"], judged["revision"]) == after

    everyone = ann("open_round", content="When?", members=["all"])
    assert set(states(everyone)) == {"chair", "bob"}
    room.remove(bob.machine)
    assert ann("open_round", **opening, idempotency_key="once")["round_id"] == round_id
    assert [each["round_id"] for each in ann("round", **ann("round", limit=1)["next"])["rounds"]] == [
        round_id
    ]


def test_a_plain_member_cannot_moderate_until_the_owner_names_it(chair, join):
    ann = join("ann")
    before = ann("members")
    for arguments in (
        {"action": "policy", "mode": "roundtable"},
        {"action": "ping_budget", "pings": 5},
        {"action": "pause"},
        {"action": "resume"},
        {"action": "person", "name": "ann"},
        {"action": "moderator", "machine": "ann-box"},
    ):
        with pytest.raises(ToolFailed, match=r"^forbidden"):
            ann("moderate", **arguments)
    assert ann("members") == before

    assert chair("moderate", action="moderator", machine="ann-box")["moderators"] == ["ann-box", "laptop"]
    ann("moderate", action="ping_budget", pings=5)
    ann("moderate", action="policy", mode="directed", director="ann")
    ann("moderate", action="person", name="chair")
    ann("moderate", action="pause")
    shown = [chair("members")[key] for key in ("policy", "director", "ping_budget", "people", "paused")]
    assert shown == ["directed", "ann-box/ann", 5, ["laptop/chair"], True]
    assert "paused" not in ann("moderate", action="resume")
    unlimited = ann("moderate", action="ping_budget", pings=0)
    assert (unlimited["policy"], "ping_budget" in unlimited) == ("directed", False)
    assert "people" not in ann("moderate", action="person", name="chair", remove=True)
    assert chair("moderate", action="moderator", machine="ann-box", remove=True)["moderators"] == ["laptop"]


def test_a_post_to_human_pings_the_people(chair, room):
    room.standing("bot")
    room.mark_person(room.standing("dana", room.admit()))
    assert chair("post", content="Look.", to=["@human"], as_name="chair")["to"] == ["desktop/dana"]


def test_bad_council_arguments_name_the_cause(chair, room):
    for name in ("ann", "bob"):
        room.standing(name, room.admit())
    for tool, arguments, cause in [
        ("open_round", {"content": "Q", "members": ["ann"]}, "two or more members"),
        ("open_round", {"content": "Q", "members": ["all"], "deadline_seconds": -1}, "deadline_seconds"),
        ("round", {"round_id": 1}, "^not_found"),
        ("manage_round", {"round_id": 1, "action": "skip"}, "skip needs member"),
        ("moderate", {"action": "pause", "pings": 5}, "pause takes no pings"),
        ("moderate", {"action": "policy", "mode": "directed"}, "needs a director"),
        ("moderate", {"action": "person", "name": "all"}, "Name one session"),
        ("moderate", {"action": "moderator", "machine": "desktop"}, "could be on"),
    ]:
        with pytest.raises(ToolFailed, match=cause):
            chair(tool, **arguments)
    assert ids(room.entries()) == []


def test_a_pause_holds_a_wait_for_everything(room, author, join):
    agent = join("agent")
    room.owner.post(f"{room.relay_path}/pause")
    author.publish()
    assert agent("wait", everything=True, after=0, seconds=0)["entries"] == []
    room.owner.post(f"{room.relay_path}/resume")
    assert len(agent("wait", everything=True, after=0, seconds=0)["entries"]) == 1


def test_a_convener_cancels_its_round_and_a_member_redacts_its_own_entry(chair, join):
    ann, _ = join("ann"), join("bob")
    round_id = chair("open_round", content="Ship?", members=["ann", "bob"])["round_id"]
    answer = ann("reply", reply_to=round_id, content="The password is swordfish.")["entry_id"]
    assert chair("manage_round", round_id=round_id, action="cancel")["outcome"] == "partial"
    assert ann("moderate", action="redact", entry_id=answer) == {"redacted": answer}
    assert "swordfish" not in chair("brief", round_id=round_id)["markdown"]
    with pytest.raises(ToolFailed, match=r"^forbidden"):
        ann("moderate", action="redact", entry_id=round_id)
