"""Requests that share a statement or a commit each get what they would have got alone."""

import random
from collections import Counter
from concurrent.futures import wait
from contextlib import contextmanager
from functools import partial

import pytest

from tests.support.api import Refusal
from tests.support.builders import Session, ids, make_room, new_id
from tests.support.rounds import Round
from tests.support.scratch import scratch_folder
from tests.support.server import RelayProcess
from tests.support.tenants import ADMIN, Tenant
from tests.support.together import together
from tests.support.waiting import wait_until

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def relay(relay_database, relay_database_url):
    with (
        scratch_folder() as folder,
        RelayProcess(folder, relay_database, RELAY_DATABASE_URL=relay_database_url) as process,
    ):
        yield process


@pytest.fixture(scope="module")
def api(relay):
    return relay.api


def commits(relay, entries):
    sql = "SELECT count(DISTINCT xmin::text) FROM entries WHERE entry_id = ANY ($1)"
    return relay.database.value(sql, ids(entries))


def lease_of(relay, session):
    return relay.database.value("SELECT expires_at FROM sessions WHERE session_id = $1", session.id)


def alone(call):
    try:
        return call()
    except Refusal as refusal:
        return refusal.code


@contextmanager
def trigger(relay, statement, content):
    relay.database.execute(f"""
        CREATE FUNCTION mishap() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {statement}; RETURN NEW; END $$;
        CREATE TRIGGER mishap BEFORE INSERT ON entries FOR EACH ROW
            WHEN (NEW.content = '{content}') EXECUTE FUNCTION mishap()
    """)
    try:
        yield
    finally:
        relay.database.execute("DROP FUNCTION mishap CASCADE")


@pytest.fixture
def outsiders(api, room):
    """Sessions of `room` that may no longer act, with the code that each is refused with."""
    removed, suspended, deleted = (room.session(room.admit()) for _ in range(3))
    room.remove(removed.machine)
    api.admin.post(f"{ADMIN}/machines/{suspended.machine.id}/suspend")
    api.admin.delete(deleted.machine.path)
    return {removed: "forbidden", suspended: "forbidden", deleted: "unauthorized"}


@pytest.mark.parametrize("poll", [Session.inbox, Session.pending])
def test_each_poll_is_judged_and_answered_by_itself(relay, api, room, author, reviewer, outsiders, poll):
    author.ask(reviewer)
    impostor = Session(room, author.machine, id=reviewer.id)
    elsewhere = Session(make_room(api), reviewer.machine, id=reviewer.id)
    calls = [partial(poll, each) for each in (author, reviewer, impostor, elsewhere, *outsiders)]
    outcomes = together(relay, calls)
    assert outcomes == list(map(alone, calls))
    assert [len(ids(each)) for each in outcomes[:2]] == [0, 1]
    assert outcomes[2:] == ["forbidden", "forbidden", *outsiders.values()]


def test_polls_of_one_inbox_keep_their_own_cursors_and_limits(relay, author, reviewer):
    first, last = (author.ask(reviewer)["entry_id"] for _ in range(2))
    queries = [{}, {"limit": 1}, {"after": first}, {"after": last}]
    pages = together(relay, [partial(reviewer.inbox, **query) for query in queries])
    assert [(ids(page), page["after"], page["has_more"]) for page in pages] == [
        ([first, last], last, False),
        ([first], first, True),
        ([last], last, False),
        ([], last, False),
    ]


def test_each_machine_is_given_its_own_rooms(relay, api, room, reviewer, outsiders):
    other = make_room(api, owner=room.owner)
    machines = [room.owner, reviewer.machine, *(each.machine for each in outsiders)]
    outcomes = together(relay, [each.room_ids for each in machines])
    assert outcomes == [[room.id, other.id], [room.id], [], "forbidden", "unauthorized"]
    described = together(relay, [each.describe for each in machines[:3]])
    assert [each["machine_id"] for each in described] == [each.id for each in machines[:3]]


