"""Tasks under redaction, retention, deletion, quotas and a pause."""

from tests.support.api import refused
from tests.support.jobs import after_jobs
from tests.support.tasks import Worker
from tests.support.tenants import Tenant


def test_a_redaction_reaches_the_board_the_needs_and_every_offer(room, lead, scout):
    task_id = lead.add("Use hunter2", files=["hunter2/**"], done_when="hunter2 works")
    lead.change("assign", task_id, to="scout")
    scout.change("finish", task_id, "Done.")
    lead.change("return", task_id, "Again.")
    result = scout.change("finish", task_id, "It is hunter2.")["entry_id"]
    for entry_id in (task_id, result):
        room.owner.post(f"{room.relay_path}/entries/{entry_id}/redact")
    shown = [lead.task(task_id), lead.needs(), room.entries(), room.owner.get(f"{room.relay_path}/sessions")]
    assert "hunter2" not in str(shown)
    assert lead.change("accept", task_id)["state"] == "done"


def test_retention_spares_what_is_unfinished_and_deleting_the_room_does_not(relay, api, clock):
    room = Tenant(api, retention_days=2).room()
    lead = Worker(room, "lead")
    unfinished, ended = lead.add(), lead.add()
    lead.change("cancel", ended)
    clock.advance(3 * 86_400)
    after_jobs(relay, lambda: lead.board(scope="all") == [unfinished])
    room.owner.delete(room.path)
    after_jobs(
        relay, lambda: not relay.database.value("SELECT count(*) FROM rooms WHERE room_id = $1", room.id)
    )


def test_a_full_quota_refuses_new_work_and_lets_what_was_given_end(api):
    tenant = Tenant(api)
    room = tenant.room()
    lead, scout = Worker(room, "lead"), Worker(room, "scout")
    task_id = lead.add(to="scout")
    tenant.change(max_bytes=1)
    with refused(409, "capacity"):
        lead.add()
    scout.change("take", task_id)
    scout.change("block", task_id, "No schema.")
    with refused(409, "capacity"):
        scout.change("block", task_id, "Still none.")
    scout.do("post", "FINISH: done", thread=task_id)
    assert lead.change("accept", task_id)["state"] == "done"


def test_a_pause_holds_back_an_offer_and_keeps_an_agent_from_picking_new_work(room, lead, scout):
    begun = lead.add(to="scout")
    scout.change("take")
    room.owner.post(f"{room.relay_path}/pause")
    held_back = lead.add(to="scout")
    assert scout.needs() == []
    with refused(409, "conflict"):
        scout.change("take")
    assert scout.change("finish", begun, "Done.")["state"] == "review"
    room.owner.post(f"{room.relay_path}/resume")
    assert scout.change("take")["task_id"] == held_back
