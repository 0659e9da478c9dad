from tests.support.builders import make_room, now_ms
from tests.support.councils import Council, agenda, step
from tests.support.rounds import Round


def needs(machine):
    return [
        (each["kind"], each["name"], each["entry_id"]) for each in machine.get("/relay/v1/needs")["entries"]
    ]


def closed_round(convener, *members, **fields):
    round = Round(convener, *members, **fields)
    for member in members:
        round.answer(member)
    return round


def test_questions_in_all_of_a_machines_rooms_need_it_until_they_are_answered(api, room, lead, bot):
    other = make_room(api, "other")
    there = other.standing("visitor", other.admit(room.owner))
    first, second = bot.ask(lead, content="May I merge?\nIt is green."), other.session().ask(there)
    bot.publish("No answer is needed.", ping=[lead])
    assert needs(room.owner) == [
        ("question", "visitor", second["entry_id"]),
        ("question", "lead", first["entry_id"]),
    ]
    found = room.owner.get("/relay/v1/needs")["entries"][1]
    assert (found["summary"], found["author_title"], found["room_name"]) == ("May I merge?", "bot", "review")
    assert needs(bot.machine) == []
    lead.publish("Yes.", reply_to=first["entry_id"])
    other.remove(room.owner)
    assert needs(room.owner) == []


def test_a_revisit_needs_the_moderators_until_one_rules(room, lead, bot):
    members = [room.standing(name, bot.machine) for name in "ab"]
    round = closed_round(bot, *members, revisit_needs_approval=True)
    request = round.as_convener("revisit", reason="New facts.")["request_entry_id"]
    assert (needs(room.owner), needs(bot.machine)) == ([("approval", "lead", request)], [])
    assert room.owner.get("/relay/v1/needs")["entries"][0]["summary"].endswith("Reason: New facts.")
    room.owner.post(f"{round.path}/refuse")
    assert needs(room.owner) == []


def test_a_gate_needs_a_person_who_moderates_and_not_the_agent_beside_them(room, lead, bot):
    room.standing("agent")
    members = [room.standing(name, bot.machine) for name in "ab"]
    council = Council(bot, *members, agenda=agenda(step("one", "chair", may=["finish"], gate=True)))
    council.answer(members[0], "FINISH: Enough.")
    gate = council.until(lambda found: "gate" in found)["gate"]
    assert needs(room.owner) == [("approval", "lead", gate["request_entry_id"])]
    council.rule(lead)
    assert needs(room.owner) == []


def test_a_room_that_paused_itself_needs_a_moderator_and_one_that_was_paused_does_not(room, lead, bot):
    room.owner.post(f"{room.relay_path}/pause")
    assert needs(room.owner) == []
    room.owner.post(f"{room.relay_path}/resume")
    room.set_policy("open", ping_budget=1)
    bot.publish(ping=[room.standing(name, bot.machine) for name in "ab"])
    assert needs(room.owner) == [("paused", "lead", room.entries()["entries"][-1]["entry_id"])]
    room.owner.post(f"{room.relay_path}/resume")
    assert needs(room.owner) == []


def test_a_catch_up_has_what_ended_since_and_the_busiest_threads(room, lead, bot, clock):
    members = [bot, room.standing("other", bot.machine)]
    closed_round(lead, *members, content="Old?").as_convener("decision", decision="Old.")
    clock.advance(3600)
    since = now_ms() + 1_800_000
    round = closed_round(lead, *members, content="New?")
    round.as_convener("decision", decision="Postgres.", dissent="Redis.")
    council = Council(lead, *members, content="Why?", agenda=agenda(step("one", "chair")))
    council.answer(bot)
    council.ended()
    Round(lead, *members, content="Still open?")
    found = room.owner.get(f"{room.relay_path}/catch-up", since=since)
    assert [(each["title"], each["summary"]) for each in found["decisions"]] == [
        ("New?", "Decision: Postgres.")
    ]
    assert found["rounds"] == [{"thread_id": round.id, "title": "New?", "outcome": "complete"}]
    assert [(each["thread_id"], each["outcome"]) for each in found["councils"]] == [(council.id, "complete")]
    assert found["threads"][0] == {"thread_id": round.id, "title": "New?", "new_entries": len(round.thread())}
    assert "Old?" not in str(found)