def test_each_heartbeat_renews_only_its_own_lease(relay, room, author, reviewer, outsiders):
    changing, silent, longer = (room.session(room.admit()) for _ in range(3))
    suspended = list(outsiders)[1]
    before = {each: lease_of(relay, each) for each in (author, silent, suspended)}
    changing.state = "held"
    beats = [partial(room.present, each.machine, [each]) for each in (author, reviewer, changing, *outsiders)]
    longest, *outcomes = together(
        relay, [partial(room.present, longer.machine, [longer], lease_seconds=90), *beats]
    )
    assert outcomes[3:] == list(outsiders.values())
    renewed = {longer: longest, author: outcomes[0], reviewer: outcomes[1], changing: outcomes[2]}
    assert {each: {"expires_at": lease_of(relay, each)} for each in renewed} == renewed
    assert lease_of(relay, longer) > lease_of(relay, author) + 20_000 > before.pop(author) + 20_000
    assert {each: lease_of(relay, each) for each in before} == before
    assert {each["session_id"]: each["state"] for each in room.sessions()}[changing.id] == "held"


@pytest.mark.parametrize("rooms", [1, 8])
@pytest.mark.parametrize("continuing", [False, True])
def test_publishes_that_wait_share_a_commit(relay, api, rooms, continuing):
    authors = [make_room(api).session() for _ in range(rooms)]
    places = [{"thread_id": each.publish()["entry_id"]} if continuing else {} for each in authors]
    calls = [partial(authors[n % rooms].publish, f"Note {n}", **places[n % rooms]) for n in range(8)]
    # A first batch may spend its time on preparing statements.
    counts = []
    for _ in range(3):
        entries = together(relay, calls)
        assert [(each["content"], each["group_id"]) for each in entries] == [
            (f"Note {n}", authors[n % rooms].room.id) for n in range(8)
        ]
        assert entries == [authors[n % rooms].room.entry(each["entry_id"]) for n, each in enumerate(entries)]
        counts.append(commits(relay, entries))
    assert min(counts) <= 2


def test_of_answers_and_plain_posts_that_share_a_commit_only_the_answers_settle_a_question(relay, api):
    rooms = [make_room(api) for _ in range(6)]
    asked = [(room, room.session(room.admit())) for room in rooms]
    counts = []
    for _ in range(3):
        questions = [room.session().ask(session)["entry_id"] for room, session in asked]
        calls = [
            partial(session.publish, **({"reply_to": questions[n]} if n % 2 else {}))
            for n, (_, session) in enumerate(asked)
        ]
        entries = together(relay, calls)
        replies = [room.entry(each)["replies"][0] for room, each in zip(rooms, questions, strict=True)]
        assert [(each["state"], each.get("reply_entry_id")) for each in replies] == [
            ("replied", entry["entry_id"]) if n % 2 else ("pending", None) for n, entry in enumerate(entries)
        ]
        counts.append(commits(relay, entries))
    assert min(counts) <= 2


def test_each_publish_is_judged_by_itself(relay, room, author, reviewer, outsiders):
    first = reviewer.publish()
    refusals = {
        partial(author.publish, ping=[new_id()]): "invalid_recipient",
        partial(author.publish, " "): "invalid_request",
        partial(author.publish, thread_id=first["entry_id"] + 10**9): "invalid_thread",
        partial(author.publish, headers={"Relay-After": "0"}): "conflict",
        Session(room, author.machine, id=reviewer.id).publish: "forbidden",
    } | {each.publish: code for each, code in outsiders.items()}
    outcomes = together(relay, [author.publish, *refusals, reviewer.publish])
    assert outcomes[1:-1] == list(refusals.values())
    assert ids(room.entries()) == sorted(ids([first, outcomes[0], outcomes[-1]]))


def test_a_publish_that_the_database_rejects_takes_no_other_with_it(relay, room, author):
    with trigger(relay, "PERFORM 1 / 0", "Fatal"):
        calls = [partial(author.publish, content) for content in ("One", "Two", "Three")]
        body = {"session_id": author.id, "publication": {"content": "Fatal", "kind": "coordination"}}
        fatal = partial(author.machine.request, "POST", f"{room.path}/entries", json=body)
        *stored, failed = together(relay, [*calls, fatal])
    assert failed.status_code == 500
    assert ids(room.entries()) == sorted(ids(stored))


@pytest.mark.parametrize("ask", [Session.publish, Session.show])
def test_a_locked_room_holds_up_no_other(relay, api, ask):
    stuck, *free = (make_room(api).session() for _ in range(4))
    with relay.database.transaction() as execute:
        execute(f"SELECT FROM rooms WHERE room_id = '{stuck.room.id}' FOR UPDATE")

        def release(futures):
            wait(futures[2:])
            assert not any(each.done() for each in futures[:2])
            execute("COMMIT; BEGIN")

        outcomes = together(relay, [partial(ask, each) for each in (stuck, stuck, *free)], meanwhile=release)
    assert not [each for each in outcomes if isinstance(each, str)]


