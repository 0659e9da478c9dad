"""The board by state, and what a viewer may do on it."""

from relay.server.work.tasks.columns import MOST_COUNTED, PAGE
from tests.support.tasks import Worker


def columns(viewer, **cursors):
    found = viewer.machine.get(f"{viewer.room.relay_path}/task-columns", viewer=viewer.id, **cursors)
    return {each["name"]: each for each in found["columns"]}


def ids(column):
    return [each["task_id"] for each in column["tasks"]]


def test_each_viewer_is_offered_what_the_rules_allow_it(room):
    lead, boss, scout = Worker(room, "lead", room.owner), Worker(room, "boss"), Worker(room, "scout")
    task_id = boss.add(to="scout")

    def offered(task_id):
        path = f"{room.relay_path}/tasks/{task_id}"
        return [" ".join(each.machine.get(path, viewer=each.id)["actions"]) for each in (boss, scout, lead)]

    assert offered(task_id) == ["assign cancel", "take finish block drop", "assign cancel"]
    assert offered(boss.add(to="scout", after=[task_id])) == ["assign cancel", "drop", "assign cancel"]
    scout.change("take", task_id)
    assert offered(task_id)[1] == "finish block drop"
    scout.change("block", task_id, "No schema.")
    assert offered(task_id)[:2] == ["return assign cancel", "take finish drop"]
    scout.change("finish", task_id, "Pushed.")
    assert offered(task_id) == ["accept return assign cancel", "", "accept return assign cancel"]
    assert columns(boss)["review"]["tasks"][0]["actions"] == ["accept", "return", "assign", "cancel"]
    assert scout.machine.get(f"{room.relay_path}/tasks/{task_id}", viewer=lead.id)["actions"] == []
    assert "actions" not in boss.task(task_id)
    boss.change("accept", task_id)
    assert offered(task_id) == ["", "", ""]
    # A moderator does not accept its own result.
    lead.change("take", own := boss.add())
    lead.change("finish", own, "Pushed.")
    assert offered(own)[2] == "return assign cancel"


def test_a_column_begins_with_the_latest_change_and_its_pages_miss_nothing(relay, room):
    lead = Worker(room, "lead")
    added = [lead.add() for _ in range(PAGE + 3)]
    for at, task_id in enumerate(reversed(added[1:])):
        if at % 2:
            lead.change("cancel", task_id)
        else:
            lead.change("take", task_id)
            lead.change("finish", task_id, "Pushed.")
            lead.change("accept", task_id)
    first = columns(lead)
    rest = columns(lead, ended=first["ended"]["next"])
    assert ids(first["ended"]) + ids(rest["ended"]) == added[1:] and "next" not in rest["ended"]
    assert ids(first["open"]) == ids(rest["open"]) == added[:1]
    assert [each["count"] for each in first.values()] == [1, 0, 0, 0, 0, PAGE + 2]

    new = f"FROM generate_series(1, {MOST_COUNTED}) id"
    relay.database.execute(f"""
        INSERT INTO threads SELECT '{room.id}', 1e15 + id, 1, relay_now(), 1 {new};
        INSERT INTO tasks (room_id, task_id, state, requester_id, after_ids, waits_for, entry_id)
        SELECT '{room.id}', 1e15 + id, 'open', '{lead.id}', '{{}}', '{{}}', 1 {new}
    """)
    crowded = columns(lead)["open"]
    assert (crowded["count"], crowded["count_is_cut"]) == (MOST_COUNTED, True)


def test_the_roster_says_that_a_task_waits_and_prefers_one_that_does_not(room):
    lead, scout = Worker(room, "lead"), Worker(room, "scout")
    first = lead.add()
    lead.add("Cart page", to="scout", after=[first])

    def doing():
        sessions = lead.machine.get(f"{room.relay_path}/sessions")["sessions"]
        task = next(each["task"] for each in sessions if each["session_id"] == scout.id)
        return task["title"], task["status"]

    assert doing() == ("Cart page", f"waits for #{first}")
    lead.add("Docs", to="scout")
    assert doing() == ("Docs", "offered")
