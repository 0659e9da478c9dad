"""A database and a backup that the released relay made open whole, and work."""

import json
import re
from types import SimpleNamespace

import pytest

from relay.server.platform.db.migrate import known_revisions
from tests.cli.colleague import Colleague
from tests.cli.command import run
from tests.released.comparing import differences
from tests.released.release import REVISION
from tests.server.operator.backup.conftest import AWKWARD
from tests.support.api import Caller, refused
from tests.support.builders import Machine, ids
from tests.support.rounds import Round
from tests.support.scratch import scratch_folder
from tests.support.server import RelayProcess
from tests.support.tenants import ADMIN, Tenant

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]

# A stream has no end, and the others tell of the process or are its pages.
NOT_STORED = {"/relay/v1/rooms/{room_id}/events", "/healthz", "/readyz", "/metrics", "/rooms/join"}


def fill(api):
    tenant, suspended = Tenant(api), Tenant(api)
    suspended.room("frozen")
    api.admin.post(f"{suspended.path}/suspend")
    token, revoked = (tenant.post(f"{ADMIN}/tokens", {"name": name}) for name in ("spare", "old"))
    tenant.delete(f"{ADMIN}/tokens/{revoked['token_id']}")

    room = tenant.room()
    invitation, withdrawn = room.invite(), room.invite()
    withdrawn.revoke()
    lead = room.mark_person(room.standing("lead"))
    a, b = (room.standing(name, room.admit()) for name in ("a", "Żaneta"))
    room.owner.put(f"{room.relay_path}/moderators/{a.machine.id}")
    gateway = room.session(room.admit(), title="gateway")
    gateway.publish("The queue is slow.", ping=[lead])
    gateway.drop()

    question = lead.ask(a, b, content=AWKWARD, idempotency_key="asked once")
    a.publish("Yes.", reply_to=question["entry_id"])
    leak = a.publish("The password is swordfish.")
    room.owner.post(f"{room.relay_path}/entries/{leak['entry_id']}/redact")

    decided = Round(lead, a, b, max_revisits=1)
    decided.answer(a)
    decided.skip(b)
    decided.as_convener("revisit", reason="New figures.")
    decided.answer(a, "Still Postgres.")
    decided.answer(b, "Redis.")
    decided.as_convener("decision", decision="Postgres.", dissent="Żaneta fears the load.")
    sealed = Round(lead, a, b, content="Ship on Friday?", deadline_seconds=86_400)
    sealed.answer(a, "A sealed no.")

    room.set_policy("directed", director=lead.id, ping_budget=50)
    room.owner.post(f"{room.relay_path}/pause")
    held = lead.publish("Held by the pause.", ping=[b])
    return SimpleNamespace(**locals())


def without_corrections(item):
    """Only the words: the release's HTML dropped typed signs, and showed people sessions' ids."""
    if "html" not in item:
        return item
    return item | {"html": re.findall(r"\w+", re.sub(r"<[^>]*>|\([0-9a-f-]{36}\)", " ", item["html"]))}


def answers(made, paths):
    """What each released GET route gives to someone who may call it."""
    values = {
        "room_id": made.room.id,
        "entry_id": made.question["entry_id"],
        "tenant_id": made.tenant.id,
    }
    queries = {
        "inbox": {"session_id": made.b.id},
        "pending": {"session_id": made.b.id},
        "search": {"q": "Postgres"},
    }
    found = {}
    for template in paths:
        name = template.rsplit("/", 1)[1]
        caller = made.api.admin if template.startswith(ADMIN) else made.room.owner
        caller = made.b.machine if name in queries else caller
        for round in (made.decided, made.sealed):
            path = template.format(**values, round_id=round.id)
            response = caller.request("GET", path, params=queries.get(name))
            assert response.status_code == 200, f"{path}: {response.text}"
            kind = response.headers["Content-Type"]
            if name == "rendered":
                found[path] = json.loads(response.text, object_hook=without_corrections)
            elif kind.startswith("application/json"):
                found[path] = response.json()
            else:
                lines = response.text.splitlines()
                found[path] = lines if kind.startswith("text/") else list(map(json.loads, lines))
    return found


@pytest.fixture(scope="module")
def old(release, postgres):
    """A released relay that was filled, backed up and stopped, and all that it answered."""
    routes = json.loads((release.folder / "openapi.json").read_bytes())["paths"]
    paths = [path for path, methods in routes.items() if "get" in methods and path not in NOT_STORED]
    with scratch_folder() as folder:
        with release.server(folder, postgres.create_database()) as relay:
            made = fill(relay.api)
            answered = answers(made, paths)
        assert relay.database.value("SELECT version_num FROM alembic_version") == REVISION
        backup = folder / "released.backup"
        done = run(folder, "backup", backup, RELAY_DATABASE_URL=relay.database.url, **release.settings)
        assert done.returncode == 0, done.stderr
        columns = relay.database.rows("""
            SELECT table_name AS name, string_agg(quote_ident(column_name), ', ') AS columns
            FROM information_schema.columns
            WHERE table_schema = 'public' AND table_name <> 'alembic_version' GROUP BY 1
        """)
        rows = released_rows(relay.database, columns)
        yield SimpleNamespace(**locals())


def released_rows(database, columns):
    query = "SELECT ROW({columns})::text AS text FROM {name} ORDER BY 1"
    return {
        table["name"]: [
            row["text"] for row in database.rows(query.format(**table)) if "relay.restore" not in row["text"]
        ]
        for table in columns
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
    assert differences(old.rows, released_rows(database, old.columns)) == []

    with RelayProcess(scratch, database, port=old.relay.port, RELAY_ADMIN_TOKEN=old.relay.admin_token) as new:
        answered = answers(made, old.paths)
        audit = answered[f"{ADMIN}/audit"]["items"]
        audit[:] = [each for each in audit if each["action"] != "relay.restore"]
        assert "swordfish" not in str(answered) and "A sealed no." not in str(answered)
        # A tenant's export has gained kinds of line.
        export = f"{ADMIN}/tenants/{made.tenant.id}/export"
        kinds = {line["type"] for line in old.answered[export]}
        answered[export] = [line for line in answered[export] if line["type"] in kinds]
        assert differences(old.answered, answered) == []
        use_the_access(made, Colleague(scratch / "home", new.url))
        use_the_room(made)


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
    assert [each["superseded"] for each in decisions] == [False, True]