def only_the_first_is_held_up(relay, calls):
    """The first publishes "Slow", and stays unanswered until the last has its answer."""
    with trigger(relay, "PERFORM pg_advisory_xact_lock(7)", "Slow"), relay.database.transaction() as execute:
        execute("SELECT pg_advisory_xact_lock(7)")

        def release(futures):
            futures[-1].result()
            assert not futures[0].done()
            execute("COMMIT; BEGIN")

        return not any(isinstance(each, str) for each in together(relay, calls, meanwhile=release))


@pytest.mark.parametrize("slow_one", ["host", "guest"])
def test_a_slow_publish_holds_up_no_other_tenant_in_a_room_that_they_share(relay, api, slow_one):
    slow, quick = Tenant(api), Tenant(api)
    host, guest = (slow, quick) if slow_one == "host" else (quick, slow)
    shared = host.room()
    sessions = {host: shared.session(), guest: shared.session(shared.admit(guest.machine()))}

    def later():
        # Its first request is only to let the other tenant's batch begin.
        relay.api.request("GET", "/healthz")
        wait_until(lambda: relay.database.value("SELECT count(*) FROM pg_locks WHERE NOT granted"))
        return sessions[quick].publish()

    calls = [partial(slow.room().session().publish, "Slow"), sessions[slow].publish, later]
    assert only_the_first_is_held_up(relay, calls)


def test_tenants_at_one_address_share_no_commit_on_a_worker_that_does_not_know_them(relay, api, scratch):
    slow, quick = (Tenant(api).room().session() for _ in range(2))
    with RelayProcess(scratch, relay.database) as fresh:
        slow.machine.api = quick.machine.api = fresh.api
        assert only_the_first_is_held_up(fresh, [partial(slow.publish, "Slow"), quick.publish])


def test_a_guard_that_refuses_leaves_the_others_their_commit_and_renews_no_lease(relay, api, room, reviewer):
    reviewer.publish()
    late, others = room.standing("late"), [make_room(api).standing("author") for _ in range(6)]
    before = {each: lease_of(relay, each) for each in (late, *others)}
    calls = [partial(late.publish, headers={"Relay-After": "0"}), *(each.publish for each in others)]
    runs = [together(relay, calls) for _ in range(3)]
    assert {run[0] for run in runs} == {"conflict"}
    assert min(commits(relay, run[1:]) for run in runs) <= 2
    assert [lease_of(relay, each) > lease for each, lease in before.items()] == [False] + [True] * 6


@pytest.mark.parametrize("rooms", [1, 3])
def test_a_byte_quota_stays_exact(relay, api, rooms):
    tenant = Tenant(api, max_bytes=450)
    authors = [tenant.room().session() for _ in range(rooms)]
    outcomes = together(relay, [partial(authors[n % rooms].publish, "x" * 100) for n in range(9)])
    assert Counter(each if isinstance(each, str) else "ok" for each in outcomes) == {"ok": 4, "capacity": 5}
    assert sum(len(ids(each.room.entries())) for each in authors) == 4


def test_a_ping_budget_pauses_at_the_entry_that_passes_it(relay, room, author, reviewer):
    third = room.session(room.admit())
    room.set_policy("open", ping_budget=1)
    entries = together(relay, [partial(author.publish, ping=[reviewer, third])] * 4)
    assert ids(reviewer.inbox()) == [min(ids(entries))]


def tenants_that_share(relay, count, **limits):
    """A session of each. On a busy machine, a batch may be given up as slow."""
    authors = [Tenant(relay.api, **limits).room().session() for _ in range(count)]

    def share():
        for each in authors:
            each.show()
        return commits(relay, together(relay, [partial(each.publish, "x") for each in authors])) == 1

    wait_until(share, timeout=60, pause=0.5)
    return authors


def test_tenants_that_share_a_commit_are_each_judged_by_themselves(relay, api):
    first, second, third, suspended = authors = tenants_that_share(relay, 4)
    api.admin.post(f"{ADMIN}/machines/{suspended.machine.id}/suspend")
    trespassers = [Session(second.room, first.machine, id=second.id), Session(second.room, first.machine)]
    for ask in (Session.publish, Session.inbox):
        outcomes = together(relay, [partial(ask, each) for each in (*trespassers, suspended, *authors[:3])])
        assert [each if isinstance(each, str) else "ok" for each in outcomes] == ["forbidden"] * 3 + [
            "ok"
        ] * 3
    assert len({len(ids(each.room.entries())) for each in (first, second, third)}) == 1
    assert together(relay, [each.machine.room_ids for each in authors[:3]]) == [
        [each.room.id] for each in authors[:3]
    ]


