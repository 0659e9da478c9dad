from tests.support.builders import ids
from tests.support.councils import Council, agenda, step

TWO_STEPS = agenda(
    step("propose", sealed=True), step("sum", "chair", sees=["propose"], prompt="Weigh zebras.")
)


def test_steps_crowd_neither_threads_nor_search_nor_unread_and_all_can_be_found(room, lead, ann, bob):
    def threads():
        return [each["thread_id"] for each in lead.machine.get(f"{room.relay_path}/threads")["entries"]]

    def search(words):
        return lead.machine.get(f"{room.relay_path}/search?q={words}")["entries"]

    def unread(who):
        return ids(who.machine.get(f"{council.own(who)}/unread"))

    cy = room.standing("cy")
    council = Council(lead, ann, bob, agenda=TWO_STEPS)
    asked = council.question()["entry_id"]
    assert threads() == [asked, council.id] and unread(ann) == [council.id, asked]
    of_step, own = lead.machine.get(f"{room.relay_path}/threads")["entries"]
    assert of_step["council"] == {"thread_id": council.id, "title": own["title"]} and "council" not in own
    council.answer(ann, "Postgres.")
    council.answer(bob, "Redis.")
    last = council.question()["entry_id"]
    council.answer(ann, "Use a table.")
    ending = council.ended()["ending_entry_id"]

    assert threads() == [council.id] and unread(cy) == [council.id, ending]
    assert [each["entry_id"] for each in search("queue")] == [council.id]
    assert [each["content"] for each in search("redis")] == ["Redis."]
    assert [each["entry_id"] for each in search("zebras")] == [last]

    remark = bob.machine.post(f"{council.own(bob)}/post", {"content": "One more thing.", "thread": asked})
    assert threads() == [asked, council.id] and unread(cy)[-1] == remark["entry_id"]
