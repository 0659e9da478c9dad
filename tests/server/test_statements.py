"""The hot requests cost a fixed number of statements, counted on their way to Postgres."""

from functools import partial
from pathlib import Path
from statistics import mode
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

from tests.server.statement_proxy import statement_proxy
from tests.support.builders import Session, make_room
from tests.support.scratch import scratch_folder
from tests.support.server import RelayProcess
from tests.support.together import together

pytestmark = pytest.mark.slow

READ = ("statement",)
PUBLISH = ("BEGIN", "statement", "statement", "statement", "COMMIT")
# A job's statements could not be told from a request's.
NO_JOBS = """
    CREATE FUNCTION no_row() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
    CREATE TRIGGER no_jobs BEFORE INSERT ON jobs FOR EACH ROW EXECUTE FUNCTION no_row();
    DELETE FROM jobs
"""


@pytest.fixture(scope="module")
def counted(postgres):
    """A relay whose statements are noted, and the list of them."""
    database = postgres.create_database()
    query = dict(parse_qsl(urlsplit(database.url).query))
    name = f".s.PGSQL.{database.value('SHOW port')}"
    with scratch_folder() as folder, statement_proxy(folder / name, Path(query["host"]) / name) as statements:
        url = f"{database.url.partition('?')[0]}?{urlencode(query | {'host': folder})}"
        with RelayProcess(folder, database, RELAY_DATABASE_URL=url, RELAY_WEBHOOKS="off") as relay:
            database.execute(NO_JOBS)
            yield relay, statements


@pytest.fixture
def cost(counted):
    """What a request usually runs. Five tries outvote a new connection's set-up."""
    _, statements = counted

    def measure(request):
        runs = []
        for _ in range(5):
            statements.clear()
            request()
            # The others look for jobs, or see whether a connection still answers.
            own = [sql for sql in statements if "FROM jobs" not in sql and sql != "SELECT"]
            words = [sql.split()[0].rstrip(";").upper() for sql in own]
            runs.append(tuple(word if word in ("BEGIN", "COMMIT") else "statement" for word in words))
        return mode(runs)

    return measure


@pytest.fixture(params=[1, 40], ids=["one recipient", "forty recipients"])
def cast(counted, request):
    """A room, an author, and the recipients on another machine."""
    room = make_room(counted[0].api, members=1)
    recipients = [Session(room, room.members[0], wake_allowed=True) for _ in range(request.param)]
    room.present(room.members[0], recipients)
    return room, room.session(), recipients


def test_a_poll_or_a_page_is_one_statement_however_much_it_finds(cost, cast):
    room, author, recipients = cast
    reads = {
        "inbox": lambda: recipients[0].inbox(limit=5),
        "pending": recipients[0].pending,
        "entries": room.entries,
        "threads": room.threads,
    }
    for entries in (0, 3):
        for _ in range(entries):
            author.ask(*recipients)
        assert len(recipients[0].pending()) == entries
        assert {name: cost(read) for name, read in reads.items()} == dict.fromkeys(reads, READ)


def test_listing_rooms_or_a_heartbeat_that_changes_nothing_is_one_statement(cost, cast):
    room, _, recipients = cast
    assert cost(room.owner.room_ids) == READ
    assert cost(recipients[-1].show) == READ


@pytest.mark.parametrize(
    "ask", [Session.inbox, Session.pending, Session.show, lambda session: session.machine.room_ids()]
)
def test_polls_or_heartbeats_that_wait_together_share_a_statement(counted, ask):
    relay, statements = counted
    sessions = [make_room(relay.api).session() for _ in range(8)]
    counts = []
    for _ in range(3):
        statements.clear()
        together(relay, [partial(ask, each) for each in sessions])
        # Housekeeping runs too, and authorises nobody.
        counts.append(sum("credential_hash" in sql for sql in statements))
    assert min(counts) == 1


def test_a_publish_is_three_statements_in_one_transaction_whomever_it_pings(cost, cast):
    _, author, recipients = cast
    keys = iter("abcde")
    publishes = {
        "no ping": author.publish,
        "named": lambda: author.ask(*recipients),
        "all": lambda: author.publish(ping="all"),
        "with a key": lambda: author.ask(*recipients, idempotency_key=next(keys)),
        "wake": recipients[0].wake,
    }
    assert {name: cost(publish) for name, publish in publishes.items()} == dict.fromkeys(publishes, PUBLISH)


def test_an_answer_costs_what_any_publish_does(cost, cast):
    _, author, recipients = cast
    questions = [author.ask(*recipients)["entry_id"] for _ in range(10)]
    assert cost(lambda: recipients[0].publish(reply_to=questions.pop())) == PUBLISH
    assert cost(lambda: recipients[0].publish(thread_id=questions.pop())) == PUBLISH
