"""A move to another major version of Postgres. Each is downloaded unless it is installed."""

from contextlib import contextmanager

import pytest

from relay.server.operator.backup.load import restore
from relay.server.operator.backup.save import back_up
from relay.server.operator.postgres.account import postgres_account
from relay.server.operator.postgres.private import private_postgres
from relay.server.operator.postgres.programs import find_programs
from tests.server.operator.backup.places import at
from tests.support.api import Caller
from tests.support.builders import ids, make_room
from tests.support.postgres import Database
from tests.support.server import RelayProcess

WORDS = ["added", "erred", "universal", "organization", "emergency", "evening", "pasted", "library"]
STEMS = "SELECT to_tsvector('relay_words', $1)::text"


@contextmanager
def postgres_of(major, scratch):
    with private_postgres(scratch / str(major), find_programs(postgres_account(), major)) as url:
        yield Database(url)


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_a_backup_from_15_restored_onto_18_finds_what_it_found_before(scratch):
    file = str(scratch / "relay.backup")
    with postgres_of(15, scratch) as database, RelayProcess(scratch, database) as relay:
        room = make_room(relay.api)
        author, path = room.session(), f"{room.relay_path}/search"
        written = {word: [author.publish(f"It was {word}.")["entry_id"]] for word in WORDS}
        assert {word: ids(room.owner.get(path, q=word)) for word in WORDS} == written
        stems = database.value(STEMS, " ".join(WORDS))
        back_up(at(database), file)
    with postgres_of(18, scratch) as database:
        restore(at(database), file)
        assert database.value(STEMS, " ".join(WORDS)) != stems
        # The restore has done it, so the first search need not wait for a job.
        assert database.value("SELECT stemmed_by = 18 AND indexed_through = last_entry_id FROM rooms")
        with RelayProcess(scratch, database) as relay:
            reader = Caller(relay.api, room.owner.token)
            assert {word: ids(reader.get(path, q=word)) for word in WORDS} == written
