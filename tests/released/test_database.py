"""A database and a backup that each released relay made open whole, and work."""

import re
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from relay.server.messages.entries import words
from relay.server.platform.db.migrate import known_revisions
from tests.cli.colleague import Colleague
from tests.cli.command import run
from tests.released.comparing import differences
from tests.released.contents import answers, changed_answers, fill
from tests.server.messages.history.test_search import TEXTS
from tests.server.operator.backup.conftest import AWKWARD
from tests.support.api import Caller, refused
from tests.support.attachments import PATCH, download
from tests.support.builders import Machine, ids, new_secret
from tests.support.clock import Clock
from tests.support.history import wait_until_indexed
from tests.support.scratch import scratch_folder
from tests.support.server import RelayProcess
from tests.support.tenants import ADMIN

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]


@pytest.fixture(
    scope="module", params=[("first_release", "0001"), ("release", "0012")], ids=lambda each: each[1]
)
def old(request, postgres):
    """A released relay that was filled, backed up and stopped, and all that it answered."""
    release, revision = request.getfixturevalue(request.param[0]), request.param[1]
    with scratch_folder() as folder:
        with release.server(folder, postgres.create_database()) as relay:
            made = fill(relay.api, release)
            found = search(made)
            # Some answers depend on the time, such as the hours of the activity chart.
            with Clock(relay.database) as clock:
                answered_at, answered = clock.freeze(), answers(made)
                relay.stop()
        assert relay.database.value("SELECT version_num FROM alembic_version") == revision
        backup = folder / "released.backup"
        done = run(folder, "backup", backup, RELAY_DATABASE_URL=relay.database.url, **release.settings)
        assert done.returncode == 0, done.stderr
        columns = relay.database.rows("""
            SELECT table_name AS name, string_agg(quote_ident(column_name), ', ') AS columns
            FROM information_schema.columns
            WHERE table_schema = 'public' AND table_name NOT IN ('alembic_version', 'timeline')
            GROUP BY 1
        """)
        rows = released_rows(relay.database, columns)
        yield SimpleNamespace(**locals())


def released_rows(database, columns):
    """But for a restore's own record, and for the entry whose words a restore may index again."""
    query = "SELECT ROW({columns})::text AS text FROM {name} ORDER BY 1"
    found = {
        table["name"]: [row["text"] for row in database.rows(query.format(**table))] for table in columns
    }
    # A council's ending has gained it, so that a search of decisions finds the advice.
    label = f"'{words.label('role', words.DECISION)}' "
    return {
        name: [row.replace(label, "") for row in rows if not re.search("relay.restore|HTTPServer", row)]
        for name, rows in found.items()
    }


def migrated(old, postgres, folder):
    done = run(folder, "migrate", RELAY_DATABASE_URL=old.relay.database.url)
    assert done.returncode == 0, done.stderr
    return old.relay.database


def restored(old, postgres, folder):
    database = postgres.create_database()
    done = run(folder, "restore", old.backup, RELAY_DATABASE_URL=database.url)
    assert done.returncode == 0, done.stderr
    return database


@pytest.mark.parametrize("opened", [migrated, restored])
def test_what_the_release_stored_is_all_there_and_goes_on_working(old, postgres, scratch, opened):
    database, made = opened(old, postgres, scratch), old.made
    assert database.value("SELECT version_num FROM alembic_version") == known_revisions()[-1]
    assert not (changed := differences(old.rows, released_rows(database, old.columns))), "\n".join(changed)

    new = RelayProcess(scratch, database, port=old.relay.port, RELAY_ADMIN_TOKEN=old.relay.admin_token)
    with ExitStack() as running:
        with Clock(database) as clock:
            clock.freeze(old.answered_at)
            running.enter_context(new)
            assert not (changed := changed_answers(old.answered, made)), "\n".join(changed)
        # The first release did not find a word within a name, so its entries are indexed again.
        wait_until_indexed(database, made.library)
        assert search(made) == old.found
        assert len(ids(made.library.owner.get(f"{made.library.relay_path}/search", q="user"))) == 1
        check_the_events(made)
        use_the_access(made, Colleague(scratch / "home", new.url))
        use_the_room(made)
        if made.later:
            use_what_came_later(made.room, made.lead, made.later)


