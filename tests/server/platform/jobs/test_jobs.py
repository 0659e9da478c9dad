"""Whatever was accepted finishes, and holds up nobody else."""

import asyncio
import random

import pytest

from relay.server.platform.db.migrate import migrate
from relay.server.platform.db.pool import Database
from relay.server.platform.jobs import queue
from relay.server.platform.jobs.queue import Kind
from relay.server.platform.jobs.runner import Runner
from tests.cli.command import run
from tests.support.api import refused
from tests.support.builders import Session, ids, make_room, new_id
from tests.support.rounds import Round
from tests.support.server import RelayProcess
from tests.support.waiting import wait_until


def test_tenants_take_turns_and_two_workers_never_do_one_piece_at_once(database):
    heavy, other, light = new_id(), new_id(), new_id()
    done, doing = [], set()

    async def piece(db, job):
        assert job.subject not in doing
        doing.add(job.subject)
        await asyncio.sleep(0.01)
        doing.remove(job.subject)
        done.append((job.subject, job.position))
        job.position += 1
        return job.position < 2

    async def story():
        await migrate(database.url)
        pools = [Database(database.url, 10) for _ in range(2)]
        for tenant, count in ((heavy, 30), (other, 30), (light, 1)):
            subjects = [f"{tenant} {index}" for index in range(count)]
            await pools[0].write(lambda db, t=tenant, s=subjects: queue.add(db, Kind.PURGE_ROOM, t, s))
        workers = [asyncio.create_task(Runner(pool, {Kind.PURGE_ROOM: piece}).run()) for pool in pools]
        await asyncio.to_thread(wait_until, lambda: not database.value("SELECT count(*) FROM jobs"))
        for worker, pool in zip(workers, pools, strict=True):
            worker.cancel()
            await asyncio.wait([worker])
            await pool.close()

    asyncio.run(story())
    assert len(done) == len(set(done)) == 2 * 61
    assert done.index((f"{light} 0", 0)) < 20


@pytest.mark.slow
def test_a_job_that_cannot_finish_is_shown_and_delays_no_other(scratch, database, durable):
    with RelayProcess(scratch, database) as relay:
        room = make_room(relay.api)
        convener, *members = (room.standing(name) for name in "abc")
        stuck = Round(convener, *members)
        database.execute(
            f"ALTER TABLE revisions ADD CONSTRAINT stuck CHECK (closed_at IS NULL OR round_id <> {stuck.id})"
        )
        database.execute("UPDATE revisions SET deadline_at = 1, due_at = 1")
        assert Round(convener, *members, deadline_seconds=1).wait()["state"] == "closed"
        wait_until(lambda: "relay_failing_jobs 1.0" in relay.api.admin.request("GET", "/metrics").text, 40)
        doctor = run(scratch, "doctor", RELAY_DATABASE_URL=database.url, RELAY_URL=relay.url)
        assert (doctor.returncode, f"close_round {room.id} {stuck.id} has failed" in doctor.stdout) == (
            1,
            True,
        )
        database.execute("ALTER TABLE revisions DROP CONSTRAINT stuck")
        wait_until(lambda: stuck.get()["state"] == "closed", 70)


def test_a_job_that_the_database_refuses_is_logged_and_noted_with_the_databases_reason(database, caplog):
    async def piece(db, job):
        await db.execute("DO 'BEGIN RAISE disk_full; END'")

    async def story():
        await migrate(database.url)
        pool = Database(database.url, 3)
        await pool.write(lambda db: queue.add(db, Kind.PURGE_ROOM, new_id(), ["subject"]))
        worker = asyncio.create_task(Runner(pool, {Kind.PURGE_ROOM: piece}).run())
        noted = await asyncio.to_thread(wait_until, lambda: database.value("SELECT error FROM jobs"))
        worker.cancel()
        await asyncio.wait([worker])
        await pool.close()
        return noted

    assert asyncio.run(story()) == "DiskFullError"
    logged = next(record for record in caplog.records if record.message == "A job failed")
    assert (logged.exc_info[0].__name__, logged.facts["sqlstate"]) == ("DiskFullError", "53100")


