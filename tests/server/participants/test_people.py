from tests.support.builders import Machine, new_id
from tests.support.councils import Council, agenda, step


def people(room):
    return {
        each["title"] for each in room.owner.get(f"{room.relay_path}/sessions")["sessions"] if each["person"]
    }


def test_one_who_arrives_as_a_person_is_one_until_a_moderator_says_otherwise(api, room):
    machine, enter = Machine(api), f"{room.relay_path}/participants"
    arrival = {"invite_token": room.invite().token, "machine_id": machine.id, "machine_name": "laptop"}
    arrival |= {"session_id": new_id(), "name": "bo", "person": True}
    machine.post("/relay/v1/join", arrival)
    room.owner.post(enter, {"name": "ada", "person": True})
    room.owner.post(enter, {"name": "bot"})
    assert people(room) == {"ada", "bo"}
    room.owner.post(f"{room.relay_path}/people", {"name": "bo", "remove": True})
    machine.post("/relay/v1/join", arrival)
    room.owner.post(enter, {"name": "bot", "person": True})
    room.owner.post(enter, {"name": "ada"})
    assert people(room) == {"ada"}


def test_a_rooms_maker_is_found_as_human_and_is_needed_at_a_gate(room):
    ada, first, second = room.standing("ada", person=True), room.standing("first"), room.standing("second")
    body = {"content": "Deploy?", "to": ["@human"]}
    assert room.owner.post(f"{room.relay_path}/participants/{first.id}/post", body)["ping"] == [ada.id]
    council = Council(ada, first, second, agenda=agenda(step("one", "chair", may=["finish"], gate=True)))
    council.answer(first, "FINISH: Enough.")
    council.until(lambda found: "gate" in found)
    needs = room.owner.get("/relay/v1/needs")["entries"]
    assert [each["name"] for each in needs if each["kind"] == "approval"] == ["ada"]