def search(made):
    queries = {word for text in TEXTS.values() for word in text[-80:].split()} | {'"every header"'}
    return {q: ids(made.library.owner.get(f"{made.library.relay_path}/search", q=q)) for q in queries}


def check_the_events(made):
    """The migration has given them to the entries that the relay worded, and to no other."""

    def types(thread_id):
        entries = made.room.owner.get(f"{made.room.relay_path}/entries", thread_id=thread_id, order="oldest")
        return [each["event"]["type"] for each in entries["entries"] if "event" in each]

    assert types(made.question["entry_id"]) == []
    assert types(made.sealed.id) == ["round.asked", "answer.sealed"]
    assert [types(made.decided.id).count(each) for each in ("round.closed", "round.decided")] == [2, 1]
    if it := made.later:
        assert types(it.declined["entry_id"]) == ["question.declined"]
        assert types(it.filed["entry_id"]) == ["files.attached"]
        assert types(it.ended.id)[-1] == "council.ended"


def use_the_access(made, newcomer):
    assert Caller(made.api, made.token["token"]).get(made.tenant.path)["name"] == made.tenant.name
    with refused(403, "forbidden"):
        Caller(made.api, made.revoked["token"]).get(made.tenant.path)
    assert made.suspended.request("GET", f"{ADMIN}/rooms").status_code == 403
    with refused(410, "invite_unavailable"):
        Machine(made.api).join(made.withdrawn)
    newcomer.text("join", made.invitation.answer["invite_url"], "--as", "late")
    assert AWKWARD in newcomer.contents("search", "backslash")


def use_the_room(made):
    room, lead, b, question, sealed = made.room, made.lead, made.b, made.question, made.sealed
    assert lead.ask(made.a, b, content=AWKWARD, idempotency_key="asked once")["entry_id"] in ids([question])

    assert made.held["entry_id"] not in ids(b.inbox(limit=50))
    made.a.machine.post(f"{room.relay_path}/resume")
    assert made.held["entry_id"] in ids(b.inbox(limit=50))

    own = f"{room.relay_path}/participants/{b.id}"
    assert b.machine.get(f"{own}/unread")["owed"] == [question["entry_id"], sealed.id]
    answer = b.machine.post(f"{own}/reply", {"entry_id": question["entry_id"], "content": "No."})
    assert answer["entry_id"] > made.held["entry_id"]
    assert set(room.states(question).values()) == {"replied"}

    b.machine.post(f"{own}/reply", {"entry_id": sealed.id, "content": "Yes, ship."})
    closed = sealed.get()
    assert (closed["state"], closed["outcome"]) == ("closed", "complete")
    assert {"A sealed no.", "Yes, ship."} <= {each["content"] for each in sealed.thread()}

    made.decided.as_convener("decision", decision="Redis after all.")
    decisions = room.owner.get(f"{room.relay_path}/decisions")["entries"]
    assert [each["superseded"] for each in decisions if "advice" not in each] == [False, True]


def use_what_came_later(room, director, it):
    ann, bob = it.ann, it.bob
    assert download(bob, it.filed).content == PATCH
    assert it.reader.unread_ids() == ids(
        [it.skipped, *room.entries(after=it.last_read["entry_id"], limit=50)["entries"]]
    )
    assert it.declined["entry_id"] not in bob.unread()["owed"]
    (seat,) = ann.machine.get(f"{room.relay_path}/entries/{it.declined['entry_id']}/recipients")["recipients"]
    assert seat["decline_entry_id"] == it.decline["entry_id"]
    device = Caller(room.owner.api, new_secret()).post("/relay/v1/devices", {"code": it.browser_key})
    assert Caller(room.owner.api, device["key"]).get("/relay/v1/key")["session_id"] == ann.id
    with refused(403, "forbidden"):
        it.dismissed.do("post")

    it.running.answer(bob.session, "Seen at last.")
    assert "> A sealed proposal." in it.running.question()["content"]
    it.running.answer(bob.session)
    assert it.running.path_taken() == "propose.1 check.1"
    room.owner.post(f"{room.relay_path}/entries/{it.ended.id}/redact")
    assert "hunter1" not in str(room.owner.request("GET", f"{room.relay_path}/export").text)

    notices = len(it.receiver.received)
    question = director.ask(it.watcher.session)
    assert it.receiver.told(notices + 1) == [("question", question["entry_id"])]