@pytest.mark.slow
def test_long_sealed_answers_appear_together_and_are_then_found_unless_redacted(room, author):
    chance = random.Random(1)
    members = [room.standing(f"member {index}") for index in range(12)]
    round = Round(author, *members)
    for index, member in enumerate(members):
        round.answer(
            member, f"zebra{index} " + "".join(chr(chance.randrange(0x4E00, 0x9FA0)) for _ in range(21_000))
        )
    answers = [seat["reply_entry_id"] for seat in round.wait()["members"]]
    room.owner.post(f"{room.relay_path}/entries/{max(answers) - 1}/redact")

    def found(index, **query):
        return ids(room.owner.get(f"{room.relay_path}/search", q=f"zebra{index}", **query))

    assert wait_until(lambda: found(11, author="member 11"), 60) == [max(answers)]
    assert (found(0), found(10), max(answers) - min(answers)) == ([min(answers)], [], 11)


@pytest.mark.slow
@pytest.mark.timeout(400)
def test_a_member_can_be_removed_whatever_it_owes(relay, room):
    author = room.standing("convener")
    machine = room.admit()
    members = [room.standing(name, machine) for name in ("first", "second")]
    questions = [author.ask(members[0]) for _ in range(50)]
    rounds = [Round(author, *members, deadline_seconds=3600) for _ in range(1000)]
    with refused(409, "capacity"):
        Round(author, *members)
    room.remove(machine)
    assert machine.id not in room.member_ids()
    still_open = "SELECT count(*) FROM revisions WHERE room_id = $1 AND closed_at IS NULL"
    wait_until(lambda: not relay.database.value(still_open, room.id), 100)
    assert room.states(questions[-1]) == {members[0].id: "unavailable"}
    assert [seat["state"] for seat in rounds[-1].get()["members"]] == ["unavailable"] * 2


@pytest.mark.parametrize("made", ["gen_random_uuid()", "lpad(to_hex(number), 32, '0')::uuid"])
def test_a_member_that_has_claimed_very_many_sessions_is_removed_and_they_are_freed(relay, room, made):
    machine = room.admit()
    relay.database.execute(
        f"INSERT INTO bonds SELECT $1, $2, {made} FROM generate_series(1, 7000) number",
        machine.id,
        room.id,
    )
    session = room.session(machine)
    room.remove(machine)
    room.session(id=session.id)
    held = "SELECT count(*) FROM bonds WHERE machine_id = $1 AND NOT released"
    wait_until(lambda: not relay.database.value(held, machine.id))


@pytest.mark.slow
def test_large_rounds_are_listed_a_few_at_a_time_with_none_left_out(room):
    convener, members = room.standing("convener"), [Session(room, room.owner) for _ in range(128)]
    room.present(room.owner, members, lease_seconds=90)
    opened, listed, query = [Round(convener, *members).id for _ in range(25)], [], {}
    while True:
        page = room.owner.get(f"{room.relay_path}/rounds", limit=50, **query)
        listed += [each["round_id"] for each in page["entries"]]
        if not page["has_more"]:
            break
        query = {"before": listed[-1]}
    assert (listed, bool(query)) == (opened[::-1], True)


def test_a_rounds_close_goes_before_its_tenants_older_jobs(database):
    tenant = new_id()

    async def story():
        await migrate(database.url)
        pool = Database(database.url, 1)
        for kind in (Kind.INDEX_WORDS, Kind.CLOSE_ROUND):
            await pool.write(lambda db, kind=kind: queue.add(db, kind, tenant, ["subject"]))
        leased = await pool.read(lambda db: queue.lease(db, list(Kind), [], []))
        await pool.close()
        return leased.kind

    assert asyncio.run(story()) == Kind.CLOSE_ROUND
