"""Councils under retention, a purge, a restore and a suspension."""

import pytest

from relay.server.operator.backup.load import restore
from relay.server.operator.backup.save import back_up
from tests.server.operator.backup.places import at
from tests.support.builders import ids, make_room
from tests.support.councils import Council, agenda, step
from tests.support.jobs import after_jobs
from tests.support.server import RelayProcess
from tests.support.tenants import Tenant
from tests.support.waiting import wait_until

DAY = 86_400
NESTED = agenda(step("one", "chair"), step("two", "chair", sees=["one"], may=["council"], deadline="7d"))
SEALED = agenda(step("propose", sealed=True), step("check", "critic", sees=["propose"]))


def seated(room):
    return [room.standing(name) for name in ("lead", "ann", "bob")]


def in_a_child(room):
    """The child's second step is open."""
    lead, ann, bob = seated(room)
    council = Council(lead, ann, bob, agenda=NESTED)
    for content in ("Outer.", "COUNCIL: Which index?", "Inner."):
        council.answer(ann, content)
    council.question()
    return council, ann


def rows(database, room):
    tables = ("councils", "council_steps", "corrections", "copies")
    return [database.value(f"SELECT count(*) FROM {each} WHERE room_id = $1", room.id) for each in tables]


@pytest.mark.slow
def test_retention_spares_a_running_council_with_its_child_and_takes_them_afterwards(relay, api, clock):
    room = Tenant(api, retention_days=1).room()
    council, ann = in_a_child(room)
    old = ann.publish("Unrelated.")["entry_id"]
    clock.advance(DAY + 60)
    after_jobs(relay, lambda: old not in ids(room.entries(limit=50)))
    between = ann.publish("Also unrelated.")["entry_id"]
    clock.advance(DAY // 2 + 60)
    council.answer(ann, "Use a B-tree.")
    question = council.question()["content"]
    assert "> Outer." in question and "Use a B-tree." in question and "Which queue" in question
    council.answer(ann)
    assert council.ended()["outcome"] == "complete"
    # Its first step is now older than the retention, and the council is not.
    clock.advance(DAY // 2)
    after_jobs(relay, lambda: between not in ids(room.entries(limit=50)))
    assert "Outer." in council.section("Answers") and "no longer kept" not in council.brief()
    clock.advance(DAY + 60)
    after_jobs(relay, lambda: rows(relay.database, room) == [0, 0, 0, 0])
    after_jobs(relay, lambda: room.entries()["entries"] == [])


def test_a_deleted_room_is_purged_of_its_running_councils(relay, room, person):
    council, _ = in_a_child(room)
    person.publish("We have no Redis.", thread_id=council.id)
    assert all(rows(relay.database, room))
    room.owner.delete(room.path)
    wait_until(lambda: not relay.database.value("SELECT count(*) FROM rooms WHERE room_id = $1", room.id))
    assert rows(relay.database, room) == [0, 0, 0, 0]


@pytest.mark.slow
def test_a_restored_council_is_still_sealed_and_goes_on(scratch, postgres, database):
    file = str(scratch / "relay.backup")
    with RelayProcess(scratch, database) as relay:
        room = make_room(relay.api)
        lead, ann, bob = seated(room)
        council = Council(lead, ann, bob, agenda=SEALED, content="Is hunter1 safe?")
        council.answer(ann, "Hidden.")
        back_up(at(database), file)
        relay.kill()
        empty = postgres.create_database()
        restore(at(empty), file)
        with RelayProcess(scratch, empty, port=relay.port):
            assert "Hidden." not in str(room.entries()) + council.brief()
            council.answer(bob)
            assert "> Hidden." in council.question()["content"]
            council.answer(bob)
            assert council.path_taken() == "propose.1 check.1"
            room.owner.post(f"{room.relay_path}/entries/{council.id}/redact")
            assert "hunter1" not in str(room.entries())


@pytest.mark.slow
def test_a_suspended_tenants_council_does_not_use_up_its_steps(relay, api, clock):
    room = (tenant := Tenant(api)).room()
    council = Council(*seated(room), agenda=agenda(step("one", required=False, deadline=20), step("two")))
    api.admin.post(f"{tenant.path}/suspend")
    clock.advance(21)
    wait_until(
        lambda: relay.database.value("SELECT outcome FROM council_steps WHERE council_id = $1", council.id)
    )
    assert rows(relay.database, room)[1] == 1
    api.admin.post(f"{tenant.path}/resume")
    assert council.question()["title"].endswith("two.1")


def test_redacting_again_reaches_the_copies_that_an_upgrade_left(relay, room, lead, ann, bob):
    council = Council(lead, ann, bob, content="Is hunter1 safe?")
    relay.database.value(
        "UPDATE entries SET content = '[redacted]', title = '[redacted]', redacted_at = 1 "
        "WHERE room_id = $1 AND entry_id = $2",
        room.id,
        council.id,
    )
    room.owner.post(f"{room.relay_path}/entries/{council.id}/redact")
    assert "hunter1" not in str(room.entries())