def test_a_publish_that_is_rejected_or_stuck_takes_no_other_tenant_with_it(relay):
    *quick, slow, fatal = tenants_that_share(relay, 4)
    before = len(ids(slow.room.entries()))
    with trigger(relay, "PERFORM 1 / 0", "Fatal"):
        calls = [each.publish for each in quick]
        *stored, failed = together(relay, [*calls, partial(fatal.publish, "Fatal")])
    assert ([each["group_id"] for each in stored], failed) == (
        [each.room.id for each in quick],
        "rooms_unavailable",
    )
    assert only_the_first_is_held_up(relay, [partial(slow.publish, "Slow"), *calls])
    assert [len(ids(each.room.entries())) - before for each in (*quick, slow, fatal)] == [2, 2, 1, 0]


def test_a_heartbeat_that_is_stuck_holds_up_no_other_tenant(relay):
    stuck, *free = tenants_that_share(relay, 3)
    with relay.database.transaction() as execute:
        execute(f"SELECT FROM sessions WHERE session_id = '{stuck.id}' FOR UPDATE")

        def release(futures):
            wait(futures[1:])
            assert not futures[0].done()
            execute("COMMIT; BEGIN")

        outcomes = together(relay, [each.show for each in (stuck, *free)], meanwhile=release)
    assert not [each for each in outcomes if isinstance(each, str)]


def test_quotas_stay_exact_and_rounds_close_among_other_tenants(relay):
    *limited, convener = tenants_that_share(relay, 3, max_bytes=2500)
    member, other = (convener.room.session(convener.room.admit()) for _ in range(2))
    round = Round(convener, member, other)
    round.answer(other)
    calls = [partial(each.publish, "x" * 1000) for each in limited * 3]
    *outcomes, answer = together(relay, [*calls, partial(member.publish, reply_to=round.get()["entry_id"])])
    refused = [each for each, outcome in zip(limited * 3, outcomes, strict=True) if outcome == "capacity"]
    assert Counter(refused) == Counter(limited)
    assert (answer["thread_id"], round.wait()["outcome"]) == (round.id, "complete")


def _story(api, seed):
    """A room with open questions, and calls that contend for them and for a few keys."""
    dice, room = random.Random(seed), make_room(api)
    crew = [room.session(room.admit()) for _ in range(3)]
    questions = [crew[0].ask(*crew[1:])["entry_id"] for _ in range(2)]
    calls = []
    for _ in range(14):
        who, whom = dice.sample(crew, 2)
        fields = dice.choice(
            [
                {},
                {"ping": [whom]},
                {"ping": "all"},
                *({link: dice.choice(questions)} for link in ("thread_id", "reply_to")),
            ]
        )
        key = dice.choice([{}, {"idempotency_key": "same"}])
        calls.append(partial(who.publish, dice.choice(["Yes.", "No."]), **fields, **key))
    return room, crew, calls


def _anonymous(room, crew, outcomes):
    """The outcomes and the log, with each id replaced by its place. Why one is refused depends on when."""
    log = room.entries()["entries"]
    places = {each: place for place, each in enumerate([*ids(log), *(session.id for session in crew)])}

    def plain(entry):
        links = [
            places.get(entry.get(link)) for link in ("entry_id", "thread_id", "reply_to", "author_session_id")
        ]
        replies = {
            places[each["session_id"]]: places.get(each.get("reply_entry_id"))
            for each in entry.get("replies", [])
        }
        return entry["content"], links, sorted(map(places.get, entry["ping"])), replies

    return ["refused" if isinstance(each, str) else plain(each) for each in [*outcomes, *log]]


@pytest.mark.parametrize("seed", range(6))
def test_publishes_together_do_what_they_do_one_after_another(relay, api, seed):
    room, crew, calls = _story(api, seed)
    outcomes = together(relay, calls)
    twin, twin_crew, twin_calls = _story(api, seed)
    order = sorted(
        range(len(calls)), key=lambda n: 2**53 if isinstance(outcomes[n], str) else outcomes[n]["entry_id"]
    )
    in_turn = [alone(twin_calls[n]) for n in order]
    assert _anonymous(room, crew, [outcomes[n] for n in order]) == _anonymous(twin, twin_crew, in_turn)
